"""The Compare tab: every decoder on the same held-out examples."""

import wave
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from explorer.messages import ExplorerError
from explorer.training.evaluation import Evaluation, comparable, evaluate, held_out_data, task_of
from explorer.ui.memo import OnProgress, Pending
from explorer.ui.scene import NEW_INPUT
from explorer.ui.visit import Reply, Visit
from explorer.ui.visitors import Owned, Scratch
from explorer.views.comparison import comparison
from explorer.views.nodes import h

EXAMPLES = 60
FOR_LARGE_MODELS = 12


def own_data(visit: Visit) -> list[Path]:
    """What the model was trained on here, or else the Train tab's upload if the task has no data of its own."""
    owned = visit.visitor.models.get(visit.model_name)
    if owned and owned.job and owned.job.plan.data and owned.job.plan.data[0].exists():
        return list(owned.job.plan.data)
    if task_of(visit.checkpoint).name not in ("pairs", "recordings"):
        return []
    if not visit.scene.train.data:
        raise ExplorerError("error.compare_needs_data")
    return [visit.visitor.upload(visit.scene.train.data)]


def evaluation(visit: Visit) -> tuple[Evaluation, str]:
    checkpoint, paths = visit.checkpoint, own_data(visit)

    def run(report: OnProgress) -> tuple[Evaluation, str]:
        torch.set_num_threads(1)
        engine, dataset = checkpoint.engine, held_out_data(checkpoint, paths)
        count = EXAMPLES if checkpoint.training else FOR_LARGE_MODELS
        examples = [replace(example, group="") for example in dataset.held_out()[:count]]
        decoders = [engine.decoder(name) for name in comparable(engine)]
        return evaluate(engine, examples, decoders, task_of(checkpoint).metrics, count, report), dataset.split

    return visit.site.background.get(("compare", visit.model_name, *paths), run, "wait.compare")


def compare(visit: Visit, _: Any = None) -> Reply:
    say = visit.say
    button = h("button.primary", say("compare.run"), set={"comparing": True}, disabled=visit.scene.comparing)
    intro = h("div.card.wraps", button, h("p.grows", say("compare.intro")))
    if not visit.scene.comparing:
        return Reply([intro])
    try:
        found, split = evaluation(visit)
    except Pending as pending:
        return Reply([intro, h("p.card", say(pending.message))], again=300)
    except ExplorerError as error:
        return Reply([intro], set={"comparing": False}, error=say(error.message))
    metric = task_of(visit.checkpoint).metrics[0]
    return Reply(
        [
            intro,
            h("p.hint", say(split)),
            *comparison(found, metric, lambda *case: {"act": "open_case", "args": case}, say),
        ]
    )


def open_case(visit: Visit, case: tuple[int, str]) -> Reply:
    source, audio = evaluation(visit)[0].examples[int(case[0])].source, visit.checkpoint.engine.codec.audio
    lanes = [{"decoder": "greedy"}, {"decoder": case[1]}]
    changes = NEW_INPUT | {"lanes": lanes, "tab": "decode", "step": 9999, "lane": 1, "off": [], "snapshot": None}
    if isinstance(source, str) or audio is None:
        return Reply(set=changes | {"source": source})
    scratch = Scratch()
    with wave.open(str(path := scratch.path / "held-out.wav"), "wb") as file:
        file.setparams((1, 4, audio.rate, 0, "NONE", ""))
        file.writeframes(
            (np.asarray(source) / max(np.abs(np.asarray(source)).max(), 1e-9) * 2**30).astype("<i4").tobytes()
        )
    return Reply(set=changes | {"clip": visit.owner().add_upload(Owned(path.name, scratch, path)).id})

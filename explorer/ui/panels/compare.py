"""The Compare tab: every decoder on the same held-out examples."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from explorer.data.audio import as_wav
from explorer.messages import ExplorerError, Message
from explorer.own_code.function import CodeError
from explorer.tasks import OWN_TASK
from explorer.training.evaluation import Evaluation, comparable, evaluate
from explorer.training.held_out import held_out_data, task_of
from explorer.ui.panels.registry import action, panel
from explorer.ui.scene import CODE, NEW_INPUT, LaneChoice
from explorer.ui.state.caches import OnProgress, Pending
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.visitors import Upload
from explorer.ui.store.records import DATA, TEST
from explorer.views.comparison import comparison
from explorer.views.nodes import h
from explorer.views.still import head_name

EXAMPLES, TIMED = 120, 60
FOR_LARGE_MODELS = 12


def test_files(visit: Visit) -> list[Path]:
    """Those that the model was trained with here, or else the Train tab's upload if its task has no data of its own."""
    if (own := visit.find_own(visit.model_name)) and own.stored.files(DATA):
        return own.stored.files(TEST) or own.stored.files(DATA)
    if task_of(visit.checkpoint).name not in ("pairs", "recordings", OWN_TASK.name):
        return []
    uploaded = visit.visitor.data_set(visit.scene.train.data)
    if not uploaded.data:
        raise ExplorerError("error.compare_needs_data")
    return [file.path for file in uploaded.test or uploaded.data]


def subject(visit: Visit) -> tuple[object, ...]:
    """All that a comparison depends on."""
    return "compare", visit.model_key, visit.code_key, visit.scene.snapshot, visit.off, *test_files(visit)


@action
def start_comparing(visit: Visit, _: Any = None) -> Reply:
    """Each press measures anew, unless the very same is being measured just now."""
    asked = subject(visit)
    under_way = [key[-1] for key in visit.site.background.under_way() if key[:-1] == asked]
    return Reply(set={"comparing": under_way[0] if under_way else time.time_ns() // 1_000_000})


def evaluation(visit: Visit) -> tuple[Evaluation, list[Message]]:
    checkpoint, engine, files, off = visit.checkpoint, visit.engine(visit.scene.snapshot), test_files(visit), visit.off

    def run(report: OnProgress) -> tuple[Evaluation, list[Message]]:
        torch.set_num_threads(1)
        test = held_out_data(checkpoint, files)
        count = EXAMPLES if checkpoint.training else FOR_LARGE_MODELS
        examples = [replace(example, group="") for example in test.dataset.held_out()[:count]]
        decoders = [engine.decoder(name) for name in comparable(engine)]
        notes = test.notes
        while True:
            try:
                found = evaluate(engine, examples, decoders, task_of(checkpoint).metrics, TIMED, report, off)
                break
            except CodeError as error:  # one decoder of the user's does not stop the others
                working = [decoder for decoder in decoders if getattr(decoder, "own", None) != error.function]
                if working == decoders:
                    raise
                decoders, notes = working, [*notes, Message("code.not_compared", {"fault": error.message})]
        found.scores = [replace(score, held_out=test.certain) for score in found.scores]
        return found, notes

    return visit.site.background.get((*subject(visit), visit.scene.comparing), run, "wait.compare")


def measured(visit: Visit) -> str:
    """Which model, altered how, on which file."""
    say, files, snapshot = visit.say, test_files(visit), visit.scene.snapshot
    parts = [say("compare.model", name=visit.model_title)]
    parts += [say("note.snapshot", step=snapshot)] * (snapshot is not None)
    parts += [say("compare.off", heads="; ".join(head_name(head, say) for head in visit.off))] * bool(visit.off)
    parts += [say("code.replaced", names=", ".join(visit.parts))] * bool(visit.parts)
    return " ".join(parts + [say("compare.files", names=", ".join(file.name for file in files))] * bool(files))


@panel("model", "comparing", "off", "snapshot", "train.data", "changes", *CODE)
def compare(visit: Visit) -> Reply:
    say = visit.say

    def intro(label: str, busy: bool = False) -> Any:
        button = h("button.primary", say(label), act="start_comparing", disabled=busy)
        return h("div.card.wraps", button, h("p.grows", say("compare.intro")))

    if not visit.scene.comparing:
        return Reply([intro("compare.run")])
    try:
        found, notes = evaluation(visit)
    except Pending as pending:
        return Reply([intro("compare.run", busy=True), h("p.card", say(pending.message))], again=300)
    except ExplorerError as error:
        return Reply([intro("compare.run"), h("p.note.error", say(error.message))])
    what = h("p#measured", h("b", measured(visit)), " ", " ".join(map(say, notes)).replace("`", ""))
    metric = task_of(visit.checkpoint).metrics[0]
    return Reply(
        [
            intro("compare.again"),
            what,
            *comparison(found, metric, lambda *case: {"act": "open_case", "args": case}, say),
        ]
    )


@action
def open_case(visit: Visit, case: tuple[int, str]) -> Reply:
    source, audio = evaluation(visit)[0].examples[int(case[0])].source, visit.checkpoint.engine.processor.audio
    lanes = [LaneChoice(decoder=name).model_dump() for name in ("greedy", case[1])]
    changes = NEW_INPUT | {"lanes": lanes, "tab": "decode", "step": 9999, "lane": 1, "drafts.source": None}
    if isinstance(source, str) or audio is None:
        return Reply(set=changes | {"source": source}, reveal=".lane.lane1")
    clip = Upload.holding("held-out.wav", as_wav(np.asarray(source), audio.rate))
    return Reply(set=changes | {"clip": visit.uploader().add_clip(clip)}, reveal=".lane.lane1")

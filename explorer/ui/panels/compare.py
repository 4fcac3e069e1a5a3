"""The Compare tab: decoders, options and models on the same held-out examples."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from explorer.data.audio import as_wav
from explorer.messages import ExplorerError
from explorer.tasks import OWN_TASK
from explorer.training import comparing
from explorer.training.comparing import SWEEPS, Comparison, Entrant
from explorer.training.held_out import held_out_data, task_of
from explorer.ui.panels.registry import action, panel
from explorer.ui.scene import CODE, NEW_INPUT, LaneChoice
from explorer.ui.state.replies import Reply
from explorer.ui.state.site import version_of
from explorer.ui.state.visit import Visit
from explorer.ui.state.visitors import Upload
from explorer.ui.state.work import OnProgress, Pending
from explorer.ui.store.records import DATA, TEST
from explorer.views.comparison import comparison, scores
from explorer.views.nodes import h, select
from explorer.views.still import head_name

EXAMPLES = 120
FOR_LARGE_MODELS = 12
MOST_RIVALS = 3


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


def swept(visit: Visit) -> str:
    return visit.scene.sweep if visit.scene.sweep in SWEEPS.keys() & visit.checkpoint.engine.decoders else ""


def other_models(visit: Visit) -> dict[str, str]:
    """Those that could be set beside the current one, with their titles."""
    return {name: title for name, title in visit.models_of(visit.checkpoint.task).items() if name != visit.model_name}


def rivals(visit: Visit) -> dict[str, str]:
    return dict([entry for entry in other_models(visit).items() if visit.scene.rivals.get(entry[0])][:MOST_RIVALS])


def subject(visit: Visit) -> tuple[object, ...]:
    """All that a comparison depends on."""
    model = visit.model_key, visit.model_title, visit.code_key, visit.scene.snapshot, visit.off
    others = ((version_of(visit.open(name)[0]), title) for name, title in rivals(visit).items())
    return "compare", *model, swept(visit), *others, *test_files(visit)


@action
def start_comparing(visit: Visit, _: Any = None) -> Reply:
    """Each press measures anew, unless the very same is being measured just now."""
    asked = subject(visit)
    under_way = [key[-1] for key in visit.site.background.under_way() if key[:-1] == asked]
    visit.scene.comparing = under_way[0] if under_way else time.time_ns() // 1_000_000
    with suppress(Pending, ExplorerError):  # it begins now, so that the next press finds it; the panel tells the rest
        evaluation(visit)
    return Reply(set={"comparing": visit.scene.comparing})


def evaluation(visit: Visit) -> Comparison:
    checkpoint, engine, files, off = visit.checkpoint, visit.engine(visit.scene.snapshot), test_files(visit), visit.off
    title, others = visit.model_title, [(title, visit.open(name)[1]) for name, title in rivals(visit).items()]
    sweep, count = swept(visit), EXAMPLES if checkpoint.training else FOR_LARGE_MODELS

    def run(report: OnProgress) -> Comparison:
        entrants = [Entrant(title, engine, held_out_data(checkpoint, files), off)]
        entrants += [Entrant(name, other.engine, held_out_data(other, files)) for name, other in others]
        return comparing.compare(entrants, sweep, task_of(checkpoint).metrics, count, report)

    return visit.site.background.get((*subject(visit), visit.scene.comparing), run, "wait.compare")


def measured(visit: Visit) -> str:
    """Which model, altered how, on which file."""
    say, files, snapshot = visit.say, test_files(visit), visit.scene.snapshot
    parts = [say("compare.model", name=visit.model_title)]
    parts += [say("note.snapshot", step=snapshot)] * (snapshot is not None)
    parts += [say("compare.off", heads="; ".join(head_name(head, say) for head in visit.off))] * bool(visit.off)
    parts += [say("code.replaced", names=", ".join(visit.parts))] * bool(visit.parts)
    return " ".join(parts + [say("compare.files", names=", ".join(file.name for file in files))] * bool(files))


def choices(visit: Visit) -> list[Any]:
    """What to vary, and which other models to include. Changing either waits for the next press."""
    say, chosen, unmeasured = visit.say, rivals(visit), {"comparing": 0}
    sweeps = {name: say(f"compare.sweep.{name}") for name in SWEEPS if name in visit.checkpoint.engine.decoders}
    picker = select(say("compare.vary"), "sweep", {"": say("compare.decoders")} | sweeps, swept(visit), also=unmeasured)
    boxes = []
    for name, title in other_models(visit).items():
        state = {"checked": name in chosen, "disabled": len(chosen) == MOST_RIVALS and name not in chosen}
        box = h("input", type="checkbox", bind=f"rivals.{name}", also=unmeasured, **state)
        boxes.append(h("label.field", box, h("span", title)))
    beside = bool(boxes) and h("div.wraps", h("span.side", say("compare.beside")), boxes)
    return [h("label.field", h("span", say("compare.vary")), picker), beside]


@panel("model", "comparing", "sweep", "rivals", "off", "snapshot", "train.data", "changes", *CODE)
def compare(visit: Visit) -> Reply:
    say = visit.say

    def intro(label: str, busy: bool = False) -> Any:
        button = h("button.primary", say(label), act="start_comparing", disabled=busy)
        return h("div.card.wraps", button, controls, h("p.grows", say("compare.intro")))

    try:
        controls = choices(visit)
    except Pending as pending:
        return Reply([h("p.card", say(pending.message))], again=pending.again)
    if not visit.scene.comparing:
        return Reply([intro("compare.run")])
    try:
        found = evaluation(visit)
    except Pending as pending:
        so_far = [scores(pending.so_far, say)] if pending.so_far and pending.so_far.entries else []
        return Reply([intro("compare.run", busy=True), h("p", say(pending.message)), *so_far], again=pending.again)
    except ExplorerError as error:
        return Reply([intro("compare.run"), h("p.note.error", say(error.message))])
    what = h("p#measured", h("b", measured(visit)), " ", " ".join(map(say, found.notes)).replace("`", ""))
    metric = task_of(visit.checkpoint).metrics[0]
    return Reply(
        [
            intro("compare.again"),
            what,
            *comparison(found, metric, lambda *case: {"act": "open_case", "args": case}, say),
        ]
    )


@action
def open_case(visit: Visit, case: tuple[int, int]) -> Reply:
    found, audio = evaluation(visit), visit.checkpoint.engine.processor.audio
    source, decoder = found.examples[int(case[0])].source, found.entries[int(case[1])].decoder
    options = {name: getattr(decoder, name) for name in SWEEPS[found.swept][:1]} if found.swept else {}
    lanes = [LaneChoice(decoder="greedy").model_dump(), LaneChoice(decoder=decoder.name, options=options).model_dump()]
    changes = NEW_INPUT | {"lanes": lanes, "tab": "decode", "step": 9999, "lane": 1, "drafts.source": None}
    if isinstance(source, str) or audio is None:
        language = found.examples[int(case[0])].language
        changes |= {"prompt.language": language} if language else {}
        return Reply(set=changes | {"source": source}, reveal=".lane.lane1")
    clip = Upload.holding("held-out.wav", as_wav(np.asarray(source), audio.rate))
    return Reply(set=changes | {"clip": visit.uploader().add_clip(clip)}, reveal=".lane.lane1")

"""A task from the user's code in the Train tab: its place in the picker, its first pairs, and the data for a run."""

import json

from explorer.own_code.task import draw_pairs
from explorer.ui.state.choices import OWN_PREFIX, chosen_function
from explorer.ui.state.visit import Visit
from explorer.ui.state.visitors import Upload
from explorer.ui.state.work import OnProgress
from explorer.views.nodes import Node, h, table

PAIRS_SHOWN = 5


def options(visit: Visit) -> list[Node]:
    """The chosen one stays, even while its file is broken."""
    chosen = visit.scene.train.task
    names = [*visit.code.marked("task"), *[chosen.removeprefix(OWN_PREFIX)] * chosen.startswith(OWN_PREFIX)]
    return [h("option", visit.say("code.yours", name=name), value=OWN_PREFIX + name) for name in dict.fromkeys(names)]


def preview(visit: Visit) -> Node:
    say, own = visit.say, chosen_function(visit)
    pairs = visit.remembering_faults(visit.site.own_pairs, own, lambda: draw_pairs(own, PAIRS_SHOWN))
    rows = [[say("sample.source"), say("sample.answer")], *map(list, pairs)]
    return h("div.card#data", h("h3", say("code.first_pairs", name=own.name)), table(rows))


def pairs_file(visit: Visit) -> Upload:
    """It is kept with the run as an upload would be, so the model can be compared and resumed without the code."""
    own = chosen_function(visit)

    def write(report: OnProgress) -> Upload:
        lines = (
            json.dumps({"source": source, "target": target}) for source, target in draw_pairs(own, on_progress=report)
        )
        return Upload.holding(f"{visit.scene.train.task.removeprefix(OWN_PREFIX)}.jsonl", "\n".join(lines).encode())

    return visit.site.reading.get(("pairs", own), write, "wait.pairs")

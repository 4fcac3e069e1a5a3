"""The Inside tab."""

from typing import Any

from explorer.ui.state.visit import Reply, Visit
from explorer.views.inside.page import inside as page


def inside(visit: Visit, _: Any = None) -> Reply:
    at, chosen = visit.scene.at, visit.scene.inside
    maps = visit.lane(at.lane).maps
    maps.trace.pick(at.frame, at.hypothesis)  # refuses a pass that this trace does not have
    return Reply(
        page(maps, at.lane, (at.frame, at.hypothesis, at.slot), chosen.stop, chosen.layer, chosen.column, visit.say)
    )

"""The Inside tab."""

from explorer.ui.panels.registry import panel
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.views.inside.page import inside as page


@panel("at.lane", "at.frame", "at.hypothesis", "at.slot", "inside", traced=True, decodes=True)
def inside(visit: Visit) -> Reply:
    at, chosen = visit.scene.at, visit.scene.inside
    maps = visit.lane(at.lane).maps
    maps.trace.pick(at.frame, at.hypothesis)  # refuses a pass that this trace does not have
    return Reply(
        page(maps, at.lane, (at.frame, at.hypothesis, at.slot), chosen.stop, chosen.layer, chosen.column, visit.say)
    )

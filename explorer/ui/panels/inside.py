"""The Inside tab."""

from explorer.ui.panels.learning import learning
from explorer.ui.panels.registry import panel
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.views.inside.page import Chosen
from explorer.views.inside.page import inside as page
from explorer.views.nodes import h
from explorer.views.player import about


@panel("at.lane", "at.frame", "at.hypothesis", "at.slot", "inside", traced=True, decodes=True)
def inside(visit: Visit) -> Reply:
    at, chosen = visit.scene.at, visit.scene.inside
    maps = visit.lane(at.lane).maps
    maps.trace.pick(at.frame, at.hypothesis)  # refuses a pass that this trace does not have
    stop = Chosen(chosen.stop, chosen.layer, chosen.column, chosen.head)
    nodes = page(maps, at.lane, (at.frame, at.hypothesis, at.slot), stop, visit.say, learning.place())
    return Reply([h("div.inside", nodes, data_about=about(visit.model_caption, maps.trace))])

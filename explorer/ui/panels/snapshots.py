"""Learning over time: the current input, as the current model decoded it at earlier steps of its training."""

from typing import Any

from explorer.decoding.replay import PLACES
from explorer.messages import ExplorerError
from explorer.ui.state.caches import Pending
from explorer.ui.state.visit import Reply, Visit
from explorer.views.lanes import decoder_name
from explorer.views.nodes import h
from explorer.views.plots import figure_card, loss_figure
from explorer.views.still import head_name, still


def moment(visit: Visit, _: Any = None) -> Reply:
    say, title = visit.say, h("h2", visit.say("moment.title"))
    try:
        checkpoint, final = visit.checkpoint, visit.maps("greedy", {}, (), None)
    except (Pending, ExplorerError):  # the trace's request says why
        return Reply([])
    if not (checkpoint.snapshots and checkpoint.training):
        return Reply([h("div.card", title, h("p.hint", say("moment.none")))])
    snapshots = [*checkpoint.snapshots, None]
    place = min(len(snapshots) - 1 if visit.scene.moment is None else visit.scene.moment, len(snapshots) - 1)
    snapshot, steps = snapshots[place], checkpoint.training.step
    step = steps if snapshot is None else snapshot
    lanes = {name: visit.maps(name, {}, (), snapshot) for name in checkpoint.engine.basic_decoders}
    slider = h(
        "input#moment",
        type="range",
        min=0,
        max=len(snapshots) - 1,
        value=str(place),
        bind="moment",
        kind="number",
        aria_label=say("moment.title"),
    )
    where = h("b", say("moment.step" if step else "moment.random", step=step, steps=steps))
    explore = h(
        "button.small",
        say("moment.explore"),
        set={"snapshot": snapshot, "tab": "decode", "step": 1, "lanes.0.hand": {}, "lanes.1.hand": {}},
    )
    outputs = (
        h("p.moment-output", h("span.side", decoder_name(name, say)), " ", maps.trace.text or "∅")
        for name, maps in lanes.items()
    )
    heads = [final.most_telling(kind) for kind in PLACES]  # the same heads throughout, chosen on the trained model
    curve = loss_figure(checkpoint.history, steps, checkpoint.engine.experience.nat, say, marker=step)
    figures = (
        figure_card(head_name(head, say), say, heatmap=still(lanes["greedy"], head, say), height=240) for head in heads
    )
    return Reply(
        [
            h("div.card", h("div.wraps", title, slider, where, explore), h("p.hint", say("moment.text")), outputs),
            h("div.grid.four", figure_card(say("run.losses"), say, figure=curve, height=240), figures),
        ]
    )

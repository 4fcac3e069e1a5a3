"""Learning over time: the current input, as the current model decoded it at earlier steps of its training."""

from explorer.inference.replay import PLACES
from explorer.messages import ExplorerError
from explorer.ui.panels.registry import panel
from explorer.ui.scene import CODE, NO_EDITS
from explorer.ui.state.caches import Pending
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.views.lanes import decoder_name
from explorer.views.nodes import h
from explorer.views.plots import figure_card, loss_figure
from explorer.views.still import head_name, still


@panel("model", "source", "clip", "prompt", "snapshot_slider", "changes", *CODE, decodes=True)
def snapshots(visit: Visit) -> Reply:
    say, title = visit.say, h("h2", visit.say("snapshots.title"), ": ", visit.model_title)
    try:
        checkpoint, final = visit.checkpoint, visit.maps("greedy", {}, (), None)
    except (Pending, ExplorerError):  # the trace's request says why
        return Reply([])
    if not (checkpoint.snapshots and checkpoint.training):
        return Reply([h("div.card", title, h("p.hint", say("snapshots.none")))])
    stages, asked = [*checkpoint.snapshots, None], visit.scene.snapshot_slider
    place = len(stages) - 1 if asked is None else min(asked, len(stages) - 1)
    snapshot, steps = stages[place], checkpoint.training.step
    step = steps if snapshot is None else snapshot
    lanes = {name: visit.maps(name, {}, (), snapshot) for name in checkpoint.engine.basic_decoders}
    slider = h(
        "input#snapshot-slider",
        type="range",
        min=0,
        max=len(stages) - 1,
        value=str(place),
        bind="snapshot_slider",
        kind="number",
        aria_label=say("snapshots.title"),
    )
    where = h("b", say("snapshots.step" if step else "snapshots.random", step=step, steps=steps))
    explore = h(
        "button.small",
        say("snapshots.explore"),
        set=NO_EDITS | {"snapshot": snapshot, "tab": "decode", "step": 1},
        data_in_turn="explore",
    )
    outputs = (
        h("p.snapshot-output", h("span.side", decoder_name(name, say)), " ", maps.trace.text or "∅")
        for name, maps in lanes.items()
    )
    heads = [final.most_telling(kind) for kind in PLACES]  # the same heads throughout, chosen on the trained model
    curve = loss_figure(checkpoint.history, steps, checkpoint.engine.training_range.nat, say, marker=step)
    figures = (
        figure_card(head_name(head, say), say, heatmap=still(lanes["greedy"], head, say), height=240) for head in heads
    )
    return Reply(
        [
            h("div.card", h("div.wraps", title, slider, where, explore), h("p.hint", say("snapshots.text")), outputs),
            h("div.grid.four", figure_card(say("run.losses"), say, figure=curve, height=240), figures),
        ]
    )

"""Learning over time: the current input, as the current model decoded it at earlier steps of its training."""

from dataclasses import replace

from explorer.inference.replay import PLACES
from explorer.messages import ExplorerError
from explorer.ui.panels.registry import panel
from explorer.ui.scene import CODE, NEW_MODEL, NO_EDITS
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import Pending
from explorer.views.lanes import decoder_name
from explorer.views.nodes import h
from explorer.views.player import about
from explorer.views.plots import figure_card, loss_figure
from explorer.views.still import head_name, still

RECORDED = "reverse"  # the bundled model whose run is shown when the current model has no snapshots


@panel("model", "source", "clip", "prompt", "snapshot_slider", "changes", *CODE, decodes=True)
def snapshots(visit: Visit) -> Reply:
    say, chosen = visit.say, visit.model_name
    try:
        if not visit.checkpoint.snapshots and RECORDED in visit.site.bundled:
            another: dict[str, object] = {"model": RECORDED, "source": None, "prompt": {}}
            visit = replace(visit, scene=visit.scene.model_copy(update=another))
        checkpoint, final = visit.checkpoint, visit.maps("greedy", {}, (), None)
    except (Pending, ExplorerError):  # the trace's request says why
        return Reply([])
    if not (checkpoint.snapshots and checkpoint.training):
        return Reply([])
    recorded = visit.model_name in visit.site.bundled
    title = h("h2", say("snapshots.recorded" if recorded else "snapshots.title"), ": ", visit.model_title)
    opening = NO_EDITS if chosen == visit.model_name else NEW_MODEL | {"model": visit.model_name}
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
    first = "snapshots.start" if checkpoint.training.start else "snapshots.random"
    where = h("b", say("snapshots.step" if step else first, step=step, steps=steps))
    explore = h(
        "button.small",
        say("snapshots.explore"),
        set=opening | {"snapshot": snapshot, "tab": "decode", "step": 1},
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
    text = h("p.hint", recorded and say("snapshots.recorded_text") + " ", say("snapshots.text"))
    given = visit.checkpoint.engine.processor.audio is None and h(
        "p.snapshot-input", h("span.side", say("sample.source")), " ", visit.text
    )
    loss, named = figure_card(say("run.losses"), say, figure=curve, height=240), about(visit.model_title, final.trace)
    return Reply(
        [
            h("div.card", h("div.wraps", title, slider, where, explore), text, h("div.wraps.outputs", given, outputs)),
            h("div.grid.four", loss, figures, data_about=f"{named} · {say('snapshots.step', step=step, steps=steps)}"),
        ]
    )

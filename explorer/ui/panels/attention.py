"""The Attention tab's panels: one cell explained, and heads switched off."""

import math
from typing import Any

from explorer.analysis.ranking import Ranking, log_probability, rank_heads
from explorer.inference.replay import Head
from explorer.inference.trace import Trace
from explorer.model.modes import Mode
from explorer.ui.panels.registry import panel
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import Pending
from explorer.views.cell import explain_cell
from explorer.views.lanes import Lane, marked
from explorer.views.maps import MEAN, Maps
from explorer.views.nodes import Node, bar, h, percent, select, table
from explorer.views.still import head_name


def chosen_head(visit: Visit, maps: Maps) -> Head | None:
    head = Head(*visit.scene.at.head)
    return head if head.head != MEAN and head in maps.heads() else None


@panel("at", traced=True, decodes=True)
def cell(visit: Visit) -> Reply:
    at, say = visit.scene.at, visit.say
    maps = visit.lane(at.lane).maps
    if (head := chosen_head(visit, maps)) is None:
        return Reply([h("p.card", say("cell.mean"))])
    weights = maps.sheet(head, at.frame, at.hypothesis)
    row, column = (min(place, size - 1) for place, size in zip(at.cell, weights.shape, strict=True))
    mode, slots = maps.trace.pick(at.frame, at.hypothesis)
    read = maps.trace.read_labels(mode, [slot.read for slot in slots])
    sides = [read if head.kind in kinds else maps.axis.labels(say) for kinds in (("decoder", "cross"), ("decoder",))]
    pickers = (
        h(
            "label.field",
            h("span", say(name)),
            select(
                say(name),
                f"cell.{part}",
                {n: f"{n + 1}: {text}" for n, text in enumerate(labels[:count])},
                value,
                also={"cell": [row, column]},
            ),
        )
        for part, (name, labels, count, value) in enumerate(
            zip(("cell.row", "cell.column"), sides, weights.shape, (row, column), strict=True)
        )
    )
    title = h("div.wraps", h("h2.grows", say("cell.title")), h("span.saves", saves="drawing"))
    heading = title, h("div.wraps", pickers, h("small.control", say("cell.hint")))
    explained = explain_cell(maps, head, at.frame, at.hypothesis, (row, column), say)
    about = head_name(head, say, maps.is_masked(mode))
    return Reply([h("div.cell", heading, explained, data_title=say("cell.title"), data_about=about)])


@panel("at.lane", "at.head", "ranking", traced=True)
def ablation(visit: Visit) -> Reply:
    say, off = visit.say, visit.off
    lane = visit.lane(visit.scene.at.lane)
    head, buttons, again = chosen_head(visit, lane.maps), [], 0
    if head:
        label = say("ablate.on" if head in off else "ablate.off")
        buttons.append(h("button", label, act="switch_head", args="on" if head in off else "off"))
    pressed = str(visit.scene.ranking).lower()
    buttons.append(h("button", say("ablate.rank"), act="toggle", args="ranking", aria_pressed=pressed))
    ranked: Any = None
    if visit.scene.ranking:
        try:
            ranked = ranking_table(visit, ranking(visit))
        except Pending as pending:
            so_far = bool(pending.so_far) and ranking_table(visit, pending.so_far)
            ranked, again = [h("p", say(pending.message)), so_far], pending.again
    shown = f"{off} {visit.scene.ranking} {bool(again)}"
    reveal = h("span", reveal="#ablation-panel", key=shown) if off or ranked else None
    result = outcome(visit, lane) if off else h("small", say("ablate.hint"))
    return Reply([h("div.card", h("div.wraps", buttons, reveal), result, ranked)], again=again)


def all_heads_on(visit: Visit) -> Trace:
    return visit.maps(*visit.choice(visit.scene.at.lane), (), visit.scene.snapshot).trace


def outcome(visit: Visit, lane: Lane) -> Node:
    """Both rows have the user's forced tokens, if any, so that only the heads make the difference."""
    say, now, before = visit.say, lane.trace, all_heads_on(visit)
    chances = [percent(math.exp(log_probability(before, off))) for off in ((), visit.off)]
    rows: list[list[Any]] = [
        ["", say("lane.output"), say("ablate.chance")],
        [say("ablate.before"), marked(before.tokens, now.tokens), chances[0]],
        [say("note.heads_off", count=len(visit.off)), marked(now.tokens, before.tokens), chances[1]],
    ]
    return table(rows)


def ranking(visit: Visit) -> Ranking:
    trace = all_heads_on(visit)
    key = (
        "ranking",
        visit.model_key,
        visit.code_key,
        trace.decoder.name,
        visit.scene.model_dump_json(include={"source", "clip", "prompt", "snapshot"}),
        repr(trace.decoder),
    )
    return visit.site.background.get(key, lambda report: rank_heads(trace, report), "wait.ranking")


def ranking_table(visit: Visit, ranked: Ranking) -> Node:
    say, trace = visit.say, all_heads_on(visit)
    whole, causal = log_probability(trace, ()), trace.pick()[0] is Mode.AR
    worst = max(whole - ranked[0][1], 1e-6)
    rows: list[list[Any]] = [
        [
            h(
                "button.case",
                head_name(head, say, causal),
                set={"kind": head.kind, f"heads.{head.kind}": head[1:], "cell": None},
            ),
            percent(math.exp(left)),
            h("span.choice", bar(max(whole - left, 0) / worst), f"{left - whole:+.2f}"),
        ]
        for head, left in ranked
    ]
    header = [say("ablate.head"), say("ablate.chance"), say("ablate.change")]
    return h("div.ranking", h("small", say("ablate.ranked", chance=percent(math.exp(whole)))), table([header, *rows]))

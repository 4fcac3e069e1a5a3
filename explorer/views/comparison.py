"""Decoders, options or models side by side on held-out examples."""

import html
import statistics
from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

from explorer.messages import Voice
from explorer.own_code.decoder import OwnDecoder
from explorer.storage.card import score_table
from explorer.training.comparing import SWEEPS, Comparison, Entry
from explorer.training.metrics import is_right
from explorer.views.lanes import decoder_name, options_in_words
from explorer.views.nodes import Node, h, table
from explorer.views.plots import COLOURS, Figure, figure, figure_card, line

CASES = 24
OpenCase = Callable[[int, int], dict[str, Any]]  # (example, entry) -> the attributes of a button that opens it


def name_of(found: Comparison, entry: Entry, say: Voice, with_model: bool = True) -> str:
    """With as much as tells it from the other entries."""
    name = decoder_name(entry.decoder.name, say)
    if entry.decoder.name == found.swept:
        name += f" ({getattr(entry.decoder, SWEEPS[found.swept][0])})"
    return f"{found.models[entry.model]}: {name}" if with_model and len(found.models) > 1 else name


def intervals(entries: list[Entry], metric: str) -> dict[str, Any]:
    """As Plotly's error bars."""
    spans = [[end - it.score.metrics[metric] for end in it.score.interval or (0, 0)] for it in entries]
    return {"array": [high for _, high in spans], "arrayminus": [-low for low, _ in spans], "thickness": 1, "width": 3}


def against(found: Comparison, measure: str, title: str, metric: str, say: Voice) -> Figure:
    points = []
    for index, entry in enumerate(found.entries):
        x, y = getattr(entry.score, measure), entry.score.metrics[metric]
        point = line(name_of(found, entry, say), [x], [y], index, mode="markers", error_y=intervals([entry], metric))
        # Open and of different sizes, since several often coincide.
        point["marker"] |= {"size": max(24 - 2 * index, 6), "symbol": 100 + index, "line": {"width": 2}}
        points.append(point)
    return figure(points, title, say(f"metric.{metric}"), {"rangemode": "tozero"})


def sweep(found: Comparison, metric: str | None, say: Voice) -> Figure:
    """A curve for each model, and a level line for its greedy decoding: of the `metric`, or else of the time."""
    (option, values), lines = SWEEPS[found.swept], []
    for index, model in enumerate(found.models):
        greedy, *swept = (entry for entry in found.entries if entry.model == index)
        level, *curve = (it.score.metrics[metric] if metric else it.score.milliseconds for it in (greedy, *swept))
        bars = {"error_y": intervals(swept, metric)} if metric else {}
        lines.append(line(model, values[: len(swept)], curve, index, mode="lines+markers", **bars))
        lines.append(line(name_of(found, greedy, say), values, [level] * len(values), index))
        lines[-2]["line"]["dash"], lines[-1]["line"]["dash"] = "solid", "dot"
    titles = say(f"setting.{found.swept}.{option}"), say(f"metric.{metric}" if metric else "table.time")
    return figure(lines, *titles, {"tickvals": list(values)}, None if metric else {"rangemode": "tozero"})


def by_length(found: Comparison, say: Voice) -> Figure:
    lines = []
    for index, entry in enumerate(found.entries):
        lengths = sorted({length for length, _ in entry.times})
        medians = [statistics.median(ms for length, ms in entry.times if length == wanted) for wanted in lengths]
        lines.append(line(name_of(found, entry, say), lengths, medians, index, mode="lines+markers"))
    return figure(lines, say("compare.output_tokens"), say("table.time"), y_axis={"rangemode": "tozero"})


def repeats(found: Comparison, say: Voice) -> Figure:
    bars = {
        "type": "bar",
        "name": say("table.repeats"),
        "x": [*(html.escape(name_of(found, entry, say), quote=False) for entry in found.entries), say("compare.right")],
        "y": [*(entry.score.repeats for entry in found.entries), found.right_repeats],
        "marker": {"color": [*islice(cycle(COLOURS), len(found.entries)), "#bbbbbb"]},
    }
    drawn = figure([bars], "", say("table.repeats"), y_axis={"rangemode": "tozero"})
    drawn["layout"]["showlegend"] = False
    return drawn


def scores(found: Comparison, say: Voice) -> Node:
    header, *body = score_table([entry.score for entry in found.entries], say)
    rows = [[*header, say("table.options")]] + [
        [name_of(found, entry, say), *row[1:], ", ".join(options_in_words(entry.decoder, say))]
        for entry, row in zip(found.entries, body, strict=True)
    ]
    has_own = any(isinstance(entry.decoder, OwnDecoder) for entry in found.entries)
    method = h("small", say("compare.method"), has_own and " " + say("code.passes"))
    return h("div.card", table(rows, "table.numbers"), method)


def comparison(found: Comparison, metric: str, open_case: OpenCase, say: Voice) -> list[Node]:
    if found.swept:
        figures = {"compare.sweep": sweep(found, metric, say), "compare.sweep_time": sweep(found, None, say)}
    else:
        figures = {
            "compare.passes": against(found, "passes", say("table.passes"), metric, say),
            "compare.time": against(found, "milliseconds", say("table.time"), metric, say),
            "compare.length": by_length(found, say),
            "compare.repeats": repeats(found, say),
        }
    return [
        scores(found, say),
        h("div.grid.wide", (figure_card(say(key), say, figure=drawn, height=290) for key, drawn in figures.items())),
        h("div.card", h("h3", say("compare.cases")), cases(found, open_case, say)),
    ]


def cases(found: Comparison, open_case: OpenCase, say: Voice) -> Node:
    """Examples on which the first model's text is not greedy's. Sampling differs by design, so it is left out."""
    rows: list[list[Any]] = []
    for index, example in enumerate(found.examples):
        greedy = found.entries[0].texts[index]
        buttons = [
            h(
                "button.case",
                h("small", name_of(found, entry, say, with_model=False)),
                text or "∅",
                " ✓" * is_right(text, example),
                **open_case(index, place),
            )
            for place, entry in enumerate(found.entries)
            if entry.model == 0 and (text := entry.texts[index]) != greedy and not entry.decoder.random
        ]
        if buttons:
            source = example.source if isinstance(example.source, str) else say("page.recording")
            answers = " / ".join([example.target, *example.also[:2]])
            rows.append([source, answers, greedy + " ✓" * is_right(greedy, example), h("div.wraps", buttons)])
    header = [say("sample.source"), say("sample.answer"), name_of(found, found.entries[0], say), say("compare.others")]
    more = len(rows) > CASES and h("p.hint", say("compare.more", shown=CASES, count=len(rows)))
    return h("div", table([header, *rows[:CASES]]), more) if rows else h("p", say("compare.agree"))

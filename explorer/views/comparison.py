"""The decoders side by side on held-out examples."""

import statistics
from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

from explorer.decoding import DECODERS
from explorer.decoding.decoder import Decoder
from explorer.messages import Voice
from explorer.storage.card import score_table
from explorer.training.evaluation import Evaluation
from explorer.training.metrics import is_right
from explorer.views.lanes import decoder_name
from explorer.views.nodes import Node, h, table
from explorer.views.plots import COLOURS, figure, figure_card, line

CASES = 24


def comparison(
    found: Evaluation, metric: str, open_case: Callable[[int, str], dict[str, Any]], say: Voice
) -> list[Node]:
    """`open_case(example, decoder)` gives the attributes of a button that opens it in the player."""
    names = [decoder_name(score.decoder, say) for score in found.scores]
    quality = say(f"metric.{metric}")

    def against(values: list[Any], title: str) -> dict[str, Any]:
        points = [
            line(name, [value], [score.metrics[metric]], index, mode="markers")
            for index, (name, value, score) in enumerate(zip(names, values, found.scores, strict=True))
        ]
        for index, point in enumerate(points):  # open and of different sizes, since several often coincide
            point["marker"] |= {"size": max(24 - 2 * index, 6), "symbol": 100 + index, "line": {"width": 2}}
        return figure(points, title, quality, {"rangemode": "tozero"})

    by_length = []
    for index, (name, times) in enumerate(zip(names, found.times.values(), strict=True)):
        lengths = sorted({length for length, _ in times})
        medians = [statistics.median(ms for length, ms in times if length == wanted) for wanted in lengths]
        by_length.append(line(name, lengths, medians, index, mode="lines+markers"))
    bars = {
        "type": "bar",
        "name": say("table.repeats"),
        "x": [*names, say("compare.right")],
        "y": [*(score.repeats for score in found.scores), found.right_repeats],
        "marker": {"color": [*islice(cycle(COLOURS), len(names)), "#bbbbbb"]},
    }
    repeats = figure([bars], "", say("table.repeats"), y_axis={"rangemode": "tozero"})
    repeats["layout"]["showlegend"] = False
    figures = {
        "compare.passes": against([score.passes for score in found.scores], say("table.passes")),
        "compare.time": against([score.milliseconds for score in found.scores], say("table.time")),
        "compare.length": figure(
            by_length, say("compare.output_tokens"), say("table.time"), y_axis={"rangemode": "tozero"}
        ),
        "compare.repeats": repeats,
    }
    rows = score_table(found.scores, say)
    rows[1:] = [[name, *row[1:]] for name, row in zip(names, rows[1:], strict=True)]
    return [
        h("div.card", table(rows, "table.numbers"), h("small", say("compare.method"))),
        h(
            "div.grid.wide",
            (figure_card(say(title), say, figure=drawn, height=290) for title, drawn in figures.items()),
        ),
        h("div.card", h("h3", say("compare.cases")), cases(found, open_case, say)),
    ]


def cases(found: Evaluation, open_case: Callable[[int, str], dict[str, Any]], say: Voice) -> Node:
    """Examples on which a decoder's text is not greedy's. Sampling differs by design, so it is left out."""
    rows: list[list[Any]] = []
    for index, example in enumerate(found.examples):
        greedy = found.texts["greedy"][index]
        others = {
            name: texts[index]
            for name, texts in found.texts.items()
            if texts[index] != greedy and not DECODERS.get(name, Decoder).random
        }
        buttons = [
            h(
                "button.case",
                h("small", decoder_name(name, say)),
                text or "∅",
                " ✓" * is_right(text, example),
                **open_case(index, name),
            )
            for name, text in others.items()
        ]
        if buttons:
            source = example.source if isinstance(example.source, str) else say("page.recording")
            rows.append(
                [
                    source,
                    " / ".join([example.target, *example.also[:2]]),
                    greedy + " ✓" * is_right(greedy, example),
                    h("div.wraps", buttons),
                ]
            )
    header = [say("sample.source"), say("sample.answer"), decoder_name("greedy", say), say("compare.others")]
    more = len(rows) > CASES and h("p.hint", say("compare.more", shown=CASES, count=len(rows)))
    return h("div", table([header, *rows[:CASES]]), more) if rows else h("p", say("compare.agree"))

"""Curves and scatter plots, as Plotly figures in plain JSON. `web/figures/plots.js` gives them the page's colours."""

import html
from collections.abc import Sequence
from typing import Any

from explorer.messages import Voice
from explorer.storage.checkpoint import History
from explorer.views.nodes import Node, h

Figure = dict[str, Any]
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
COLOURS = (
    BLUE,
    ORANGE,
    GREEN,
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
    "#888888",
)  # Okabe and Ito's, safe for colour blindness
DASHES = ("solid", "dash", "dot")


def line(name: str, x: Sequence[Any], y: Sequence[Any], index: int, **more: Any) -> dict[str, Any]:
    """Plotly reads markup in names, so they are escaped."""
    colour = COLOURS[index % len(COLOURS)]
    style = {
        "line": {"color": colour, "dash": DASHES[index % len(DASHES)]},
        "marker": {"color": colour, "size": 6, "symbol": index},
    }
    return {
        "type": "scatter",
        "mode": "lines",
        "name": html.escape(name, quote=False),
        "x": list(x),
        "y": list(y),
        **style,
        **more,
    }


def figure(
    lines: list[dict[str, Any]], x: str, y: str, x_axis: Figure | None = None, y_axis: Figure | None = None
) -> Figure:
    layout = {
        "xaxis": {"title": {"text": x, "standoff": 4}, "automargin": True, "zeroline": False, **(x_axis or {})},
        "yaxis": {"title": {"text": y, "standoff": 4}, "automargin": True, "zeroline": False, **(y_axis or {})},
        "margin": {"l": 50, "r": 12, "t": 8, "b": 36},
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    return {"data": lines, "layout": layout}


def figure_card(title: str, say: Voice, *below: Any, height: int = 0, hint: str | None = None, **content: Any) -> Node:
    """`content` is `figure=` or `heatmap=`."""
    saves = h("span.saves", saves="curves" if "figure" in content else "cells")
    caption = h("figcaption", h("h3", title, title=hint), saves)
    selector = "div.plot" if "figure" in content else "div.heatmap"
    body = h(selector, role="img", aria_label=title, style=f"height:{height}px" if height else None, **content)
    return h("figure.card", caption, body, below)


def column(rows: list[list[float]], index: int) -> tuple[list[float], list[float]]:
    return [row[0] for row in rows], [row[index] for row in rows]


def loss_figure(history: History, steps: int, nat: bool, say: Voice, marker: int | None = None) -> Figure:
    names = ["curve.ar", "curve.nat", "curve.length"][: 3 if nat else 1]
    lines = [line(say(name), *column(history.losses, index + 1), index) for index, name in enumerate(names)]
    drawn = figure(lines, say("curve.step"), say("curve.loss"), {"range": [0, steps]}, {"rangemode": "tozero"})
    if marker is not None:
        drawn["layout"]["shapes"] = [
            {
                "type": "line",
                "x0": marker,
                "x1": marker,
                "yref": "paper",
                "y0": 0,
                "y1": 1,
                "line": {"color": "#888888", "width": 3},
            }
        ]
    return drawn


def accuracy_figure(history: History, steps: int, nat: bool, metric: str, say: Voice) -> Figure:
    names = ["curve.ar", "curve.nat"][: 1 + nat]
    lines = [
        line(say(name), *column(history.accuracy, index + 1), index, mode="lines+markers")
        for index, name in enumerate(names)
    ]
    return figure(lines, say("curve.step"), say(f"metric.{metric}"), {"range": [0, steps]}, {"range": [-3, 103]})


def overlay_figures(runs: Sequence[tuple[str, History]], say: Voice, nat: bool = False) -> tuple[Figure, Figure]:
    """The loss and the held-out score of several runs, for AR or for NAT."""
    losses = [line(name, *column(history.losses, 1 + nat), index) for index, (name, history) in enumerate(runs)]
    scores = [
        line(name, *column(history.accuracy, 1 + nat), index, mode="lines+markers")
        for index, (name, history) in enumerate(runs)
    ]
    step = say("curve.step")
    return figure(losses, step, say("curve.loss"), y_axis={"rangemode": "tozero"}), figure(
        scores, step, "%", y_axis={"range": [-3, 103]}
    )

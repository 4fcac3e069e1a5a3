"""One head's attention as a labelled Plotly figure, for notebooks and slides."""

import html
from typing import TYPE_CHECKING

import numpy as np

from explorer.inference.replay import PLACES, Head, layers_of
from explorer.inference.trace import Trace
from explorer.messages import LANGUAGES, Voice
from explorer.settings import Setting
from explorer.views.maps import MEAN, Maps
from explorer.views.player import about
from explorer.views.still import head_name, still

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def attention_figure(
    trace: Trace, model: str, kind: str, layer: int | None, head: int | str | None, numbers: bool, language: str
) -> "Figure":
    from plotly.graph_objects import Figure, Heatmap

    Setting("kind", str, None, False, tuple(PLACES)).check(kind)
    Setting("language", str, None, False, tuple(LANGUAGES)).check(language)
    maps, say = Maps(trace), Voice(language)
    Setting("layer", int, None, True, (), 0, layers_of(kind, maps.config) - 1).check(layer)
    Setting("head", int, None, True, (), 0, maps.config.heads - 1).check(None if head == "mean" else head)
    usual = maps.most_telling(kind)
    number = MEAN if head == "mean" else usual.head if head is None else int(head)
    chosen, causal = Head(kind, usual.layer if layer is None else layer, number), maps.is_masked(trace.pick()[0])
    spec, weights = still(maps, chosen, say), maps.sheet(chosen)
    if kind == "decoder" and causal:
        weights[np.triu_indices(len(weights), 1)] = np.nan

    def axis(labels: list[str], title: str) -> dict[str, object]:
        """Tokens go in as ticks. As values, repeated ones would merge and `<s>` would be read as markup."""
        ticks = range(0, len(labels), -(-len(labels) // 48))
        texts = [html.escape(labels[at], quote=False) for at in ticks]
        return {"title": title, "tickvals": list(ticks), "ticktext": texts, "showgrid": False, "zeroline": False}

    rows, columns = (spec["rows"]["labels"], spec["columns"]["labels"])
    cells = Heatmap(
        z=weights,
        zmin=0,
        zmax=spec["top"],
        colorscale=["#fafafe", "#2e2a8c"],
        colorbar={"title": say("cell.weight")},
        texttemplate="%{z:.2f}" if numbers else None,
        hovertemplate="%{y} | %{x}: %{z:.3f}<extra></extra>",
        hoverongaps=False,
    )
    subtitle = html.escape(about(model, trace), quote=False)
    layout = {
        "title": {"text": head_name(chosen, say, causal), "subtitle": {"text": subtitle}},
        "xaxis": axis(columns, say(f"player.{kind}_columns")),
        "yaxis": axis(rows, say(f"player.{kind}_rows")) | {"autorange": "reversed"},
        "template": "plotly_white",
        "plot_bgcolor": "#c8ccd4",  # shows through the masked cells
    }
    return Figure(cells, layout)

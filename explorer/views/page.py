"""The player as one offline HTML file, and in a notebook."""

import html
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from explorer.decoding.replay import Head
from explorer.decoding.trace import Trace
from explorer.messages import LANGUAGES, ExplorerError, Voice
from explorer.views.lanes import Lane
from explorer.views.maps import Maps
from explorer.views.player import player

ASSETS = Path(__file__).with_name("assets")
SCRIPTS = (
    "dom.js",
    "store.js",
    "colours.js",
    "heatmap.js",
    "save.js",
    "sheets.js",
    "lanes.js",
    "overview.js",
    "player.js",
)
BUDGET = 6_000_000  # bytes of attention


@cache
def asset(*names: str) -> str:
    return "\n".join((ASSETS / name).read_text("utf-8") for name in names)


def export(lanes: Sequence[Lane], say: Voice, state: dict[str, Any], wanted: Sequence[Head] = ()) -> str:
    trace = lanes[0].trace
    payload = player(lanes, say, BUDGET, wanted=wanted)
    parts = {
        "language": say.language,
        "title": html.escape(f"{trace.source.text or say('page.recording')} → {trace.text}"),
        "style": asset("style.css"),
        "script": asset(*SCRIPTS, "standalone.js"),
        "data": json.dumps({"player": payload, "state": state}, ensure_ascii=False, separators=(",", ":")).replace(
            "<", "\\u003c"
        ),
    }
    return asset("page.html").format(**parts)


def standalone_page(traces: Sequence[Trace], language: str = "en") -> str:
    if language not in LANGUAGES:
        raise ExplorerError("error.setting_choice", name="language", value=repr(language), choices=", ".join(LANGUAGES))
    first, last = traces[0], traces[-1]
    same_model = last.replay.network is first.replay.network and last.replay.off == first.replay.off
    if not (same_model and last.source.values.equal(first.source.values)):
        raise ExplorerError("error.beside")
    return export(
        [Lane(Maps(trace)) for trace in traces], Voice(language), {"step": max(trace.passes for trace in traces)}
    )


def notebook_cell(trace: Trace) -> str:
    """In a frame of its own, so that several traces and the notebook leave each other alone."""
    page = html.escape(standalone_page([trace]))
    return (
        f'<div><iframe title="Seq2Seq Explorer" srcdoc="{page}" '
        'style="width:100%;height:760px;border:0"></iframe></div>'
    )

"""The player as one offline HTML file, and in a notebook."""

import html
import json
from collections.abc import Sequence
from typing import Any

from explorer.inference.replay import Head
from explorer.inference.trace import Trace
from explorer.messages import LANGUAGES, ExplorerError, Voice
from explorer.views.lanes import Lane, decoder_name
from explorer.views.linker import link, web_file
from explorer.views.maps import Maps
from explorer.views.nodes import Node, h
from explorer.views.player import glossary, player
from explorer.views.still import head_name
from explorer.views.styles import styles

BUDGET = 6_000_000  # bytes of attention


def provenance(lanes: Sequence[Lane], model: str, snapshot: int | None, whole: bool, say: Voice) -> list[Node]:
    """Which model this is, each way in which it was altered, and what the page lacks."""
    altered = [say("note.snapshot", step=snapshot)] * (snapshot is not None)
    if off := lanes[0].trace.replay.off:
        altered.append(say("compare.off", heads="; ".join(head_name(head, say) for head in off)))
    for trace in (lane.trace for lane in lanes):
        marked = {
            (place, slot.mark): slot.written
            for slots in (trace.pick()[1], *(step.hypotheses[0].slots for step in trace.steps if step.all_at_once))
            for place, slot in enumerate(slots)
            if slot.mark in ("forced", "pinned", "blanked")
        }
        changes = [
            say(f"export.{mark}", number=place + 1, token=trace.tokenizer.label(token))
            for (place, mark), token in marked.items()
        ]
        if length := getattr(trace.decoder, "length", None):
            changes.append(say("export.length", length=length))
        if changes:
            altered.append(f"{decoder_name(trace.decoder.name, say)}: {' '.join(changes)}")
    notes = [h("p.note", text) for text in (*altered, *[say("export.leaves_out")] * (not whole))]
    return [h("p.hint#model-name", say("compare.model", name=model)), *notes]


def export(
    lanes: Sequence[Lane],
    model: str,
    snapshot: int | None,
    say: Voice,
    state: dict[str, Any],
    wanted: Sequence[Head] = (),
) -> str:
    trace, payload = lanes[0].trace, player(lanes, model, say, BUDGET, wanted=wanted)
    payload["notes"] = [*provenance(lanes, model, snapshot, payload["whole"], say), *payload["notes"]]
    given = {"trace": payload, "state": state, "glossary": glossary(say)}
    data = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
    return web_file("page.html").format(
        language=say.language,
        title=html.escape(f"{trace.source.text or say('page.recording')} → {trace.text}"),
        style=styles("player", "overview"),
        script=link("standalone.js"),
        data=data.replace("<", "\\u003c"),
    )


def standalone_page(traces: Sequence[Trace], model: str, snapshot: int | None, language: str = "en") -> str:
    if language not in LANGUAGES:
        raise ExplorerError("error.setting_choice", name="language", value=repr(language), choices=", ".join(LANGUAGES))
    first, last = traces[0], traces[-1]
    same_model = last.replay.network is first.replay.network and last.replay.off == first.replay.off
    if not (same_model and last.source.values.equal(first.source.values)):
        raise ExplorerError("error.beside")
    state = {"tab": "overview", "step": max(trace.passes for trace in traces)}
    return export([Lane(Maps(trace)) for trace in traces], model, snapshot, Voice(language), state)


def notebook_cell(trace: Trace, model: str, snapshot: int | None) -> str:
    """In a frame of its own, so that several traces and the notebook leave each other alone."""
    page = html.escape(standalone_page([trace], model, snapshot))
    return (
        f'<div><iframe title="Seq2Seq Explorer" srcdoc="{page}" '
        'style="width:100%;height:780px;border:0"></iframe></div>'
    )

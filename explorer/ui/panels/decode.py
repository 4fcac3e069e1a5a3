"""The Decode tab: the traces for the player, and the same as a page to take away."""

from typing import Any

from explorer.decoding.replay import PLACES, Head
from explorer.messages import ExplorerError
from explorer.ui.panels.shell import panel
from explorer.ui.scene import NEW_INPUT, At
from explorer.ui.state.visit import Reply, Visit
from explorer.views.maps import name_of
from explorer.views.nodes import h
from explorer.views.page import export
from explorer.views.player import player

BUDGET = 400_000  # bytes of attention sent at once


def wanted_heads(visit: Visit) -> list[Head]:
    return [Head(kind, *head) for kind, head in (visit.scene.at.heads | visit.scene.heads).items()]


def trace(visit: Visit, _: Any = None) -> Reply:
    say, engine = visit.say, visit.checkpoint.engine
    payload = player([visit.lane(0), visit.lane(1)], say, BUDGET, engine.decoders, wanted_heads(visit))
    if not engine.experience.nat:
        payload["notes"].append(h("p.note.mild", say("note.ar_only")))
    smoothing = visit.checkpoint.training.settings.get("label_smoothing") if visit.checkpoint.training else 0
    if smoothing and {visit.choice(index)[0] for index in (0, 1)} & {"sample", "teacher-forced"}:
        payload["notes"].append(h("p.note.mild", say("note.smoothing", share=smoothing)))
    payload["notes"] += [h("p.note", say(note)) for note in visit.checkpoint.damage]
    if visit.off:
        payload["notes"].append(
            h(
                "p.note",
                say("note.heads_off", count=len(visit.off)),
                h("button.small", say("ablate.all_on"), set={"off": []}),
            )
        )
    if visit.scene.snapshot is not None:
        back = h("button.small", say("moment.leave"), set={"snapshot": None})
        payload["notes"].append(h("p.note", say("note.snapshot", step=visit.scene.snapshot), back))
    payload["below"] = [panel("ablation", "at", "ranking", traced=True), panel("cell", "at", "cell", traced=True)]
    return Reply(data=payload)


def head(visit: Visit, asked: dict[str, Any]) -> Reply:
    maps = visit.lane(At(lane=asked["lane"]).lane).maps
    found = {name_of(head): head for head in maps.heads(tuple(PLACES))}
    if asked["head"] not in found:
        raise ExplorerError("error.no_head", head=str(asked["head"])[:40])
    return Reply(data=maps.send(found[asked["head"]]))


def thumbnails(visit: Visit, asked: dict[str, Any]) -> Reply:
    at = At(**asked)
    maps = visit.lane(at.lane).maps
    return Reply(data={name_of(head): maps.thumbnail(head, at.frame, at.hypothesis) for head in maps.heads()})


def export_page(visit: Visit, _: Any = None) -> Reply:
    state = visit.scene.model_dump(include={"tab", "step", "lane", "picks", "kind"})
    state["heads"] = visit.scene.at.heads | visit.scene.heads
    path = visit.site.outgoing("seq2seq-explorer.html")
    path.write_text(export([visit.lane(0), visit.lane(1)], visit.say, state, wanted_heads(visit)), encoding="utf-8")
    return Reply(download=str(path))


def add_clip(visit: Visit, uploaded: Any) -> Reply:
    clip = visit.receive(uploaded)
    visit.checkpoint.engine.codec.read(clip.path)  # a clip that cannot be used replaces nothing
    return Reply(set=NEW_INPUT | {"step": 9999, "clip": visit.uploader().add_clip(clip)})

"""The Decode tab: the traces for the player, and the same as a page to take away."""

from typing import Any

from explorer.inference.replay import PLACES, Head
from explorer.messages import ExplorerError
from explorer.tasks.languages import translator_for
from explorer.ui.panels.attention import ablation, cell
from explorer.ui.panels.registry import decoding_action
from explorer.ui.panels.why import why
from explorer.ui.scene import NEW_MODEL, At
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.views.lanes import Lane, decoder_name
from explorer.views.maps import name_of
from explorer.views.nodes import Node, h
from explorer.views.page import export
from explorer.views.player import player

BUDGET = 400_000  # bytes of attention sent at once


def wanted_heads(visit: Visit) -> list[Head]:
    return [Head(kind, *head) for kind, head in (visit.scene.at.heads | visit.scene.heads).items()]


def other_translator(visit: Visit) -> list[Node]:
    """Offers it, if the input looks like its language."""
    task, say = visit.checkpoint.task, visit.say
    if not task.startswith("translate") or visit.text in visit.examples:
        return []
    if (other := translator_for(visit.text)) == task or other not in visit.site.bundled:
        return []
    switch = h("button.small", say(f"task.{other}"), set=NEW_MODEL | {"model": other, "source": visit.text})
    return [h("p.note#offer", say(f"offer.{other}"), switch)]


def notes(visit: Visit, lanes: list[Lane]) -> list[Node]:
    say, checkpoint = visit.say, visit.checkpoint
    found = [*other_translator(visit), *(h("p.note", say(note)) for note in checkpoint.damage)]
    for index, fault in visit.failed.items():
        instead = say("code.instead", name=decoder_name(lanes[index].trace.decoder.name, say))
        found.append(h("p.note.error", say(fault), " ", instead, role="alert"))
    if not checkpoint.engine.training_range.nat:
        found.append(h("p.note.mild.detail", say("note.ar_only")))
    smoothing = checkpoint.training and checkpoint.training.settings.get("label_smoothing")
    if smoothing and any(lane.trace.decoder.random or lane.trace.steps[0].role == "teach" for lane in lanes):
        found.append(h("p.note.mild.detail", say("note.smoothing", share=smoothing)))
    if visit.off:
        back = h("button.small", say("ablate.all_on"), set={"off": []})
        found.append(h("p.note", say("note.heads_off", count=len(visit.off)), back))
    if visit.scene.snapshot is not None:
        back = h("button.small", say("snapshots.leave"), set={"snapshot": None})
        found.append(h("p.note", say("note.snapshot", step=visit.scene.snapshot), back))
    return found


@decoding_action("heads", "at.heads")
def trace(visit: Visit, _: Any = None) -> Reply:
    """The heads in view only decide which are sent first."""
    if visit.checkpoint.engine.processor.audio and not (visit.clip or visit.examples):
        return Reply(notice=visit.say("error.needs_clip"))
    lanes = [visit.lane(0), visit.lane(1)]
    view = player(lanes, visit.model_caption, visit.say, BUDGET, visit.engine(None).decoders, wanted_heads(visit))
    view["model"], view["source"] = visit.model_name, visit.text
    view["notes"] += notes(visit, lanes)
    view["below"], view["beside"] = [why.place(), ablation.place()], [cell.place()]
    return Reply(data=view)


@decoding_action("lanes")
def head(visit: Visit, asked: dict[str, Any]) -> Reply:
    maps = visit.lane(At(lane=asked["lane"]).lane).maps
    found = {name_of(head): head for head in maps.heads(tuple(PLACES))}
    if asked["head"] not in found:
        raise ExplorerError("error.no_head", head=str(asked["head"])[:40])
    return Reply(data=maps.send(found[asked["head"]]))


@decoding_action("lanes")
def thumbnails(visit: Visit, asked: dict[str, Any]) -> Reply:
    at = At(**asked)
    maps = visit.lane(at.lane).maps
    return Reply(data={name_of(head): maps.thumbnail(head, at.frame, at.hypothesis) for head in maps.heads()})


@decoding_action()
def export_page(visit: Visit, _: Any = None) -> Reply:
    scene, path = visit.scene, visit.site.outgoing("seq2seq-explorer.html")
    state = scene.model_dump(include={"tab", "step", "lane", "picks", "kind"}) | {"heads": scene.at.heads | scene.heads}
    lanes = [visit.lane(0), visit.lane(1)]
    path.write_text(export(lanes, visit.model_title, scene.snapshot, visit.say, state, wanted_heads(visit)), "utf-8")
    return Reply(download=str(path))

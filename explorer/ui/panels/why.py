"""The Attention tab's question "Why this token?": attribution beside cross-attention, and patching."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from explorer.analysis.answers import Answer
from explorer.analysis.attribution import METHODS, MOST_STEPS, PIECES, POINTS, attribute, usual_window
from explorer.analysis.patching import differing_slots, patching, runs, second_replay
from explorer.inference.replay import Head
from explorer.messages import ExplorerError
from explorer.ui.panels.registry import panel
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import OnProgress, Pending
from explorer.views.causes import Subject, beside_attention, swaps
from explorer.views.nodes import Node, h

T = TypeVar("T")
BUDGET = 10**12  # multiplications for one picture: about twenty seconds of one core


@panel("at.lane", "at.frame", "at.hypothesis", "at.slot", "at.heads", "why", traced=True)
def why(visit: Visit) -> Reply:
    say, at, chosen = visit.say, visit.scene.at, visit.scene.why
    maps = visit.lane(at.lane).maps
    slot = min(at.slot, len(maps.trace.pick(at.frame, at.hypothesis)[1]) - 1)
    subject = Subject(maps, at.frame, at.hypothesis, slot, say)
    offered = [*METHODS, *["patching"] * (not maps.trace.source.clip)]
    method, again = chosen.method if chosen.method in offered else None, 0
    buttons = (
        h(
            "button.small",
            say(f"why.{name}"),
            set={"why.method": None if name == method else name},
            aria_pressed=str(name == method).lower(),
        )
        for name in offered
    )
    heading = h("div.wraps", h("h2.grows", say("why.title", token=subject.written[slot])), h("div.wraps", buttons))
    if method is None:
        return Reply([h("div.card", heading, h("small", say("why.hint")))])
    try:
        found = swapped(visit, subject) if method == "patching" else attributed(visit, subject, method)
    except Pending as pending:
        found, again = [h("p.absent", say(pending.message))], pending.again
    except ExplorerError as error:  # the controls stay, so that it can be put right
        found = [h("p.note", say(error.message), role="alert")]
    hint = say(f"why.{method}.hint", unit=say("why.unit.sound" if maps.trace.source.clip else "why.unit.text"))
    reveal = h("span", reveal="#why-panel", key=f"{method} {chosen.whole} {chosen.second}")
    return Reply([h("div.card.why", heading, h("small", hint, reveal), controls(visit, method), found)], again=again)


def controls(visit: Visit, method: str) -> Node:
    chosen, say = visit.scene.why, visit.say
    if method == "patching":
        text = visit.text if chosen.second is None else chosen.second
        typed = h("input.grows", type="text", value=text, bind="why.second", spellcheck="false")
        return h("label.field", h("span", say("why.second")), typed)
    box = h("input", type="checkbox", checked=chosen.whole, bind="why.whole")
    return h("label.field", box, h("span", say("why.whole")))


def in_background(visit: Visit, answer: Answer, asked: Any, make: Callable[[OnProgress], T]) -> T:
    scene = visit.scene.model_dump_json(include={"source", "clip", "prompt", "snapshot", "off"})
    key = ("why", visit.model_key, visit.code_key, scene, answer.mode, answer.written, asked)
    return visit.site.background.get(key, make, "wait.why")


def affordable(each: int, least: int, key: str = "error.why_slow") -> int:
    """How many runs of so many multiplications the budget allows."""
    if BUDGET // each < least:
        raise ExplorerError(key)
    return BUDGET // each


def bounded(answer: Answer, method: str, whole: bool) -> dict[str, Any]:
    """Options that keep the work within the budget. Sound is hidden in longer stretches if need be."""
    source, key = answer.replay.source, "error.why_slow_whole" if whole else "error.why_slow"
    if method == "occlusion":
        most = affordable(answer.multiplications, 8 if source.clip else source.filled)
        return {"window": max(usual_window(source), math.ceil(source.filled / most))}
    each = answer.multiplications * (2 + len(answer.written))  # forward twice, and backward for each token
    if method == "gradient-x-input":
        affordable(each, 1, key)
        return {}
    return {"most_steps": min(affordable(each, PIECES * POINTS, key), MOST_STEPS)}


def attributed(visit: Visit, subject: Subject, method: str) -> list[Node]:
    whole, answer = visit.scene.why.whole, Answer.of(subject.maps.trace, subject.step, subject.hypothesis)
    slots = list(range(len(answer.written))) if whole else [subject.slot]
    answer = answer.only(slots)
    work = partial(attribute, answer, method, **bounded(answer, method, whole))
    found = in_background(visit, answer, method, lambda report: work(on_batch=partial(report, 0, 0)))
    head = Head("cross", *visit.scene.at.heads.get("cross", (0, 0)))
    head = head if head in subject.maps.heads() else subject.maps.most_telling("cross")
    return beside_attention(subject, head, method, found, slots)


def swapped(visit: Visit, subject: Subject) -> list[Node]:
    say, trace, text = visit.say, subject.maps.trace, visit.scene.why.second
    if text is None or (source := visit.processor.read(text)).values.equal(trace.source.values):
        return [h("p", say("why.change_it"))]
    whole = Answer.of(trace, subject.step, subject.hypothesis)
    answer = whole.only([subject.slot])
    affordable(answer.multiplications, runs(answer))

    def work(report: OnProgress) -> Any:
        second = second_replay(trace, source)
        differing = differing_slots(trace, whole, second)
        return patching(trace, answer, second, report) if subject.slot in differing else differing

    found = in_background(visit, whole, (text, subject.slot), work)
    if not isinstance(found, list):
        return swaps(subject, found)
    pick = {"frame": subject.step, "hypothesis": subject.hypothesis}
    others = (
        h("button.small", subject.written[slot], set={f"picks.{visit.scene.at.lane}": pick | {"slot": slot}})
        for slot in found
    )
    same = say("why.same_here" if found else "why.same_so_far")
    return [h("div.wraps", h("p", same), others)]

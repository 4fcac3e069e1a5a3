"""The diagram, the token picker and the chosen stop."""

from collections.abc import Callable
from typing import Any, NamedTuple

from explorer.inference.replay import layers_of
from explorer.messages import Voice
from explorer.views.inside import entry, exit, layer
from explorer.views.inside.route import ASIDES, diagram, route, title
from explorer.views.inside.walk import Walk
from explorer.views.maps import Maps
from explorer.views.nodes import Node, h, select

PAGES: dict[str, Callable[[Walk], list[Any]]] = {
    "tokens": entry.tokens,
    "sound": entry.sound,
    "convolutions": entry.convolutions,
    "embedding": entry.embedding,
    "positions": entry.positions,
    "rotation": layer.rotation,
    "attention": layer.attention,
    "feed_forward": layer.feed_forward,
    "sum": layer.residual,
    "norm": layer.norm,
    "softmax": exit.softmax,
    "lens": exit.lens,
    "masks": exit.masks,
}
MOST_CHIPS = 30


class Chosen(NamedTuple):
    stop: str
    layer: int
    column: int  # of the source
    head: int = 0


def inside(
    maps: Maps, lane: int, at: tuple[int, int, int], chosen: Chosen, say: Voice, learning: Node | None = None
) -> list[Node]:
    """`at` is the pass, hypothesis and slot in view. `learning` is the content of the stop of that name."""
    name, number, source_column, head = chosen
    config, (step, hypothesis, slot) = maps.config, at
    stops = route(maps.trace.replay.network)
    place = next((index for index, stop in enumerate(stops) if stop.name == name), 1)
    stop, causal = stops[place], maps.is_masked(maps.trace.steps[step].mode)
    walk = Walk(maps, step, hypothesis, stop, min(number, layers_of(stop.side, config) - 1), 0, say, head)
    walk.column = min(source_column if stop.side == "encoder" else slot, len(walk.labels) - 1)

    def onward(key: str, by: int) -> Node:
        """Through each layer in turn, before leaving the stack."""
        to, inner = (
            place + by,
            [index for index, other in enumerate(stops) if other.side == stop.side and other.sublayer],
        )
        if not 0 <= to < len(stops):
            return h("button", say(key), disabled=True)
        depth = walk.layer
        if place in inner and to not in inner and 0 <= depth + by < layers_of(stop.side, config):
            to, depth = inner[0 if by > 0 else -1], depth + by
        elif place not in inner:
            depth = 0 if by > 0 else layers_of(stops[to].side, config) - 1
        return h("button", say(key), set={"inside.stop": stops[to].name, "inside.layer": depth}, data_in_turn=key)

    where = say(f"inside.{stop.side}") + (f", {say('player.layer', number=walk.layer + 1)}" if stop.sublayer else "")
    named = f"{where}: " * (stop.part != "learning") + title(stop, walk.network, causal, say)
    buttons = onward("inside.back", -1), onward("inside.next", 1), h("span.saves", saves="drawing")
    heading = h("div.wraps.kinds", h("h2.grows", named), buttons)
    picker = stop.part not in ASIDES and token_picker(walk, lane)
    content = learning if stop.part == "learning" else PAGES[stop.part](walk)
    return [
        diagram(stops, stop, number, walk.network, causal, say),
        h(f"div.stop-page.lane{lane}", heading, picker, content, data_title=named, data_about=named),
    ]


def token_picker(walk: Walk, lane: int) -> Node:
    encoder, label = walk.stop.side == "encoder", walk.say("inside.follow")
    path = "inside.column" if encoder else f"picks.{lane}.slot"
    also = {} if encoder else {f"picks.{lane}": {"frame": walk.step, "hypothesis": walk.hypothesis}}
    if len(walk.labels) > MOST_CHIPS or (encoder and walk.maps.trace.source.clip):
        names = {column: f"{column + 1}: {text}" for column, text in enumerate(walk.labels)}
        return h("div.wraps", h("span.side", label), select(label, path, names, walk.column, also=also))
    chips = (
        h("button.small", text, set=also | {path: at}, aria_pressed=str(at == walk.column).lower())
        for at, text in enumerate(walk.labels)
    )
    return h("div.wraps", h("span.side", label), chips)

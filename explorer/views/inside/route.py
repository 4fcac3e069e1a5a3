"""The stops on a token's way through a model, and the diagram that is drawn from them."""

from typing import NamedTuple

from explorer.inference.replay import layers_of
from explorer.messages import Voice
from explorer.model.positions.base import Positions
from explorer.model.positions.sinusoidal import AddedPositions
from explorer.model.transformer import Transformer
from explorer.views.nodes import Node, h, select

ASIDES = ("lens", "masks", "learning")  # stops that are no part of the model


class Stop(NamedTuple):
    side: str  # "encoder" or "decoder"
    part: str
    sublayer: str = ""  # "self", "cross" or "feed_forward", for the parts inside a layer

    @property
    def name(self) -> str:
        return ".".join(filter(None, (self.side, self.sublayer, self.part)))


def scheme_of(network: Transformer, side: str) -> Positions:
    return network.source_positions if side == "encoder" else network.target_positions


def route(network: Transformer) -> list[Stop]:
    """In the order of the computation, with one layer standing for all."""
    stops, config, listens = [], network.config, network.audio is not None
    for side in ("encoder", "decoder"):
        hears = listens and side == "encoder"
        stops += [Stop(side, part) for part in (("sound", "convolutions") if hears else ("tokens", "embedding"))]
        stops.append(Stop(side, "positions"))
        for sublayer in ("self", "cross", "feed_forward") if side == "decoder" else ("self", "feed_forward"):
            inner = "feed_forward" if sublayer == "feed_forward" else "attention"
            rotates = (
                sublayer == "self" and scheme_of(network, side).in_attention(0, 1, causal=False).rotate is not None
            )
            parts = [*["rotation"] * rotates, inner, *["sum"] * config.residuals]
            stops += [
                Stop(side, part, sublayer)
                for part in (["norm", *parts] if config.norm == "before" else [*parts, "norm"])
            ]
        stops += [Stop(side, "norm")] * (config.norm == "before")
    return [*stops, Stop("decoder", "softmax"), *(Stop("decoder", part) for part in ASIDES)]


def title(stop: Stop, network: Transformer, causal: bool, say: Voice) -> str:
    if stop.part == "attention":
        own = "encoder" if stop.side == "encoder" else "decoder" if causal else "decoder_open"
        return say("player.cross" if stop.sublayer == "cross" else f"player.{own}")
    if stop.part == "positions" and not isinstance(scheme_of(network, stop.side), AddedPositions):
        return say("stop.no_positions")
    return say(f"stop.{network.config.norm_kind}_norm" if stop.part == "norm" else f"stop.{stop.part}")


def diagram(stops: list[Stop], chosen: Stop, layer: int, network: Transformer, causal: bool, say: Voice) -> Node:
    """Read from the bottom up, like the paper's figure 1."""
    config = network.config

    def box(stop: Stop) -> Node:
        text = title(stop, network, causal, say)
        return h(
            f"button.stop.{stop.part}", text, set={"inside.stop": stop.name}, aria_pressed=str(stop == chosen).lower()
        )

    def stack(side: str) -> Node:
        own, count = (
            [stop for stop in stops if stop.side == side and stop.part not in ASIDES],
            layers_of(side, config),
        )
        sublayers = []
        for name in dict.fromkeys(stop.sublayer for stop in own if stop.sublayer):
            members = [stop for stop in own if stop.sublayer == name]
            skipped = (
                len(members) - (config.norm == "after") if config.residuals else 0
            )  # the residual goes round these
            sublayers.append(
                h(
                    f"div.sublayer.{name}",
                    skipped and h("div.residual", map(box, members[:skipped])),
                    map(box, members[skipped:]),
                )
            )
        numbers = {index: say("inside.layer_of", number=index + 1, count=count) for index in range(count)}
        picker = select(
            f"{say(f'inside.{side}')}: {say('player.layers')}", "inside.layer", numbers, min(layer, count - 1)
        )
        outside = [stop for stop in own if not stop.sublayer]
        return h(
            "div.stack",
            h("h3", say(f"inside.{side}")),
            map(box, outside[:3]),
            h("div.layer", sublayers, picker),
            map(box, outside[3:]),
        )

    shape = say(
        "inside.shape",
        width=config.width,
        heads=config.heads,
        size=config.head_size,
        feed_forward=config.feed_forward,
    )
    extras = h(
        "div.wraps.kinds", (box(stop) for stop in stops if stop.part in ASIDES), h("span.saves", saves="drawing")
    )
    return h(
        "nav.card.diagram",
        extras,
        h("div.stacks", stack("encoder"), stack("decoder"), h("svg", wire=True, aria_hidden="true")),
        h("small", shape),
        aria_label=say("inside.diagram"),
        data_title=say("inside.diagram"),
    )

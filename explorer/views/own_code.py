"""What the player says about the user's own parts, in the app and in exported pages alike."""

import numpy as np

from explorer.analysis.differences import Difference, first_difference
from explorer.inference.trace import Trace
from explorer.messages import Voice
from explorer.own_code.parts import parts_of
from explorer.views.nodes import Node, h

STOPS = {"sinusoidal_positions": "positions", "layer_norm": "norm", "feed_forward": "feed_forward"}


def where(difference: Difference, say: Voice) -> str:
    """Layers, heads and positions count from 1 on the screen."""
    side, *inner, _ = difference.tensor.split(".")
    steps = [say(f"inside.{side}")]
    if inner:
        steps += [say("player.layer", number=int(inner[0]) + 1), say(f"code.sublayer.{inner[1]}")]
    return ", ".join([*steps, *(say(f"code.axis.{axis}", number=at + 1) for axis, at in difference.place.items())])


def stop_of(difference: Difference, trace: Trace) -> dict[str, object]:
    """The changes to the scene that open it in the Inside tab, at its token. `trace` is the first lane's."""
    side, *inner, _ = difference.tensor.split(".")
    part = "masks" if difference.part == "look_ahead_mask" else STOPS.get(difference.part, "attention")
    name = ".".join([side, *inner[1:], part])
    position, (frame, hypothesis) = difference.place.get("position", difference.place.get("query")), trace.output.winner
    token: dict[str, object] = {"picks.0": {"frame": frame, "hypothesis": hypothesis, "slot": position}}
    if side == "encoder" or difference.tensor.endswith(("cross.key", "cross.value")):
        token = {"inside.column": position}
    place = {"inside.stop": name, "inside.layer": int(inner[0]) if inner else 0}
    return {"tab": "inside", "lane": 0, "step": trace.passes} | place | token


def adds_up(trace: Trace) -> bool:
    """Whether each row of weights still adds up to 1, as the legend says."""
    kinds = ("decoder", "cross") if parts_of(trace.replay.network) else ()
    return all(np.allclose(trace.attention(kind).sum(axis=-1), 1, atol=1e-3) for kind in kinds)


def parts_notes(trace: Trace, live: bool, say: Voice) -> list[Node]:
    if not (parts := parts_of(trace.replay.network)):
        return []
    replaced, button = say("code.replaced", names=", ".join(parts)), None
    if difference := first_difference(trace):
        numbers = (difference.own, difference.built_in)
        own, ours = (str(bool(x)) if difference.part == "look_ahead_mask" else f"{x:.4g}" for x in numbers)
        part = say("code.weights_of") if difference.tensor.endswith("weights") else difference.part
        said = say("code.differs", part=part, where=where(difference, say), own=own, built_in=ours)
        button = live and h("button.small", say("code.show_inside"), set=stop_of(difference, trace))
    else:
        said = say("code.agrees")
    weights = trace.attention("cross")
    if weights.min() < -1e-4 or weights.max() > 1 + 1e-4:
        said += " " + say("code.off_scale")
    return [h("p.note#own-parts", h("span.grows", h("b", replaced), " ", said), button, data_stamp=replaced)]

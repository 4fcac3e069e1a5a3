"""Non-autoregressive decoding: the decoder reads blank slots and fills them all in one pass.

Each slot takes its own likeliest token, without knowing what the others take. That is why it is quick, and why it can
repeat a word or mix two right answers. The two decoders differ in how they know the output's length.
"""

from dataclasses import dataclass

from explorer.decoding.decoder import Decoder
from explorer.decoding.model import Model, before_end, likeliest
from explorer.model.modes import Mode
from explorer.settings import a_length


@dataclass(frozen=True, kw_only=True)
class NatLength(Decoder):
    """Asks the length predictor how many slots there should be."""

    name = "nat-length"
    modes = (Mode.EXACT,)
    length: int | None = a_length()  # overrides the predictor

    def decode(self, model: Model) -> list[int]:
        length = self.length or likeliest(model.lengths())
        return likeliest(model.fill([model.blank] * length))


@dataclass(frozen=True, kw_only=True)
class NatEnd(Decoder):
    """Offers more slots than needed, and keeps what stands before the first END."""

    name = "nat-end"
    modes = (Mode.CANVAS,)
    slots: int | None = a_length()

    def decode(self, model: Model) -> list[int]:
        blanks = [model.blank] * (self.slots or model.canvas)
        return before_end(likeliest(model.fill(blanks, Mode.CANVAS)), model.end)

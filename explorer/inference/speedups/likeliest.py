"""Some decoders only ever ask which token is likeliest. For a batch, that is found in one go, with no softmax."""

from dataclasses import dataclass
from typing import Any

from explorer.decoding.ctc import Ctc
from explorer.decoding.decoder import Decoder
from explorer.decoding.greedy import Greedy
from explorer.decoding.one_pass import NatEnd, NatLength


def only_compares(decoder: Decoder) -> bool:
    return type(decoder) in (Greedy, NatLength, NatEnd, Ctc) and not getattr(decoder, "prefix", ())


@dataclass(slots=True)
class Likeliest:
    """Stands in for log-probabilities, and answers what `decoding.model.likeliest` asks of them."""

    tokens: Any  # [..., 1]

    def numpy(self) -> "Likeliest":
        return self

    def argmax(self, axis: int) -> Any:
        return self.tokens[..., 0]

"""Some decoders only ever ask which token is likeliest. For a batch, that is found in one go."""

from dataclasses import dataclass
from typing import Any

from explorer.decoding.ctc import Ctc
from explorer.decoding.decoder import Decoder
from explorer.decoding.greedy import Greedy
from explorer.decoding.mask_predict import MaskPredict
from explorer.decoding.one_pass import NatEnd, NatLength


def only_compares(decoder: Decoder) -> bool:
    return type(decoder) in (Greedy, NatLength, NatEnd, MaskPredict, Ctc) and not getattr(decoder, "prefix", ())


@dataclass(slots=True)
class Likeliest:
    """Stands in for log-probabilities, and answers what `decoding.model.likeliest` asks of them."""

    tokens: Any  # [..., 0] is the token; for a blank that is filled, [..., 1] is its log-probability

    def numpy(self) -> "Likeliest":
        return self

    def argmax(self, axis: int) -> Any:
        return self.tokens[..., 0].astype(int)

    def __getitem__(self, slot_and_token: tuple[int, int]) -> Any:
        return self.tokens[slot_and_token[0], 1]

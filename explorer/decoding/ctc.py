"""Connectionist temporal classification (CTC; Graves et al., 2006): one pass, and no need to know the length.

The source is stretched over more slots than the output needs. Each slot writes a token, or the empty token ∅. Then
neighbours that are alike are merged, and the ∅ are dropped:

    three three ∅ ∅ one ∅ one four  ->  three one one four

Training counts every such row that collapses to the right output, so the model may put each token where it likes.
"""

from itertools import groupby

from explorer.decoding.decoder import Decoder
from explorer.decoding.model import Model, likeliest
from explorer.model.ctc import EMPTY
from explorer.model.modes import Mode


class Ctc(Decoder):
    name = "ctc"
    modes = (Mode.CTC,)

    def decode(self, model: Model) -> list[int]:
        row = likeliest(model.fill([model.blank] * model.stretched, Mode.CTC))
        return [token for token, _ in groupby(row) if token != EMPTY]

"""Speculative decoding on one model: NAT writes a draft, and one AR pass checks all of it.

The output is exactly greedy decoding's, in fewer passes when the draft is good.
"""

from explorer.decoding.decoder import Autoregressive
from explorer.decoding.model import Model, before_end, likeliest
from explorer.model.modes import Mode


class DraftVerify(Autoregressive):
    name = "draft-verify"
    modes = (Mode.EXACT, Mode.AR)

    def decode(self, model: Model) -> list[int]:
        draft = likeliest(model.fill([model.blank] * likeliest(model.lengths())))
        draft[: len(self.prefix)] = self.prefix  # what the user forces need not be guessed
        settled: list[int] = []
        while model.end not in settled and len(settled) < model.limit:
            draft = before_end(draft, model.end)[: model.limit - len(settled) - 1]
            predictions = likeliest(model.every_next_token(settled + draft, start=len(settled)))
            accepted = 0
            while accepted < len(draft) and draft[accepted] == predictions[accepted]:
                accepted += 1
            # Up to the first disagreement, each prediction was made from what greedy decoding would have written.
            settled += predictions[: accepted + 1]
            # The later ones were made from a slightly wrong output, so they often make a good draft, at no cost.
            draft = predictions[accepted + 1 :]
        return before_end(settled, model.end)

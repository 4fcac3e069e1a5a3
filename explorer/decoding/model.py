"""What a decoding algorithm can ask of a trained Transformer, about one source.

This is the plain way to answer: run the whole network again for every question. The app gets the same answers sooner
from `inference/session.py`, which caches and batches them, and also rules out tokens such as PAD.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from explorer.data.tokenizers import BEGIN, BLANK, END
from explorer.model.modes import Mode
from explorer.model.transformer import Transformer

Tokens = Sequence[int]


class Model:
    """Every answer is a tensor of log-probabilities. For example: `Greedy().decode(Model(network, source))`."""

    end = END  # the token that ends an output
    blank = BLANK  # the token of a slot that is to be filled
    index = 0  # the source's place among the caller's inputs

    def __init__(self, network: Transformer, source: Tokens) -> None:
        self.network = network.eval()
        self.source = torch.tensor([source])  # a batch of one
        self.limit = network.config.max_length  # an output that reaches this length is cut off
        self.canvas = min(2 * len(source), self.limit)  # so many slots should hold any output for this source
        self.stretched = min(2 * self.canvas, self.limit)  # and so many with room between its tokens, for CTC

    @torch.no_grad()
    def run(self, tokens: Tokens, mode: Mode) -> Tensor:
        """One pass of the decoder over these tokens: [position, vocabulary]."""
        logits = self.network(self.source, torch.tensor([tokens]), mode)
        return torch.log_softmax(logits[0], dim=-1)

    # Autoregressive (AR) decoding, as in the paper, writes one token after another.

    def next_token(self, tokens: Tokens) -> Tensor:
        """[vocabulary]: what comes after these tokens? The last position says."""
        return self.run([BEGIN, *tokens], Mode.AR)[-1]

    def next_token_for_each(self, outputs: Sequence[Tokens]) -> Tensor:
        """[output, vocabulary]: the same, for several outputs of one length."""
        return torch.stack([self.next_token(tokens) for tokens in outputs])

    def every_next_token(self, tokens: Tokens, start: int = 0) -> Tensor:
        """[position, vocabulary]: what comes after the first `start` tokens, after one more, and so on to all."""
        return self.run([BEGIN, *tokens], Mode.AR)[start:]

    # Non-autoregressive (NAT) decoding lays out a slot for each token of the output, and fills them all at once.

    @torch.no_grad()
    def lengths(self) -> Tensor:
        """[length]: how many tokens will the output have?"""
        logits = self.network.length_predictor(self.network.encode(self.source))
        return torch.log_softmax(logits[0], dim=-1)

    def fill(self, slots: Tokens, mode: Mode = Mode.EXACT) -> Tensor:
        """[slot, vocabulary]: what belongs in each blank slot, given the slots that are not blank?"""
        return self.run(slots, mode)

    def fill_each(self, outputs: Sequence[Tokens]) -> list[Tensor]:
        """The same, for several outputs of any lengths."""
        return [self.fill(slots) for slots in outputs]


def likeliest(log_probabilities: Tensor) -> Any:
    """The best token of [vocabulary], or a list with the best of each row of [row, vocabulary]."""
    return log_probabilities.numpy().argmax(axis=-1).tolist()


def before_end(tokens: list[int], end: int) -> list[int]:
    return tokens[: tokens.index(end)] if end in tokens else tokens

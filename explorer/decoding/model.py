"""The model as a decoding algorithm sees it: it has encoded one source, and answers questions about the output."""

from collections.abc import Sequence
from typing import Any, Protocol

from torch import Tensor

from explorer.model.modes import Mode

Tokens = Sequence[int]  # without BEGIN, which the model adds itself


class Model(Protocol):
    """Every answer is a tensor of log-probabilities. Each call but `lengths` is one pass of the decoder."""

    end: int  # the token that ends an output
    blank: int  # the token of a slot that is to be filled
    limit: int  # an output that reaches this length is cut off
    canvas: int  # so many slots should hold any output for this source
    index: int  # the source's place among the caller's inputs

    def next_token(self, tokens: Tokens) -> Tensor:
        """[vocabulary]: what comes after these tokens?"""

    def next_token_for_each(self, outputs: Sequence[Tokens]) -> Tensor:
        """[output, vocabulary]: the same, for several outputs of one length."""

    def every_next_token(self, tokens: Tokens, start: int = 0) -> Tensor:
        """[position, vocabulary]: what comes after the first `start` tokens, after one more, and so on to all."""

    def lengths(self) -> Tensor:
        """[length]: how many tokens will the output have?"""

    def fill(self, slots: Tokens, mode: Mode = Mode.EXACT) -> Tensor:
        """[slot, vocabulary]: what belongs in each blank slot, given the slots that are not blank?"""

    def fill_each(self, outputs: Sequence[Tokens]) -> list[Tensor]:
        """The same, for several outputs of any lengths."""


def likeliest(log_probabilities: Tensor) -> Any:
    """The best token of [vocabulary], or a list with the best of each row of [row, vocabulary]."""
    return log_probabilities.numpy().argmax(axis=-1).tolist()


def before_end(tokens: list[int], end: int) -> list[int]:
    return tokens[: tokens.index(end)] if end in tokens else tokens

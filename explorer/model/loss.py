"""What training makes small: the cross-entropy between the model's predictions and the right tokens.

The decoder reads the right answer and predicts every next token in one pass. This is teacher forcing:

    reads:    BEGIN  the  cat  sleeps
    answers:  the    cat  sleeps  END
"""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from explorer.model.cache import Memory
from explorer.model.ctc import ctc_loss
from explorer.model.modes import Mode
from explorer.model.transformer import Transformer


class Batch(NamedTuple):
    """The examples of one training step, filled up with PAD to a common length."""

    source: Tensor  # [batch, source]
    is_real: Tensor  # False on the source's padding
    ar_read: Tensor  # what the autoregressive (AR) decoder reads: BEGIN, then the target
    ar_answers: Tensor  # the target, then END
    # Not in the paper: for non-autoregressive (NAT) decoding, which fills in blanks.
    nat_read: Tensor  # the target with some or all of its tokens blanked
    nat_answers: Tensor  # the tokens that the blanks hide, and PAD elsewhere; for CTC, simply the target
    lengths: Tensor  # [batch], of the targets


class Losses(NamedTuple):
    ar: Tensor  # for predicting the next token: the paper's only loss
    nat: Tensor  # for filling in blanks
    length: Tensor  # for predicting the target's length


class Loss(nn.Module):
    def __init__(self, model: Transformer, label_smoothing: float = 0.0) -> None:
        super().__init__()
        self.model = model
        self.label_smoothing = label_smoothing  # section 5.4: this share of the answer is spread over all tokens

    def forward(self, batch: Batch, nat_mode: Mode | None = None) -> Losses:
        """Each loss is summed over its answers. Without `nat_mode`, only AR is trained."""
        memory = self.model.encode(batch.source, batch.is_real)  # once, for all three
        ar = self.next_token_loss(batch, memory)
        if nat_mode is None:
            return Losses(ar, nat=ar.new_zeros(()), length=ar.new_zeros(()))
        return Losses(ar, self.blank_loss(batch, memory, nat_mode), self.length_loss(batch, memory))

    def next_token_loss(self, batch: Batch, memory: Memory) -> Tensor:
        """The paper's loss: read the right answer, and be scored on every next token."""
        states = self.model.decode(batch.ar_read, memory, Mode.AR, batch.ar_read != self.model.pad)
        return self.token_loss(states, batch.ar_answers)

    def token_loss(self, states: Tensor, answers: Tensor) -> Tensor:
        """Without label smoothing, the sum of −log p(answer) over all positions whose answer is not PAD."""
        logits = self.model.embedding.logits(states.flatten(0, 1))  # [batch × position, vocabulary]
        return cross_entropy(
            logits,
            answers.flatten(),
            ignore_index=self.model.pad,
            label_smoothing=self.label_smoothing,
            reduction="sum",
        )

    # Not in the paper: the two losses of NAT.

    def blank_loss(self, batch: Batch, memory: Memory, mode: Mode) -> Tensor:
        states = self.model.decode(batch.nat_read, memory, mode, batch.nat_read != self.model.pad)
        if mode is Mode.CTC:
            return self.slot_loss(states, batch.nat_read.count_nonzero(dim=1), batch)
        return self.token_loss(states, batch.nat_answers)

    def slot_loss(self, states: Tensor, slots: Tensor, batch: Batch) -> Tensor:
        return ctc_loss(self.model.embedding.logits(states), slots, batch.nat_answers, batch.lengths)

    def length_loss(self, batch: Batch, memory: Memory) -> Tensor:
        return cross_entropy(self.model.length_predictor(memory), batch.lengths, reduction="sum")

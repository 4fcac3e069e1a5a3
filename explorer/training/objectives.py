"""What the decoder reads in training, what it should write, and the three losses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from explorer.data.batching import pad
from explorer.data.codec import Source
from explorer.data.tokenizers import BEGIN, BLANK, END, PAD
from explorer.decoding.engine import Experience
from explorer.model.cache import Memory
from explorer.model.transformer import Mode, Transformer
from explorer.training.cross_entropy import ProjectedCrossEntropy


class Batch(NamedTuple):
    """An answer of PAD is not scored."""

    source: Tensor
    present: Tensor
    ar_read: Tensor  # BEGIN and the target
    ar_answers: Tensor  # the target and END
    nat_read: Tensor  # the target, partly or wholly blanked
    nat_answers: Tensor  # what the blanks hide
    lengths: Tensor


def make_batch(
    pairs: Sequence[tuple[Source, list[int]]],
    mode: Mode,
    experience: Experience,
    max_length: int,
    rng: np.random.Generator,
    multiple: int = 1,
    longest_source: int | None = None,
) -> Batch:
    """Lengths are padded to a `multiple`, where few distinct shapes matter more than a little waste."""
    lengths = np.array([len(target) for _, target in pairs])
    slots = lengths
    if mode is Mode.CANVAS:
        usual = np.array([experience.slots(len(source)) for source, _ in pairs])
        slots = np.clip(usual + rng.integers(-3, 3, len(pairs)), lengths + 1, max_length)

    def rounded(size: int) -> int:
        return min(-(-size // multiple) * multiple, max_length)

    ar_size, nat_size = rounded(lengths.max() + 1), rounded(slots.max())
    size = max(ar_size, nat_size)
    targets = np.array([target + [END] * (size - len(target)) for _, target in pairs])
    places = np.arange(size)
    ar_answers = np.where(places <= lengths[:, None], targets, PAD)
    ar_read = np.where(places <= lengths[:, None], np.insert(targets[:, :-1], 0, BEGIN, axis=1), PAD)
    canvas = np.where(places < slots[:, None], targets, PAD)
    blank = choose_blanks(slots, size, mode, rng)
    arrays = [ar_read[:, :ar_size], ar_answers[:, :ar_size]]
    arrays += (np.where(blank, BLANK, canvas)[:, :nat_size], np.where(blank, canvas, PAD)[:, :nat_size])
    source, present = (x[:, :longest_source] for x in pad([source.values for source, _ in pairs], multiple))
    return Batch(source, present, *(torch.from_numpy(array).long().contiguous() for array in (*arrays, lengths)))


def choose_blanks(slots: np.ndarray, size: int, mode: Mode, rng: np.random.Generator) -> np.ndarray:
    """[row, slot]. One-pass decoding starts from all blanks; Mask-Predict then meets any number of them."""
    inside = np.arange(size) < slots[:, None]
    if mode is Mode.CANVAS:
        return inside
    counts = np.where(rng.random(len(slots)) < 0.3, slots, rng.integers(1, slots + 1))
    ranks = np.where(inside, rng.random(inside.shape), 2).argsort(axis=1).argsort(axis=1)
    return np.asarray(ranks < counts[:, None])


class Objective(nn.Module):
    """The AR, NAT and length losses of a batch, each summed over its answers."""

    def __init__(self, network: Transformer, smoothing: float) -> None:
        super().__init__()
        self.network, self.smoothing = network, smoothing

    def forward(self, batch: Batch, mode: Mode | None) -> Tensor:
        """A `mode` of None trains AR alone."""
        memory = self.network.encode(batch.source, batch.present)
        ar = self.token_loss(batch.ar_read, batch.ar_answers, Mode.AR, memory)
        if mode is None:
            return torch.stack([ar, ar * 0, ar * 0])
        nat = self.token_loss(batch.nat_read, batch.nat_answers, mode, memory)
        length = cross_entropy(self.network.length_predictor(memory), batch.lengths, reduction="sum")
        return torch.stack([ar, nat, length])

    def token_loss(self, read: Tensor, answers: Tensor, mode: Mode, memory: Memory) -> Tensor:
        states, answers = self.network.decode(read, mode, memory, read != PAD).flatten(0, 1), answers.flatten()
        table = self.network.embedding.table
        if states.is_cpu and len(table) > 500:  # on a GPU, picking rows would make the shapes depend on the data
            scored = answers.nonzero()[:, 0]
            states = self.network.embedding.scaled(states.index_select(0, scored))
            return ProjectedCrossEntropy.apply(states, table, answers[scored], self.smoothing)
        logits = self.network.embedding.logits(states)
        return cross_entropy(logits, answers, ignore_index=PAD, label_smoothing=self.smoothing, reduction="sum")


def counts(batch: Batch) -> Tensor:
    """How many answers each of the three losses sums over."""
    return torch.tensor(
        [batch.ar_answers.count_nonzero(), batch.nat_answers.count_nonzero(), len(batch.lengths)]
    ).float()

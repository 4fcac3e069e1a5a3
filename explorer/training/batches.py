"""What the decoder reads in training, and what it should write."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from explorer.data.batching import pad
from explorer.data.processor import Source
from explorer.data.tokenizers import BEGIN, BLANK, END, PAD
from explorer.inference.engine import TrainingRange
from explorer.model.loss import Batch
from explorer.model.modes import Mode


def make_batch(
    pairs: Sequence[tuple[Source, list[int]]],
    mode: Mode,
    training_range: TrainingRange,
    max_length: int,
    rng: np.random.Generator,
    multiple: int = 1,
    longest_source: int | None = None,
    specials: tuple[int, int, int] = (BEGIN, END, PAD),
) -> Batch:
    """Lengths are padded to a `multiple`, where few distinct shapes matter more than a little waste."""
    begin, end, padding = specials
    lengths = np.array([len(target) for _, target in pairs])
    slots = lengths
    if mode is Mode.CANVAS:
        usual = np.array([training_range.slots(len(source)) for source, _ in pairs])
        slots = np.clip(usual + rng.integers(-3, 3, len(pairs)), lengths + 1, max_length)
    if mode is Mode.CTC:
        slots = np.clip([training_range.stretched(len(source)) for source, _ in pairs], lengths, max_length)

    def rounded(size: int) -> int:
        return min(-(-size // multiple) * multiple, max_length)

    ar_size, nat_size = rounded(lengths.max() + 1), rounded(slots.max())
    size = max(ar_size, nat_size)
    targets = np.array([target + [end] * (size - len(target)) for _, target in pairs])
    places = np.arange(size)
    ar_answers = np.where(places <= lengths[:, None], targets, padding)
    ar_read = np.where(places <= lengths[:, None], np.insert(targets[:, :-1], 0, begin, axis=1), padding)
    canvas = np.where(places < (lengths if mode is Mode.CTC else slots)[:, None], targets, PAD)
    blank = choose_blanks(slots, size, mode, rng)
    arrays = [ar_read[:, :ar_size], ar_answers[:, :ar_size]]
    arrays += (np.where(blank, BLANK, canvas)[:, :nat_size], np.where(blank, canvas, PAD)[:, :nat_size])
    source, is_real = (x[:, :longest_source] for x in pad([source.values for source, _ in pairs], multiple))
    return Batch(source, is_real, *(torch.from_numpy(array).long().contiguous() for array in (*arrays, lengths)))


def choose_blanks(slots: np.ndarray, size: int, mode: Mode, rng: np.random.Generator) -> np.ndarray:
    """[row, slot]. One-pass decoding starts from all blanks; Mask-Predict then meets any number of them."""
    inside = np.arange(size) < slots[:, None]
    if mode is not Mode.EXACT:
        return inside
    counts = np.where(rng.random(len(slots)) < 0.3, slots, rng.integers(1, slots + 1))
    ranks = np.where(inside, rng.random(inside.shape), 2).argsort(axis=1).argsort(axis=1)
    return np.asarray(ranks < counts[:, None])


def counts(batch: Batch, padding: int = PAD) -> Tensor:
    """How many answers each of the three losses sums over."""
    answers = [(batch.ar_answers != padding).sum(), batch.nat_answers.count_nonzero(), len(batch.lengths)]
    return torch.tensor(answers).float()

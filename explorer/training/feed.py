"""The batch of each step, as a function of the seed and the step alone. That is what makes resuming exact."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.data.processor import Processor, Source
from explorer.inference.engine import TrainingRange
from explorer.model.loss import Batch
from explorer.model.modes import Mode
from explorer.options import Recipe
from explorer.tasks.base import Dataset
from explorer.training.batches import make_batch
from explorer.training.teaching import Teacher

Encoded = tuple[Source, list[int]]
AHEAD = 32  # steps whose texts a teacher is given at once, which is far quicker; it remembers its outputs
NAT_TURNS = (Mode.EXACT, Mode.EXACT, Mode.CANVAS)  # each step trains AR, and one of these
NAT_TURNS_WITH_CTC = (Mode.EXACT, Mode.CTC, Mode.CANVAS, Mode.EXACT, Mode.CTC)


class Prepared(NamedTuple):
    """All that one step needs."""

    batch: Batch
    mode: Mode
    dropout_seed: int
    source_lengths: list[int]
    tokens: int


def by_lengths(pair: Encoded) -> tuple[int, int]:
    """Sources go up in length and down by turns, so that a batch that spans two target lengths pads little too."""
    source, target = len(pair[0]), len(pair[1])
    return target, -source if target % 2 else source


def by_duration(pair: Encoded) -> tuple[int, int]:
    """Sound has far more positions than its text."""
    return len(pair[0].values), len(pair[1])


@dataclass
class Feed:
    dataset: Dataset
    processor: Processor
    recipe: Recipe
    teacher: Teacher | None = None
    few_shapes: bool = False  # pad more, so that CUDA graphs can be used again
    known: TrainingRange | None = None  # that of the model which the run starts from
    prompt: Sequence[int] = ()  # what that model writes before a text
    pool: tuple[int, list[list[Encoded]]] = field(default=(-1, []))

    def draw(self, start: int, count: int) -> list[Encoded]:
        examples = self.dataset.draw(self.recipe.seed, start, count)
        if self.teacher:
            targets = self.teacher.targets(examples, self.processor)
        else:
            targets = [self.processor.tokenizer.encode(example.target) for example in examples]
        return [
            (e.read_by(self.processor), [*self.prompt, *target]) for e, target in zip(examples, targets, strict=True)
        ]

    def pairs(self, step: int) -> list[Encoded]:
        size, batches = self.recipe.batch_size, self.dataset.pool(self.recipe.batch_size)
        number, place = divmod(step, batches)
        if self.pool[0] != number:
            if self.teacher and not self.processor.audio and batches == 1 and step % AHEAD == 0:
                steps = range(step, min(step + AHEAD, self.recipe.steps))
                self.teacher.write([e for at in steps for e in self.dataset.draw(self.recipe.seed, at * size, size)])
            pairs = self.draw(number * batches * size, batches * size)
            pairs.sort(key=by_duration if self.processor.audio else by_lengths)
            order = np.random.default_rng([self.recipe.seed, number, 1]).permutation(batches)
            self.pool = (number, [pairs[index * size : (index + 1) * size] for index in order])
        return self.pool[1][place]

    def prepare(self, step: int) -> Prepared:
        rng = np.random.default_rng([self.recipe.seed, step, 2])
        dropout_seed, pairs = int(rng.integers(2**62)), self.pairs(step)
        turns = NAT_TURNS_WITH_CTC if self.recipe.ctc else NAT_TURNS
        mode, audio, longest = turns[step % len(turns)], self.dataset.audio, self.processor.max_length
        multiple = (64 if audio else 8) if self.few_shapes else 1
        tokenizer, longest_source = self.processor.tokenizer, audio.shape.frames if audio else longest
        specials = tokenizer.begin, tokenizer.end, tokenizer.pad
        batch = make_batch(pairs, mode, self.usual, longest, rng, multiple, longest_source, specials)
        lengths = [len(source) for source, _ in pairs]
        return Prepared(batch, mode, dropout_seed, lengths, sum(lengths) + sum(len(target) + 1 for _, target in pairs))

    @cached_property
    def lengths(self) -> np.ndarray:
        """[source or target, example], of a sample."""
        pairs = self.draw(0, 200 if self.processor.audio else 1000)
        return np.array([(len(source), len(target)) for source, target in pairs]).T

    @cached_property
    def usual(self) -> TrainingRange:
        """How the target's length follows the source's."""
        sources, targets = self.lengths
        slope = float(targets.mean() / sources.mean())
        if known := self.known:  # the range only grows, so there is still room for what it could write before
            margin = max(known.margin, float(np.quantile(targets - max(slope, known.slope) * sources, 0.995)))
            return replace(known, slope=max(slope, known.slope), margin=margin, nat=self.recipe.nat)
        return TrainingRange(slope, float(np.quantile(targets - slope * sources, 0.995)), nat=self.recipe.nat)

"""The batch of each step, as a function of the seed and the step alone. That is what makes resuming exact."""

from dataclasses import dataclass, field

import numpy as np

from explorer.data.processor import Processor, Source
from explorer.inference.engine import TrainingRange
from explorer.options import Recipe
from explorer.tasks.base import Dataset

Encoded = tuple[Source, list[int]]


@dataclass
class Feed:
    dataset: Dataset
    processor: Processor
    recipe: Recipe
    pool: tuple[int, list[list[Encoded]]] = field(default=(-1, []))

    def draw(self, start: int, count: int) -> list[Encoded]:
        examples = self.dataset.draw(self.recipe.seed, start, count)
        return [(self.processor.read(e.source), self.processor.tokenizer.encode(e.target)) for e in examples]

    def pairs(self, step: int) -> list[Encoded]:
        size, batches = self.recipe.batch_size, self.dataset.pool(self.recipe.batch_size)
        number, place = divmod(step, batches)
        if self.pool[0] != number:
            pairs = self.draw(number * batches * size, batches * size)
            pairs.sort(key=lambda pair: (len(pair[1]), len(pair[0])))
            order = np.random.default_rng([self.recipe.seed, number, 1]).permutation(batches)
            self.pool = (number, [pairs[index * size : (index + 1) * size] for index in order])
        return self.pool[1][place]

    def measure(self) -> TrainingRange:
        """How the target's length follows the source's, from a sample."""
        pairs = self.draw(0, 200 if self.processor.audio else 1000)
        sources, targets = np.array([(len(source), len(target)) for source, target in pairs]).T
        slope = float(targets.mean() / sources.mean())
        return TrainingRange(slope, float(np.quantile(targets - slope * sources, 0.995)), nat=self.recipe.nat)

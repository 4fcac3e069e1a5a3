"""The batch of each step, as a function of the seed and the step alone. That is what makes resuming exact."""

from dataclasses import dataclass, field

import numpy as np

from explorer.data.processor import Processor, Source
from explorer.inference.engine import TrainingRange
from explorer.options import Recipe
from explorer.tasks.base import Dataset
from explorer.training.teaching import Teacher

Encoded = tuple[Source, list[int]]
AHEAD = 32  # steps whose texts a teacher is given at once, which is far quicker; it remembers its outputs


@dataclass
class Feed:
    dataset: Dataset
    processor: Processor
    recipe: Recipe
    teacher: Teacher | None = None
    pool: tuple[int, list[list[Encoded]]] = field(default=(-1, []))

    def draw(self, start: int, count: int) -> list[Encoded]:
        examples = self.dataset.draw(self.recipe.seed, start, count)
        if self.teacher:
            targets = self.teacher.targets(examples, self.processor)
        else:
            targets = [self.processor.tokenizer.encode(example.target) for example in examples]
        return [(self.processor.read(e.source), target) for e, target in zip(examples, targets, strict=True)]

    def pairs(self, step: int) -> list[Encoded]:
        size, batches = self.recipe.batch_size, self.dataset.pool(self.recipe.batch_size)
        number, place = divmod(step, batches)
        if self.pool[0] != number:
            if self.teacher and not self.processor.audio and batches == 1 and step % AHEAD == 0:
                steps = range(step, min(step + AHEAD, self.recipe.steps))
                self.teacher.write([e for at in steps for e in self.dataset.draw(self.recipe.seed, at * size, size)])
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

"""Tests one function against the product's own code, and works out what is wrong with it.

A wrong answer is compared with every combination of the mistakes that students typically make. The fewest mistakes
that give the very same numbers are the hints.
"""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import torch
from torch import Tensor

from explorer.messages import Message
from explorer.own_code.function import OwnFunction
from explorer.own_code.results import as_pair, as_tensor, refuse_nan

Case = tuple[Any, ...]  # the arguments of one call
Answer = tuple[Tensor, ...]
Mistakes = frozenset[str]


def randoms(seed: int, *shapes: Sequence[int]) -> list[Tensor]:
    generator = torch.Generator().manual_seed(seed)
    return [torch.randn(tuple(shape), generator=generator) for shape in shapes]


def close(found: Tensor, wanted: Tensor) -> Tensor:
    """Where a mistake gives NaN, its other spellings may give anything, so those places do not count."""
    return torch.isclose(found.double(), wanted.double(), rtol=2e-4, atol=2e-4) | ~wanted.isfinite()


def same(found: Answer, wanted: Answer) -> bool:
    return all(a.shape == b.shape and bool(close(a, b).all()) for a, b in zip(found, wanted, strict=True))


class Quiz(ABC):
    """A subclass gives the cases, the right answer, and an answer with any of its `mistakes`."""

    name: str  # the hint for a mistake is the sentence `hint.NAME.MISTAKE`
    mistakes: Sequence[Sequence[str]] = ()  # in groups whose members rule each other out
    results: tuple[str, ...] = ("result",)
    right: Callable[..., Any]  # (*case), by the product's own code
    mistaken: Callable[..., Any]  # (mistakes, *case)

    @abstractmethod
    def cases(self) -> list[Case]: ...

    def explain(self, case: Case, found: Answer, wanted: Answer) -> list[Message]:
        """What can be told from the wrong answer itself."""
        return []

    def answer(self, own: OwnFunction, case: Case) -> Answer:
        found = own(*copy.deepcopy(case))
        values = as_pair(own, found, *self.results) if len(self.results) == 2 else (found,)
        return tuple(self.read(own, value, what) for value, what in zip(values, self.results, strict=True))

    def read(self, own: OwnFunction, value: Any, what: str) -> Tensor:
        """Of any shape, since a wrong one may be a known mistake."""
        return as_tensor(own, value, getattr(value, "shape", ()), what).detach().cpu()

    def hint(self, mistake: str, **values: Any) -> Message:
        return Message(f"hint.{self.name}.{mistake}", values)

    def combinations(self) -> Iterator[list[str]]:
        chosen = ([mistake for mistake in each if mistake] for each in product(*(["", *g] for g in self.mistakes)))
        return filter(None, sorted(chosen, key=len))

    def diagnose(self, own: OwnFunction) -> list[Message]:
        """No hints if the function is right."""
        cases = self.cases()
        answers = [self.answer(own, case) for case in cases]
        rights = [as_answer(self.right(*case)) for case in cases]
        wrong = [each for each in zip(cases, answers, rights, strict=True) if not same(*each[1:])]
        if not wrong:
            return []
        for mistakes in self.combinations():
            made = (as_answer(self.mistaken(frozenset(mistakes), *case)) for case in cases)
            if all(map(same, answers, made)):
                return [*map(self.hint, mistakes), *self.explain(*wrong[0])]
        return self.explain(*wrong[0]) or [self.difference(own, *wrong[0])]

    def difference(self, own: OwnFunction, case: Case, found: Answer, wanted: Answer) -> Message:
        """Where no known mistake fits: a wrong shape, NaN, or the first number that is off."""
        results = zip(self.results, found, wanted, strict=True)
        what, mine, ours = next((what, mine, ours) for what, mine, ours in results if not same((mine,), (ours,)))
        refuse_nan(own, as_tensor(own, mine, ours.shape, what), what)
        place = tuple((~close(mine, ours)).nonzero()[0].tolist())
        names = inspect.signature(own.function).parameters
        shown = (f"tensor{list(x.shape)}" if isinstance(x, Tensor) else repr(x) for x in case)
        given = ", ".join(f"{name}={value}" for name, value in zip(names, shown, strict=False))
        values = {"given": given, "place": list(place), "found": float(mine[place]), "wanted": float(ours[place])}
        return Message("hint.differs" if place else "hint.other_number", values | {"what": Message(f"code.the_{what}")})


def as_answer(value: Tensor | tuple[Tensor, ...]) -> Answer:
    return value if isinstance(value, tuple) else (value,)

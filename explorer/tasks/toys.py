"""Generated tasks. One problem in ten, chosen by its hash, is held out and never drawn for training."""

import calendar
import datetime
import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Literal

from explorer.data.tokenizers import Symbols, Tokenizer
from explorer.messages import ExplorerError
from explorer.tasks.base import DataRequest, Dataset, Example, fingerprint

MONTHS = "January February March April May June July August September October November December".split()
ANIMALS = "cat dog fox owl hen frog".split()
PLACES = "garden kitchen barn river attic park".split()
MOVES = "went ran walked".split()
QA_WORDS = [*ANIMALS, *PLACES, *MOVES, *"the to in is where . ?".split()]

ARTICLES = {"el": "the", "un": "a"}
NOUNS = {"gato": "cat", "perro": "dog", "pato": "duck", "lobo": "wolf", "oso": "bear"}
COLOURS = {"negro": "black", "blanco": "white", "rojo": "red", "gris": "grey"}
PHRASE_WORDS = [word for words in (ARTICLES, NOUNS, COLOURS) for pair in words.items() for word in pair]


@dataclass
class Toy(Dataset):
    make: Callable[[Random], Example]
    symbols: Iterable[str] = string.digits
    unit: Literal["character", "word"] = "character"
    problem: Callable[[Example], str] = lambda example: str(example.source)  # what makes two examples the same

    from_files = False

    def __call__(self, request: DataRequest) -> Dataset:
        if request.data or request.test:
            raise ExplorerError("error.toy_data")
        return self

    def learn_tokenizer(self) -> Tokenizer:
        return Symbols(self.symbols, self.unit, closed=True)

    def generate(self, rng: Random, count: int, held_out: bool) -> list[Example]:
        examples: list[Example] = []
        while len(examples) < count:
            example = self.make(rng)
            if (fingerprint(self.problem(example)) % 10 == 0) == held_out:
                examples.append(example)
        return examples

    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        return self.generate(Random(f"{seed} {start}"), count, held_out=False)

    def held_out(self) -> list[Example]:
        return list(self.testing)

    @cached_property
    def testing(self) -> list[Example]:
        distinct = {str(example.source): example for example in self.generate(Random(0), 1300, held_out=True)}
        return list(distinct.values())[:1000]


def digits(rng: Random) -> str:
    return "".join(rng.choices(string.digits, k=rng.randint(4, 12)))


def copy(rng: Random) -> Example:
    source = digits(rng)
    return Example(source, source)


def reverse(rng: Random) -> Example:
    source = digits(rng)
    return Example(source, source[::-1])


def sort(rng: Random) -> Example:
    source = digits(rng)
    return Example(source, "".join(sorted(source)))


def two_answers(rng: Random) -> Example:
    example = sort(rng)
    first, second = rng.sample([example.target, example.target[::-1]], 2)
    return Example(example.source, first, also=(second,))


def add(rng: Random) -> Example:
    first, second = (rng.randrange(10**size) for size in rng.choices([1, 2, 3], weights=[1, 3, 8], k=2))
    return Example(f"{first}+{second}", str(first + second))


def dates(rng: Random) -> Example:
    year, month = rng.randint(1900, 2099), rng.randint(1, 12)
    day = rng.randint(1, calendar.monthrange(year, month)[1])
    name = rng.choice([MONTHS[month - 1], MONTHS[month - 1][:3]])
    ending = "th" if 4 <= day <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
    number = rng.choice([f"{day}", f"{day}", f"{day:02}", f"{day}{ending}", f"{day}{ending}"])
    forms = ["{d} {m} {y}", "{m} {d}, {y}", "{m} {d} {y}", "{d} {m}, {y}", "{d} of {m} {y}", "{y} {m} {d}"]
    source = rng.choice(forms).format(d=number, m=name, y=year)
    return Example(source, datetime.date(year, month, day).isoformat())


def qa(rng: Random) -> Example:
    """An animal may move twice, so the order of the sentences matters."""
    cast = rng.sample(ANIMALS, rng.randint(2, 3))
    if rng.random() < 0.25:
        cast[-1] = rng.choice(cast[:-1])
    moves = list(zip(cast, rng.sample(PLACES, len(cast)), strict=True))
    story = " ".join(f"The {animal} {rng.choice(MOVES)} to the {place}." for animal, place in moves)
    animal, place = rng.choice(list(dict(moves).items()))
    return Example(f"{story} Where is the {animal}?", f"in the {place}")


def phrase(rng: Random) -> Example:
    """Spanish has the colour after the noun, and English before it."""
    article, noun, colour = (rng.choice(list(words.items())) for words in (ARTICLES, NOUNS, COLOURS))
    colours = [colour] * (rng.random() < 0.8)
    source, target = [article, noun, *colours], [article, *colours, noun]
    return Example(" ".join(spanish for spanish, _ in source), " ".join(english for _, english in target))


TOYS = {
    "copy": Toy(copy),
    "reverse": Toy(reverse),
    "sort": Toy(sort),
    "add": Toy(add, string.digits + "+", problem=lambda example: str(sorted(str(example.source).split("+")))),
    "dates": Toy(dates, sorted({*"".join(MONTHS).lower(), *"0123456789 ,-stndrhof"}), problem=lambda e: e.target),
    "qa": Toy(qa, QA_WORDS, "word"),
    "two-answers": Toy(two_answers),
    "blackboard": Toy(phrase, PHRASE_WORDS, "word"),
}

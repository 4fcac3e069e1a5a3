"""A fixed list of examples, read in a new order each epoch: the user's pairs, and the base of translation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar

import numpy as np

from explorer.data.codec import Codec
from explorer.data.pairs import Pair, Pairs, Skipped, read_pairs
from explorer.data.tokenizers import Subwords, Symbols, Tokenizer
from explorer.messages import ExplorerError, Message
from explorer.options import DataOptions
from explorer.tasks.base import Dataset, Example, Request, fingerprint

T = TypeVar("T")
FEWEST = 5


@lru_cache(maxsize=2)
def epoch_order(seed: int, epoch: int, size: int) -> list[int]:
    return list(np.random.default_rng([seed, epoch]).permutation(size).tolist())


def stream(items: Sequence[T], seed: int, start: int, count: int) -> list[T]:
    places = (divmod(place, len(items)) for place in range(start, start + count))
    return [items[epoch_order(seed, epoch, len(items))[index]] for epoch, index in places]


def hold_out(keys: Sequence[str]) -> set[str]:
    """A tenth of the distinct keys, 1,000 at most. The order of the rows does not change which."""
    distinct = sorted(set(keys), key=fingerprint)
    if len(distinct) < FEWEST:
        raise ExplorerError("error.few_examples", count=len(distinct), fewest=FEWEST)
    return set(distinct[: min(max(len(distinct) // 10, 1), 1000)])


def learn_tokenizer(texts: Sequence[str], options: DataOptions) -> Tokenizer:
    """Left to choose: characters for words and short phrases, SentencePiece for sentences."""
    size = sum(map(len, texts))
    short = size < 16 * len(texts) and max(map(len, texts)) < 100
    if options.tokenizer == "characters" or (options.tokenizer == "auto" and short):
        return Symbols(sorted(set().union(*texts)))
    sample = texts if size < 20_000_000 else [*texts[:: size // 20_000_000 + 1], *set().union(*texts)]
    return Subwords.learn(sample, min(options.vocabulary, max(size // 100, 200)))


def examples_of(pairs: Sequence[Pair], group: str = "") -> list[Example]:
    return [Example(pair.source, pair.target, group=group) for pair in pairs]


@dataclass
class Corpus(Dataset):
    training: list[Pair]
    testing: list[Example]
    options: DataOptions
    skipped: list[Skipped] = field(default_factory=list)
    split: str = "card.split_pairs"
    files: Sequence[Pairs] = ()

    def pool(self, batch_size: int) -> int:
        return min(max(len(self.training) // (8 * batch_size), 1), 100)

    def learn_tokenizer(self) -> Tokenizer:
        return learn_tokenizer([text for pair in self.training for text in pair[:2]], self.options)

    def keep_fitting(self, codec: Codec) -> None:
        limit, had_training = codec.max_length - 1, bool(self.training)

        def fits(*texts: str) -> bool:
            return all(len(text) < limit or len(codec.tokenizer.encode(text)) <= limit for text in texts)

        too_long = {pair for pair in self.training if not fits(pair.source, pair.target)}
        self.training = [pair for pair in self.training if pair not in too_long]
        unfit = {example for example in self.testing if not fits(str(example.source), example.target)}
        self.testing = [example for example in self.testing if example not in unfit]
        too_long |= {Pair(str(example.source), example.target, example.line) for example in unfit}
        reason = Message("skip.too_long", {"limit": limit})
        self.skipped = [*self.skipped, *(Skipped(pair.line, reason, pair.source[:200]) for pair in too_long)]
        self.skipped.sort(key=lambda row: row.line)
        if not self.testing or (had_training and not self.training):
            raise ExplorerError("error.all_too_long", limit=limit)

    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        return examples_of(stream(self.training, seed, start, count))

    def held_out(self) -> list[Example]:
        return sorted(self.testing, key=lambda example: fingerprint(f"{example.source} {example.target}"))


def load_pairs(request: Request) -> Corpus:
    """Held out by source text: no source is on both sides, however many targets it has."""
    if not request.paths:
        raise ExplorerError("error.needs_pairs")
    files = [read_pairs(path, request.options) for path in request.paths]
    pairs = [pair for file in files for pair in file.pairs]
    keys = [pair.source.casefold() for pair in pairs]
    held = set(keys) if request.all_for_testing else hold_out(keys)
    answers: dict[str, list[Pair]] = {}
    for pair in pairs:
        if pair.source.casefold() in held:
            answers.setdefault(pair.source, []).append(pair)
    testing = [
        Example(first.source, first.target, tuple(pair.target for pair in others), line=first.line)
        for first, *others in answers.values()
    ]
    training = [pair for pair in pairs if pair.source not in answers]
    skipped = [row for file in files for row in file.skipped]
    return Corpus(
        training, testing, request.options, skipped, "card.split_pairs" if training else "card.split_all", files
    )

"""A fixed list of examples, read in a new order each epoch: the user's pairs, and the base of translation."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import nlargest
from random import Random
from typing import TypeVar

import numpy as np

from explorer.data.collector import no_garbage_collection
from explorer.data.corpora import columns_of, read_corpus
from explorer.data.names import part_named
from explorer.data.pairs import Pair, Reading, Skipped
from explorer.data.processor import Processor
from explorer.data.tokenizers import Subwords, Symbols, Tokenizer
from explorer.messages import ExplorerError, Message
from explorer.options import DataOptions
from explorer.tasks.base import DataRequest, Dataset, Example, fingerprint
from explorer.tasks.seen import Seen, text_key
from explorer.tasks.split import divide

T = TypeVar("T")
SAMPLE_CHARACTERS = 20_000_000  # SentencePiece learns from no more


@lru_cache(maxsize=2)
def epoch_order(seed: int, epoch: int, size: int) -> list[int]:
    return list(np.random.default_rng([seed, epoch]).permutation(size).tolist())


def stream(items: Sequence[T], seed: int, start: int, count: int) -> list[T]:
    places = (divmod(place, len(items)) for place in range(start, start + count))
    return [items[epoch_order(seed, epoch, len(items))[index]] for epoch, index in places]


def learn_tokenizer(texts: Sequence[str], options: DataOptions) -> Tokenizer:
    """Left to choose: characters for words and short phrases, SentencePiece for sentences."""
    size = sum(map(len, texts))
    short = size < 16 * len(texts) and max(map(len, texts)) < 100
    verbatim = any("\n" in text or "\t" in text or "  " in text for text in texts)
    if options.tokenizer == "characters" or (options.tokenizer == "auto" and short):
        return Symbols(sorted(set().union(*texts)), verbatim=verbatim)
    if size > SAMPLE_CHARACTERS:  # at random, since any regular stride could meet only sources, or one language
        texts = [*Random(0).sample(texts, len(texts) * SAMPLE_CHARACTERS // size), *sorted(set().union(*texts))]
    return Subwords.learn(texts, min(options.vocabulary, max(size // 100, 200)), verbatim)


def fits(processor: Processor, *texts: str) -> bool:
    limit = processor.most_tokens
    return all(len(text) < limit or len(processor.tokenizer.encode(text)) <= limit for text in texts)


@dataclass
class Corpus(Dataset):
    training: list[Pair]
    testing: list[Example]
    options: DataOptions
    skipped: list[Skipped] = field(default_factory=list)
    split: str = "card.split_pairs"
    readings: Sequence[Reading] = ()

    @property
    def rows(self) -> int:
        return len(self.training)

    def texts(self) -> list[str]:
        """To learn a vocabulary from."""
        return [text for pair in self.training for text in pair[:2]]

    def learn_tokenizer(self) -> Tokenizer:
        return learn_tokenizer(self.texts(), self.options)

    def keep_fitting(self, processor: Processor) -> None:
        limit, had_training = processor.most_tokens, bool(self.training)
        too_long = {pair for pair in self.training if not fits(processor, pair.source, pair.target)}
        self.training = [pair for pair in self.training if pair not in too_long]
        unfit = {example for example in self.testing if not fits(processor, str(example.source), example.target)}
        self.testing = [example for example in self.testing if example not in unfit]
        too_long |= {Pair(str(example.source), example.target, example.line, example.file) for example in unfit}
        reason = Message("skip.too_long", {"limit": limit})
        self.skipped = [*self.skipped, *(Skipped(pair.line, reason, pair.source[:200], pair.file) for pair in too_long)]
        self.skipped.sort(key=lambda row: (row.file, row.line))
        if not self.testing or (had_training and not self.training):
            raise ExplorerError("error.all_too_long", limit=limit)

    def longest(self) -> list[Example]:
        found = nlargest(5, self.training, lambda it: len(it.source)) + nlargest(
            5, self.training, lambda it: len(it.target)
        )
        return [Example(pair.source, pair.target) for pair in found]

    def seen(self) -> Seen:
        return Seen.of(map(text_key, {pair.source for pair in self.training}))

    def leave_out(self, seen: Container[str]) -> None:
        sample = self.testing[:200]
        reversed_rows = sum(example.target in seen and str(example.source) not in seen for example in sample)
        if not self.training and len(sample) >= 10 and reversed_rows > 0.8 * len(sample):
            raise ExplorerError("error.other_way_round")
        self.testing = self.only_unseen(self.testing, lambda example: example.source in seen)

    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        pairs = stream(self.training, seed, start, count)
        return [Example(pair.source, pair.target, line=pair.line, file=pair.file) for pair in pairs]

    def held_out(self) -> list[Example]:
        return sorted(self.testing, key=lambda example: fingerprint(f"{example.source} {example.target}"))


@no_garbage_collection()
def load_pairs(request: DataRequest) -> Corpus:
    """Held out by source text: no source is on both sides, however many targets it has."""
    if not request.data:
        raise ExplorerError("error.needs_pairs")
    files = read_corpus(request.data, request.options, request.columns)
    test_files = read_corpus(request.test, request.options, columns_of([files[0].reading]))
    rows = [(part, pair) for file in files for part in [part_named(file.reading.name)] for pair in file.pairs]
    given_test = [pair for file in test_files for pair in file.pairs]
    training, held, split = divide(rows, given_test, lambda pair: pair.source.casefold(), request, "card.split_pairs")
    answers: dict[str, list[Pair]] = {}
    for pair in held:
        answers.setdefault(pair.source, []).append(pair)
    testing = [
        Example(first.source, first.target, tuple(pair.target for pair in others), line=first.line, file=first.file)
        for first, *others in answers.values()
    ]
    skipped = [row for file in (*files, *test_files) for row in file.skipped]
    return Corpus(training, testing, request.options, skipped, split, [file.reading for file in (*files, *test_files)])

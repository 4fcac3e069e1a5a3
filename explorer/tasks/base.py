"""What training and evaluation need from a task."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.data.audio import AudioConfig, Samples
from explorer.data.codec import Codec, Source
from explorer.data.download import OnDownload
from explorer.data.pairs import Pairs, Skipped
from explorer.data.tokenizers import Tokenizer
from explorer.options import DataOptions


@dataclass(frozen=True, eq=False)
class Example:
    source: str | Samples | Source
    target: str
    also: tuple[str, ...] = ()  # other right answers
    group: str = ""  # scores are given for each group: a language, a set of speakers
    line: int = 0  # in the user's file


@dataclass(frozen=True)
class Request:
    """Which data to load."""

    paths: Sequence[Path] = ()
    options: DataOptions = field(default_factory=DataOptions)
    on_download: OnDownload = lambda name, done, total: None
    all_for_testing: bool = False  # unless the data itself says which part is


class Dataset(ABC):
    audio: AudioConfig | None = None
    skipped: Sequence[Skipped] = ()
    files: Sequence[Pairs] = ()  # the user's tables of pairs, as they were read
    split = "card.split_generated"  # the key of a sentence that says what is held out

    @abstractmethod
    def learn_tokenizer(self) -> Tokenizer: ...

    @abstractmethod
    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        """A stretch of the endless stream of training examples. The same arguments give the same examples."""

    @abstractmethod
    def held_out(self) -> list[Example]:
        """Examples that `draw` never gives, shuffled, so that any first few are a fair sample."""

    def pool(self, batch_size: int) -> int:
        """So many batches are drawn together and sorted by length, which saves padding."""
        return 1

    def keep_fitting(self, codec: Codec) -> None:  # noqa: B027 - only users' data can be too long
        """Move the examples that are too long for the model to `skipped`."""

    def digest(self) -> str:
        """Recognises this data again. One row more or less changes the whole order of the draw."""
        sample = [*self.held_out(), *self.draw(0, 0, 64)]
        return f"{fingerprint(str([(e.source if isinstance(e.source, str) else '', e.target) for e in sample])):064x}"[
            :16
        ]

    def marks(self) -> list[str]:
        """Hashes of a few held-out examples. They recognise the same data when it is reordered, or has grown."""
        keys = (e.source if isinstance(e.source, str) else f"{e.target} {len(e.source)}" for e in self.held_out())
        return sorted({f"{fingerprint(key.casefold()):064x}"[:12] for key in keys})

    def examples(self) -> list[str]:
        """Inputs to offer in the page, where the task has none of its own."""
        return [example.source for example in self.held_out()[:3] if isinstance(example.source, str)]


@dataclass(frozen=True)
class Task:
    name: str
    load: Callable[[Request], Dataset]
    settings: Mapping[str, Any]  # where its default run differs from the general defaults
    examples: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ("exact",)
    listens: bool = False
    generated: bool = False
    with_muon: Mapping[str, Any] = field(default_factory=dict)  # a shorter run, which would not do for Adam


def fingerprint(text: str) -> int:
    """The same on every machine and in every run, unlike `hash`."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest(), "big")

"""What training and evaluation need from a task."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from explorer.data.audio import AudioConfig, Samples
from explorer.data.corpora import Data
from explorer.data.download import OnDownload
from explorer.data.pairs import Reading, Skipped
from explorer.data.processor import Processor, Source
from explorer.data.tokenizers import Tokenizer
from explorer.messages import ExplorerError
from explorer.options import DataOptions
from explorer.tasks.seen import Seen

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Example:
    source: str | Samples | Source
    target: str
    also: tuple[str, ...] = ()  # other right answers
    group: str = ""  # scores are given for each group: a language, a set of speakers
    line: int = 0  # in the user's file
    file: str = ""
    language: str = ""  # that of the target, for a model that has to be told

    def read_by(self, processor: Processor) -> Source:
        told = self.language in processor.tokenizer.prompts().get("language", ())
        return (processor.prompted(language=self.language) if told else processor).read(self.source)


@dataclass(frozen=True)
class DataRequest:
    """Which data to load."""

    data: Sequence[Data] = ()
    options: DataOptions = field(default_factory=DataOptions)
    on_download: OnDownload = lambda name, done, total: None
    all_for_testing: bool = False  # unless the data itself says which part is
    test: Sequence[Data] = ()  # held out, in place of a part of `data`
    columns: tuple[str, ...] = ()  # the names of the source and the target that a model was trained on


class Dataset(ABC):
    audio: AudioConfig | None = None
    skipped: Sequence[Skipped] = ()
    readings: Sequence[Reading] = ()  # how the user's tables were read
    from_files = True  # not generated, so a model may have met the same rows elsewhere
    trained_on = 0  # so many test rows were left out, because the model was trained on them
    split = "card.split_generated"  # the key of a sentence that says what is held out

    @abstractmethod
    def learn_tokenizer(self) -> Tokenizer: ...

    @abstractmethod
    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        """A stretch of the endless stream of training examples. The same arguments give the same examples."""

    @abstractmethod
    def held_out(self) -> list[Example]:
        """Examples that `draw` never gives, shuffled, so that any first few are a fair sample."""

    @property
    def rows(self) -> int:
        """To train on; 0 where examples are made up as they are needed."""
        return 0

    def pool(self, batch_size: int) -> int:
        """So many batches are drawn together and sorted by length, which saves padding."""
        return min(max(self.rows // (8 * batch_size), 1), 8 if self.audio else 100)

    def keep_fitting(self, processor: Processor) -> None:  # noqa: B027 - only users' data can be too long
        """Move the examples that are too long for the model to `skipped`."""

    def longest(self) -> list[Example]:
        """The training examples that take most memory, where a sample could miss them."""
        return []

    def seen(self) -> Seen:
        """The rows of the user's data that `draw` gives."""
        return Seen.of([])

    def leave_out(self, seen: Container[Any]) -> None:  # noqa: B027 - generated examples are held out by design
        """Drop the held-out rows whose source is among those `seen`."""

    def only_unseen(self, rows: list[T], was_seen: Callable[[T], bool]) -> list[T]:
        unseen = [row for row in rows if not was_seen(row)]
        self.trained_on += len(rows) - len(unseen)
        if not unseen:
            raise ExplorerError("error.all_trained_on", count=len(rows))
        return unseen

    def digest(self) -> str:
        """Recognises this data again. One row more or less changes the whole order of the draw."""
        sample = [*self.held_out(), *self.draw(0, 0, 64)]
        return f"{fingerprint(str([(e.source if isinstance(e.source, str) else '', e.target) for e in sample])):064x}"[
            :16
        ]

    def examples(self) -> list[str]:
        """Inputs to offer in the page, where the task has none of its own."""
        return [example.source for example in self.held_out()[:3] if isinstance(example.source, str)]


@dataclass(frozen=True)
class Task:
    name: str
    load: Callable[[DataRequest], Dataset]
    settings: Mapping[str, Any]  # where its default run differs from the general defaults
    examples: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ("exact",)
    listens: bool = False
    generated: bool = False
    with_muon: Mapping[str, Any] = field(default_factory=dict)  # a shorter run, which would not do for Adam
    pace: int = 0  # if set, such a run takes so many steps times the sixth root of the number of training rows


def fingerprint(text: str) -> int:
    """The same on every machine and in every run, unlike `hash`."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest(), "big")

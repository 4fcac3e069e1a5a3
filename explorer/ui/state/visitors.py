"""What visitors have uploaded. It is kept while the app runs; training puts a data set into the store."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from explorer.messages import ExplorerError
from explorer.ui.store.records import link_or_copy
from explorer.ui.store.scratch import Scratch
from explorer.ui.store.shelves import new_id

T = TypeVar("T")
MOST_VISITORS = 500
MOST_CLIPS, MOST_DATA_SETS = 6, 6


@dataclass(frozen=True)
class Upload:
    """One file, which is removed when nothing refers to it any more."""

    scratch: Scratch
    path: Path
    size: int

    @classmethod
    def of(cls, file: Path) -> "Upload":
        scratch = Scratch()
        return cls(scratch, link_or_copy(file, scratch.path), file.stat().st_size)

    @classmethod
    def holding(cls, name: str, content: bytes) -> "Upload":
        scratch = Scratch()
        return cls(scratch, scratch.path / name, (scratch.path / name).write_bytes(content))


@dataclass(frozen=True)
class DataSet:
    data: tuple[Upload, ...] = ()
    test: tuple[Upload, ...] = ()


@dataclass
class Visitor:
    """Clips and data sets are kept apart, so that neither can push the other out. The last used stay longest."""

    clips: OrderedDict[str, Upload] = field(default_factory=OrderedDict)
    data_sets: OrderedDict[str, DataSet] = field(default_factory=OrderedDict)

    def add_clip(self, clip: Upload) -> str:
        return add_to(self.clips, clip, MOST_CLIPS)

    def add_data_set(self, data_set: DataSet, in_use: Iterable[str | None] = ()) -> str:
        for name in self.data_sets.keys() & set(in_use):
            self.data_sets.move_to_end(name)
        return add_to(self.data_sets, data_set, MOST_DATA_SETS)

    def clip(self, name: str) -> Path:
        return used(self.clips, name).path

    def data_set(self, name: str | None) -> DataSet:
        return used(self.data_sets, name) if name else DataSet()

    def size(self) -> int:
        files = {file for found in list(self.data_sets.values()) for file in (*found.data, *found.test)}
        return sum(file.size for file in (*files, *list(self.clips.values())))


def add_to(kept: OrderedDict[str, T], item: T, most: int) -> str:
    kept[name := new_id()] = item
    if len(kept) > most:
        kept.popitem(last=False)
    return name


def used(kept: OrderedDict[str, T], name: str) -> T:
    try:
        kept.move_to_end(name)
        return kept[name]
    except KeyError:
        raise ExplorerError("error.upload_gone") from None


class Visitors:
    """Found by a secret that their browser made up. The uploads of those away the longest make room for others."""

    def __init__(self, megabytes: int) -> None:
        self.known: OrderedDict[str, Visitor] = OrderedDict()
        self.room, self.lock = megabytes << 20, threading.Lock()

    def find(self, secret: str) -> Visitor:
        with self.lock:
            if secret in self.known:
                self.known.move_to_end(secret)
            return self.known.get(secret) or Visitor()

    def keep(self, secret: str) -> Visitor:
        """For a visitor who is about to upload something. Someone who only looks takes no room here."""
        with self.lock:
            visitor = self.known.setdefault(secret, Visitor())
            self.known.move_to_end(secret)
            taken = sum(other.size() for other in self.known.values())
            while len(self.known) > MOST_VISITORS or (taken > self.room and len(self.known) > 1):
                taken -= self.known.popitem(last=False)[1].size()
            return visitor

"""What each visitor owns: models, runs and uploads. Someone who only looks takes no room here."""

import secrets
import shutil
import tempfile
import threading
import weakref
from collections import OrderedDict
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.messages import ExplorerError, Message

if TYPE_CHECKING:
    from explorer.ui.jobs import Job

MOST_VISITORS = 500
MOST_UPLOADS = 6


class Scratch:
    """A folder that is removed when nothing refers to it any more, or when the app ends."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="seq2seq-explorer-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

    def size(self) -> int:
        try:
            return sum(file.stat().st_size for file in self.path.rglob("*"))
        except FileNotFoundError:  # a worker is just saving
            return 0


def new_id() -> str:
    return f"own-{secrets.token_hex(12)}"


@dataclass(eq=False)
class Owned:
    """A model, a run that will give one, or an uploaded file."""

    title: str | Message
    scratch: Scratch
    path: Path | None = None  # None until a run has given its model
    job: "Job | None" = None
    id: str = field(default_factory=new_id)
    number: int = 0
    experiment: str = ""
    size: int = 0  # on disk, once it no longer changes


@dataclass
class Visitor:
    models: dict[str, Owned] = field(default_factory=dict)
    uploads: dict[str, Owned] = field(default_factory=dict)
    made: int = 0

    def add_model(self, model: Owned) -> Owned:
        self.made += 1
        model.number = self.made
        self.models[model.id] = model
        return model

    def add_upload(self, upload: Owned) -> Owned:
        self.uploads[upload.id] = upload
        if len(self.uploads) > MOST_UPLOADS:
            del self.uploads[next(iter(self.uploads))]
        return upload

    def model(self, name: str | None) -> Owned:
        if name not in self.models:
            raise ExplorerError("error.model_gone")
        return self.models[name]

    def upload(self, name: str) -> Path:
        """The most recently used are kept longest."""
        if (upload := self.uploads.pop(name, None)) is None or upload.path is None:
            raise ExplorerError("error.upload_gone")
        self.uploads[name] = upload
        return upload.path

    def size(self) -> int:
        for thing in (things := [*self.models.values(), *self.uploads.values()]):
            thing.size = thing.size or (thing.scratch.size() if thing.path else 0)
        return sum(thing.size for thing in things)


class Visitors:
    """Found by a secret that their browser made up. Those away the longest make room for others."""

    def __init__(self, disk_megabytes: int) -> None:
        self.known: OrderedDict[str, Visitor] = OrderedDict()
        self.room, self.lock = disk_megabytes << 20, threading.Lock()

    def find(self, secret: str) -> Visitor:
        with self.lock:
            if secret in self.known:
                self.known.move_to_end(secret)
            return self.known.get(secret) or Visitor()

    def keep(self, secret: str) -> Visitor:
        """For a visitor who is about to own something."""
        with self.lock:
            visitor = self.known.setdefault(secret, Visitor())
            self.known.move_to_end(secret)
            used = sum(other.size() for other in self.known.values())
            while len(self.known) > MOST_VISITORS or (used > self.room and len(self.known) > 1):
                used -= self.known.popitem(last=False)[1].size()
            return visitor

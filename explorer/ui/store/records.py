"""One of a user's models in the store: a folder with its record, its checkpoint and the data it was trained on."""

import json
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from explorer.messages import Message
from explorer.storage.destination import write_files
from explorer.storage.folder import CONFIG, FILES, RESUME
from explorer.training.earlier import stored_settings
from explorer.training.plan import Plan, make_plan

Report = dict[str, Any]  # what the worker has told of a run; see `queue/worker.py`
RECORD, MODEL, DATA, TEST, CLIPS = "record.json", "model", "data", "test", "clips"


@dataclass(frozen=True)
class Record:
    number: int
    title: Message
    created: float  # seconds since 1970
    name: str = ""  # the user's own, in place of the title
    experiment: str = ""
    task: str = ""  # empty for a model that was loaded, not trained here
    settings: dict[str, Any] = field(default_factory=dict)
    report: Report = field(default_factory=dict)  # has a `status` once the run has ended
    app: str = ""  # the scratch folder of the app that last ran it
    parts: list[str] = field(default_factory=list)  # the names of those that are the user's own functions
    teacher: str = ""  # the bundled name or the id of the model that it learns from
    init: str = ""  # and of the one that it starts from


@lru_cache(maxsize=512)
def read_record(path: Path, version: tuple[int, int]) -> Record:
    """A record that is damaged does not hide its model."""
    try:
        fields = json.loads(path.read_bytes())
        return Record(**fields | {"title": Message.from_json(fields["title"])})
    except (OSError, ValueError, TypeError, KeyError):
        return Record(0, Message("models.untitled"), version[0] / 1e9)


def link_or_copy(file: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        os.link(file, folder / file.name)
    except OSError:
        shutil.copyfile(file, folder / file.name)
    return folder / file.name


@dataclass(frozen=True)
class Stored:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def record(self) -> Record:
        path = self.folder / RECORD
        found = path.stat() if path.exists() else None
        return read_record(path, (found.st_mtime_ns, found.st_ino) if found else (0, 0))

    @property
    def model(self) -> Path | None:
        return self.folder / MODEL if (self.folder / MODEL / CONFIG).exists() else None

    @property
    def can_go_on(self) -> bool:
        return bool(self.record.task) and (self.model is None or (self.folder / MODEL / RESUME).exists())

    def files(self, part: str) -> list[Path]:
        """`DATA` or `TEST`, in the order in which they were given."""
        folders = sorted((self.folder / part).glob("[0-9]*"))
        # Each holds one file. A hidden file beside it is the system's, such as .DS_Store.
        return [file for folder in folders for file in sorted(folder.iterdir(), key=lambda f: f.name[0] == ".")[:1]]

    def clip(self, number: int) -> Path:
        """One of a few held-out recordings, to try the model on. They are no part of the checkpoint."""
        return self.folder / CLIPS / f"{number}.wav"

    def plan(self) -> Plan:
        settings = stored_settings(self.record.settings)
        return make_plan(self.record.task, self.files(DATA), test=self.files(TEST), **settings)

    def write(self, record: Record) -> None:
        partial = self.folder / f".{RECORD}.partial"
        with partial.open("w", encoding="utf-8") as file:
            json.dump(vars(record) | {"title": record.title.to_json()}, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.folder / RECORD)

    def update(self, **changes: Any) -> None:
        self.write(replace(self.record, **changes))

    def keep_files(self, part: str, files: Sequence[Path]) -> None:
        for number, file in enumerate(files):
            link_or_copy(file, self.folder / part / f"{number:03}")

    def keep_model(self, folder: Path, names: Iterable[str] = FILES) -> None:
        files = {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
        write_files(files, self.folder / MODEL, same_run=True)

"""The model store. The disk is the only truth, so that several apps, and one app after another, can use it."""

import hashlib
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from explorer.messages import ExplorerError
from explorer.storage.home import home_folder
from explorer.ui.store.records import Record, Stored
from explorer.ui.store.scratch import app_folder, size_of

VERSION = 1
ID = re.compile(r"own-[0-9a-f]{24}")
DAY = 24 * 3600
SPARE_BYTES = 100 << 20  # to be left free on the disk


def new_id() -> str:
    return f"own-{secrets.token_hex(12)}"


@dataclass(frozen=True)
class Shelf:
    """One user's models."""

    folder: Path

    def all(self) -> list[Stored]:
        found = [Stored(path) for path in self.folder.glob("own-*") if ID.fullmatch(path.name)]
        return sorted(found, key=lambda stored: stored.record.created)

    def find(self, name: object) -> Stored | None:
        known = isinstance(name, str) and ID.fullmatch(name) and (self.folder / name).is_dir()
        return Stored(self.folder / str(name)) if known else None

    @contextmanager
    def adding(self, record: Record) -> Iterator[Stored]:
        """Gives a hidden folder to fill, which then takes its place on the shelf whole."""
        name = new_id()
        hidden = self.folder / ".new" / name
        number = 1 + max((stored.record.number for stored in self.all()), default=0)
        try:
            hidden.mkdir(parents=True)
            Stored(hidden).write(replace(record, number=number, created=time.time()))
            yield Stored(hidden)
            hidden.rename(self.folder / name)
        except OSError as error:
            raise ExplorerError("error.store_failed", cause=error.strerror) from None
        finally:
            shutil.rmtree(hidden, ignore_errors=True)

    def remove(self, stored: Stored) -> None:
        shutil.rmtree(stored.folder, ignore_errors=True)


def disk_lasts(folder: Path) -> bool:
    """A Space, and a hosted notebook, start from a fresh disk. Only storage that is mounted there lasts."""
    if not any(map(os.environ.get, ("SPACE_ID", "COLAB_RELEASE_TAG", "KAGGLE_KERNEL_RUN_TYPE"))):
        return True
    return any(folder.is_relative_to(mount) and os.path.ismount(mount) for mount in ("/data", "/content/drive"))


class Store:
    """A private app has one shelf, whichever browser asks. A shared app has one for each visitor, kept for `days`."""

    def __init__(self, days: int | None, megabytes: int) -> None:
        self.home, self.days, self.megabytes, self.swept = home_folder(), days, megabytes, 0.0
        self.lasts = disk_lasts(self.home)
        try:
            self.check_version()
        except OSError:  # the app is still of use, and the page says that models do not last
            self.home, self.lasts = app_folder() / "home", False
            self.check_version()
        self.folder = self.home / ("visitors" if days else "models")
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self.sweep()

    def check_version(self) -> None:
        path = self.home / "store.json"
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            if (found := json.loads(path.read_bytes())["version"]) > VERSION:
                raise ExplorerError("error.newer_format", name=str(self.home), found=found, known=VERSION)
        self.home.mkdir(parents=True, exist_ok=True)
        if not (path.exists() and os.access(self.home, os.W_OK)):
            path.write_text(json.dumps({"version": VERSION}))

    def shelf(self, secret: str) -> Shelf:
        """The folder's name does not give the secret away. Its time of change is that of the visitor's last request."""
        if not self.days:
            return Shelf(self.folder)
        if time.time() > self.swept + 600:
            self.sweep()
        folder = self.folder / hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:32]
        with suppress(OSError):
            os.utime(folder)
        return Shelf(folder)

    def sweep(self) -> None:
        """Removes what visitors have left for longer than it is kept, and what a kill left half made."""
        self.swept = time.time()
        old = [(folder, self.days) for folder in self.folder.iterdir()] if self.days else []
        for folder, days in [*old, *((half_made, 1) for half_made in self.folder.glob(".new/*"))]:
            with suppress(OSError):
                if folder.stat().st_mtime < self.swept - days * DAY:
                    shutil.rmtree(folder)

    def check_room(self, needed: int) -> None:
        """Nothing is removed to make room."""
        if size_of(self.folder) + needed > self.megabytes << 20:
            raise ExplorerError("error.store_full", limit=self.megabytes / 1000)
        if shutil.disk_usage(self.folder).free < needed + SPARE_BYTES:
            raise ExplorerError("error.disk_full")

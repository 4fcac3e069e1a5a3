"""Files that are needed only while the app runs: uploads, downloads and a run's work in progress."""

import atexit
import shutil
import tempfile
import weakref
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

PREFIX, LOCK = "seq2seq-explorer-", "running-app.lock"


@cache
def app_folder() -> Path:
    """Holds all of this app's scratch files. Its lock tells other apps that this one is alive."""
    folder = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
    lock = FileLock(folder / LOCK, thread_local=False)
    lock.acquire()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(lock.release)
    return folder


def is_alive(folder: Path) -> bool:
    """Whether the app that made this folder still runs."""
    if folder == app_folder():
        return True
    try:
        if (folder / LOCK).exists():
            with FileLock(folder / LOCK, timeout=0):
                pass
    except Timeout:
        return True
    except OSError:  # another user's
        return True
    return False


def remove_leftovers() -> None:
    """Those of apps that were killed."""
    for lock in app_folder().parent.glob(f"{PREFIX}*/{LOCK}"):
        if not is_alive(lock.parent):
            shutil.rmtree(lock.parent, ignore_errors=True)


def size_of(folder: Path) -> int:
    size = 0
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError):  # it is just being replaced
            size += file.stat().st_size
    return size


class Scratch:
    """A folder that is removed when nothing refers to it any more."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(dir=app_folder()))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

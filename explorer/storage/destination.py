"""Writing a model into a folder: one writer at a time, and only our own files are ever replaced."""

import json
import os
import re
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from explorer.messages import ExplorerError
from explorer.settings import Setting
from explorer.storage import pretrained
from explorer.storage.card import is_stamped
from explorer.storage.checkpoint import Checkpoint
from explorer.storage.folder import CARD, CONFIG, FILES, PIECES, SECOND_CARD, read_checkpoint, serialise
from explorer.storage.home import home_folder
from explorer.storage.pretrained.files import INDEX, file_names, weight_files

FORMATS = ("explorer", "transformers")
LOCK = ".seq2seq-explorer.lock"
# What may lie in a folder that still counts as empty: what systems leave there, and logs.
HARMLESS = re.compile(r"\..*|thumbs\.db|desktop\.ini|.*\.(log|txt|out|err)|logs?", re.IGNORECASE)


def partial(name: str) -> str:
    """A file's name while it is written."""
    return f".{name}.partial"


def own_files(folder: Path) -> set[str]:
    """The files of the model in `folder`. A card that has been edited is the user's."""
    described = folder / CONFIG if (folder / CONFIG).exists() else folder / partial(CONFIG)  # left by a kill
    try:
        config = json.loads(described.read_bytes())
        ours = {"format", "experience"} <= config.keys()
        others = set() if config["tokenizer"]["kind"] == "sentencepiece" else {PIECES}
    except (OSError, ValueError, AttributeError, KeyError, TypeError):
        return set()
    present = {name for name in FILES if (folder / name).is_file()} - others if ours else set()
    return {name for name in present if name not in (CARD, SECOND_CARD) or is_our_card(folder / name)}


def is_our_card(path: Path) -> bool:
    if is_stamped(path.read_text("utf-8", errors="replace")):
        return True
    try:  # the first release stamped no card, but one that is unchanged can be made again from its model
        return not (path.parent / SECOND_CARD).exists() and not read_checkpoint(path.parent).card
    except ExplorerError:
        return False


def check_free(folder: Path, overwrite: bool = False) -> None:
    """A model is replaced only on request, and a new one goes only into a folder that holds nothing of worth."""
    if CONFIG in own_files(folder):
        if not overwrite:
            raise ExplorerError("error.out_has_model", folder=str(folder))
    elif any(not HARMLESS.fullmatch(name) for name in {path.name for path in folder.iterdir()} - own_files(folder)):
        raise ExplorerError("error.out_taken", folder=str(folder))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other writers out. The system frees the lock if this process is killed."""
    if folder.is_file():
        raise ExplorerError("error.out_taken", folder=str(folder))
    folder = folder.absolute()
    missing = [path for path in (folder, *folder.parents) if not os.path.exists(path)]
    lock = FileLock(folder / LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise ExplorerError("error.out_busy", folder=str(folder)) from None
    except OSError:
        nearest = missing[-1].parent if missing else folder
        raise ExplorerError("error.out_unwritable", folder=str(folder), nearest=str(nearest)) from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / LOCK).unlink()
        lock.release()
        with suppress(OSError):  # folders that were made for nothing
            for path in missing:
                path.rmdir()


def write_files(
    files: Mapping[str, bytes], folder: Path, same_run: bool = False, also_replaced: Collection[str] = ()
) -> None:
    """Writes all the files, then puts each in place, `config.json` last. Any mix of two saves of one run is valid."""
    files, ours = dict(files), own_files(folder).union(also_replaced)
    if (folder / CARD).exists() and CARD not in ours and CARD in files:
        card = files.pop(CARD)
        if ours.issuperset([SECOND_CARD]) or not (folder / SECOND_CARD).exists():
            files[SECOND_CARD] = card
    if any((folder / name).exists() for name in files.keys() - ours):
        raise ExplorerError("error.out_taken", folder=str(folder))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with (folder / partial(name)).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        for name in files:
            with suppress(OSError):
                (folder / partial(name)).unlink()
        raise ExplorerError("error.cannot_save", folder=str(folder), cause=error.strerror) from None
    try:
        if not same_run:  # or a kill could leave one model's weights under another's description
            (folder / CONFIG).unlink(missing_ok=True)
        for name in sorted(files, key=lambda name: name == CONFIG):
            (folder / partial(name)).replace(folder / name)
        for name in ours - files.keys():
            (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise ExplorerError("error.cannot_save", folder=str(folder), cause=error.strerror) from None


def write_folder(files: Mapping[str, bytes], folder: Path, overwrite: bool = False) -> None:
    with locked(folder):
        check_free(folder, overwrite)
        write_files(files, folder)


def save(checkpoint: Checkpoint, folder: Path, overwrite: bool, half: bool, format: str) -> None:
    Setting("format", str, None, False, FORMATS).check(format)
    if format == "explorer":
        return write_folder(serialise(checkpoint, half), folder, overwrite)
    files = pretrained.serialise(checkpoint, half)
    with locked(folder):
        theirs = set() if own_files(folder) or not weight_files(folder) else {*file_names(folder), INDEX}
        if not theirs:
            check_free(folder, overwrite)
        elif not overwrite:
            raise ExplorerError("error.out_has_model", folder=str(folder))
        write_files(files, folder, also_replaced=theirs)


def rescue(files: Mapping[str, bytes], task: str) -> Path | None:
    """Saves a model that has no other place: in the user's data folder, or else in the temporary one."""
    for place in (home_folder() / "rescued", Path(tempfile.gettempdir())):
        with suppress(OSError, ExplorerError):
            place.mkdir(parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(prefix=f"{task}-{time.strftime('%Y-%m-%d')}-", dir=place))
            write_files(files, folder)
            return folder
    return None

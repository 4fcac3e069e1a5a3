"""Users' files and archives, within stated limits."""

import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from explorer.data.budget import BUDGET
from explorer.messages import ExplorerError

MAX_UNPACKED = 8 << 30
MAX_MEMBERS = 200_000
NOT_TEXT = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a", ".webm", ".safetensors")
UTF8_NAME = 0x800  # a zip member's flag


def read_bytes(path: Path, limit: int) -> bytes:
    """A `.gz` file is unpacked."""
    limit = int(min(limit, BUDGET.get().text_bytes))
    try:
        if path.stat().st_size <= limit:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                data = file.read(limit + 1) if isinstance(file, gzip.GzipFile) else file.read()
            if len(data) <= limit:
                return data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise ExplorerError("error.zip_broken", name=path.name) from None
    except OSError:
        raise ExplorerError("error.no_file", name=path.name) from None
    raise ExplorerError("error.file_large", name=path.name, limit=limit >> 20)


def unpacked_size(archive: zipfile.ZipFile, name: str, limit: int = MAX_UNPACKED) -> int:
    """Refuses an archive that would unpack to too much, before any of it is read."""
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    if size > limit or len(members) > MAX_MEMBERS:
        raise ExplorerError("error.zip_large", name=name, limit=limit >> 20, files=MAX_MEMBERS)
    return size


def member_name(member: zipfile.ZipInfo) -> str:
    """Finder writes UTF-8 without saying so, and some Windows programs write backslashes."""
    name = member.filename
    if not member.flag_bits & UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def unpack(path: Path, into: Path) -> Path:
    """`extractall` keeps every member inside the folder and makes no links."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_size(archive, path.name)
            texts = (it for it in archive.infolist() if not it.filename.lower().endswith(NOT_TEXT))
            if sum(member.file_size for member in texts) > (limit := BUDGET.get().text_bytes):
                raise ExplorerError("error.file_large", name=path.name, limit=int(limit) >> 20)
            for member in archive.infolist():
                member.filename = member_name(member)
            archive.extractall(into, [member for member in archive.infolist() if "__MACOSX" not in member.filename])
    except FileNotFoundError:
        raise ExplorerError("error.no_file", name=path.name) from None
    except ExplorerError:
        raise
    except Exception:  # zipfile passes on whatever its decompressors raise
        raise ExplorerError("error.zip_broken", name=path.name) from None
    return into


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A folder as it is, or a zip as a folder for the time being."""
    if path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield unpack(path, Path(scratch))


def files_in(folder: Path) -> dict[str, Path]:
    """By their path within the folder. Hidden files, and those of an open spreadsheet, are passed over."""
    found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {name: path for name, path in found.items() if "/." not in f"/{name}" and not path.name.startswith("~$")}

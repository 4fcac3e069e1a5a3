"""Users' files and archives, within stated limits."""

import zipfile
from pathlib import Path

from explorer.messages import ExplorerError

MAX_UNPACKED = 2 << 30
MAX_MEMBERS = 100_000


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise ExplorerError("error.file_large", name=path.name, limit=limit >> 20)
        return path.read_bytes()
    except OSError:
        raise ExplorerError("error.no_file", name=str(path)) from None


def unpacked_size(archive: zipfile.ZipFile, name: str, limit: int = MAX_UNPACKED) -> int:
    """Refuses an archive that would unpack to too much, before any of it is read."""
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    if size > limit or len(members) > MAX_MEMBERS:
        raise ExplorerError("error.zip_large", name=name, limit=limit >> 20, files=MAX_MEMBERS)
    return size


def unpack(path: Path, into: Path) -> Path:
    """`extractall` keeps every member inside the folder and makes no links."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_size(archive, path.name)
            archive.extractall(into, [name for name in archive.namelist() if "__MACOSX" not in name])
    except FileNotFoundError:
        raise ExplorerError("error.no_file", name=str(path)) from None
    except ExplorerError:
        raise
    except Exception:  # zipfile passes on whatever its decompressors raise
        raise ExplorerError("error.zip_broken", name=path.name) from None
    return into

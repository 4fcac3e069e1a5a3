"""Whether a model fits into this computer's memory."""

from contextlib import suppress
from pathlib import Path

from explorer.messages import ExplorerError

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
NEGLIGIBLE = 64 << 20


def free_bytes() -> int:
    """In a container, the system reports the memory of the whole host."""
    import psutil

    free = psutil.virtual_memory().available
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            free = min(free, int(Path(path).read_text()) - psutil.Process().memory_info().rss)
    return max(int(free), 0)


def check_room(needed: int, name: str, key: str = "error.too_large") -> None:
    if needed > NEGLIGIBLE and needed > (free := free_bytes()):
        raise ExplorerError(key, name=name, needed=needed / 1e9, free=free / 1e9)

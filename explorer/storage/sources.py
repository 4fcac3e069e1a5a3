"""Finds a model by its bundled name, its path or its Hub id."""

import os
import re
from pathlib import Path

from explorer.messages import ExplorerError
from explorer.storage import hub
from explorer.storage.folder import CONFIG
from explorer.tasks import TASKS

PACKAGE = Path(__file__).parents[1]
BUNDLED = PACKAGE / "checkpoints" if (PACKAGE / "checkpoints").is_dir() else PACKAGE.parent / "checkpoints"
PRETRAINED = ("openai/whisper-tiny", "openai/whisper-base", "google-t5/t5-small")
HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def bundled_names() -> list[str]:
    return [name for name in TASKS if (BUNDLED / name / CONFIG).is_file()]


def short_name(name: str | os.PathLike[str]) -> str:
    """Without the folders above it, which are the user's own business."""
    return Path(name).resolve().name if Path(name).expanduser().exists() else str(name)


def locate(name: str | os.PathLike[str]) -> Path:
    """A model in the user's own folder wins over a bundled one of the same name."""
    path = Path(name).expanduser()
    if isinstance(name, str) and name in bundled_names() and not (path / CONFIG).exists():
        return BUNDLED / name
    if str(name) and path.exists():
        return path
    if isinstance(name, str) and HUB_ID.fullmatch(name) and (name in PRETRAINED or not path.parent.is_dir()):
        return hub.download(name)
    raise ExplorerError("error.model_unknown", name=str(name), known=", ".join(bundled_names()))

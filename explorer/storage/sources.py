"""Finds a model by its bundled name, its path or its Hub id."""

import os
import re
from pathlib import Path
from typing import Any

from explorer.messages import ExplorerError
from explorer.storage import hub, pretrained
from explorer.storage.checkpoint import Checkpoint
from explorer.storage.folder import CONFIG, blaming, read_checkpoint
from explorer.tasks import TASKS

PACKAGE = Path(__file__).parents[1]
BUNDLED = PACKAGE / "checkpoints" if (PACKAGE / "checkpoints").is_dir() else PACKAGE.parent / "checkpoints"
PRETRAINED = (
    "openai/whisper-tiny",
    "openai/whisper-base",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "facebook/bart-base",
)
HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def bundled_names() -> list[str]:
    return [name for name in TASKS if (BUNDLED / name / CONFIG).is_file()]


def is_hub_id(name: str) -> bool:
    """`runs/typo` is not, if there is a folder `runs`."""
    path = Path(name)
    return (
        bool(HUB_ID.fullmatch(name)) and not os.path.exists(path) and (name in PRETRAINED or not path.parent.is_dir())
    )


def short_name(name: str | os.PathLike[str]) -> str:
    """Without the folders above it, which are the user's own business."""
    return Path(name).resolve().name if Path(name).expanduser().exists() else str(name)


def open_model(given: Any, tokenizer: Any = None) -> tuple[Checkpoint, str]:
    """From whatever `locate` finds, or from a `transformers` model with its tokenizer. Gives its name too."""
    if isinstance(given, str | os.PathLike):
        if tokenizer is not None:
            raise ExplorerError("error.tokenizer_unused")
        return read_checkpoint(locate(given), str(given)), short_name(given)
    if not (hasattr(given, "state_dict") and hasattr(getattr(given, "config", None), "to_json_string")):
        raise ExplorerError("error.model_kind")
    name = short_name(given.name_or_path) if getattr(given, "name_or_path", "") else type(given).__name__
    with blaming(name):
        return pretrained.read_in_memory(given, tokenizer, name), name


def locate(name: str | os.PathLike[str]) -> Path:
    """A model in the user's own folder wins over a bundled one of the same name."""
    path = Path(name).expanduser()
    if isinstance(name, str) and name in bundled_names() and not (path / CONFIG).exists():
        return BUNDLED / name
    if str(name) and path.exists():
        return path
    if isinstance(name, str) and is_hub_id(name):
        return hub.download(name)
    raise ExplorerError("error.model_unknown", name=str(name), known=", ".join(bundled_names()))

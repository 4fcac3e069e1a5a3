"""The app itself, uploaded as a Hugging Face Space."""

from functools import partial
from pathlib import Path

from explorer.messages import ExplorerError
from explorer.storage import hub
from explorer.storage.folder import MODEL_FILES
from explorer.storage.sources import BUNDLED, PACKAGE, bundled_names

KINDS = {".py", ".json", ".js", ".ts", ".css", ".html", ".yaml", ".ogg", ".tsv"}
PAYMENT_REQUIRED, FOR_FREE_ACCOUNTS = 402, "zero-a10g"  # ZeroGPU is where a free account can host Gradio
TOP = ("app.py", "requirements.txt", "README.md", "LICENSE")
TOP_FOLDER = PACKAGE / "space" if (PACKAGE / "space").is_dir() else PACKAGE.parent  # in a wheel, or in a clone


def product_files() -> dict[str, Path]:
    """Named one kind at a time, so that a teacher's runs, data and secrets in the same folder stay at home."""
    code = (
        path
        for path in sorted(PACKAGE.rglob("*"))
        if path.suffix in KINDS and not {BUNDLED, PACKAGE / "space"} & set(path.parents)
    )
    files = {name: TOP_FOLDER / name for name in TOP} | {
        path.relative_to(PACKAGE.parent).as_posix(): path for path in code
    }
    models = (BUNDLED / name / file for name in bundled_names() for file in MODEL_FILES)
    return files | {f"checkpoints/{path.relative_to(BUNDLED).as_posix()}": path for path in models if path.exists()}


def deploy(name: str, private: bool, overwrite: bool, hardware: str | None) -> str:
    def outdated(file: str) -> bool:
        return file.startswith(("explorer/", "checkpoints/"))

    upload = partial(hub.upload, product_files(), name, private, None, overwrite, outdated, repo_type="space")
    try:
        return upload(space_sdk="gradio", space_hardware=hardware)
    except ExplorerError as error:
        if hardware or error.message.values.get("status") != PAYMENT_REQUIRED:
            raise
        return upload(space_sdk="gradio", space_hardware=FOR_FREE_ACCOUNTS)

"""The checkpoint format: a folder of JSON, safetensors and a SentencePiece model. Nothing in it can run code."""

import json
import os
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from explorer.data.audio import AudioConfig
from explorer.data.codec import Codec
from explorer.data.files import read_bytes, unpack
from explorer.data.tokenizers import Subwords, Symbols, Tokenizer
from explorer.decoding.engine import Engine, Experience
from explorer.messages import ExplorerError
from explorer.model.config import ModelConfig
from explorer.storage.card import write_card
from explorer.storage.checkpoint import Checkpoint, History, Score, Training, Weights, build_network
from explorer.storage.pretrained import read_pretrained

FORMAT = 1
CONFIG, WEIGHTS, PIECES, CARD = "config.json", "model.safetensors", "tokenizer.model", "README.md"
HISTORY, SNAPSHOTS, RESUME = "history.json", "snapshots.safetensors", "resume.safetensors"
FILES = (WEIGHTS, PIECES, CARD, HISTORY, SNAPSHOTS, RESUME, CONFIG)
MODEL_FILES = tuple(file for file in FILES if file != RESUME)
PARTIAL = {file: f".{file}.partial" for file in FILES}  # a file while it is written
MAX_BYTES = 2 << 30


def as_bytes(tensors: Mapping[str, Tensor], dtype: torch.dtype = torch.float32) -> bytes:
    return save({name: tensor.detach().to("cpu", dtype).contiguous() for name, tensor in tensors.items()})


def serialise(checkpoint: Checkpoint, half: bool = False) -> dict[str, bytes]:
    """The folder's files, by name."""
    engine, codec = checkpoint.engine, checkpoint.engine.codec
    config = {
        "format": FORMAT,
        "task": checkpoint.task,
        "model": asdict(engine.network.config),
        "tokenizer": codec.tokenizer.describe(),
        "audio": codec.audio and asdict(codec.audio),
        "experience": asdict(engine.experience),
        "decoders": engine.decoders,
        "examples": checkpoint.examples,
        "training": checkpoint.training and asdict(checkpoint.training),
        "scores": [asdict(score) for score in checkpoint.scores],
    }
    files = {
        WEIGHTS: as_bytes(engine.network.state_dict(), torch.float16 if half else torch.float32),
        CARD: write_card(checkpoint).encode(),
        HISTORY: json.dumps(asdict(checkpoint.history)).encode(),
    }
    if isinstance(codec.tokenizer, Subwords):
        files[PIECES] = codec.tokenizer.proto
    if checkpoint.snapshots:
        flat = {f"{step}/{name}": x for step, weights in checkpoint.snapshots.items() for name, x in weights.items()}
        files[SNAPSHOTS] = as_bytes(flat, torch.float16)
    return files | {CONFIG: (json.dumps(config, ensure_ascii=False, indent=1) + "\n").encode()}


def check_free(folder: Path, overwrite: bool = False) -> None:
    """Only a folder that holds a model and nothing else is ever replaced, and only on request."""
    if folder.is_file():
        raise ExplorerError("error.out_taken", folder=str(folder))
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ExplorerError("error.out_unwritable", folder=str(folder), nearest=str(nearest))
    present = {path.name for path in folder.iterdir()} - {*PARTIAL.values()} if folder.exists() else set()
    if present and not (CONFIG in present and present <= set(FILES)):
        raise ExplorerError("error.out_taken", folder=str(folder))
    if present and not overwrite:
        raise ExplorerError("error.out_has_model", folder=str(folder))


def write_folder(files: Mapping[str, bytes], folder: Path, overwrite: bool = False) -> None:
    """The folder appears whole or not at all."""
    folder = folder.resolve()
    try:
        check_free(folder, overwrite)
        if folder.exists() and (folder == Path.cwd() or os.path.ismount(folder) or not any(folder.iterdir())):
            update_folder(files, folder)  # it must stay where it is; config.json, which makes a model, comes last
            for outdated in FILES - files.keys():
                (folder / outdated).unlink(missing_ok=True)
            return
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            update_folder(files, new)
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            new.rename(folder)
    except OSError as error:
        raise ExplorerError("error.cannot_save", folder=str(folder), cause=error.strerror) from None


def update_folder(files: Mapping[str, bytes], folder: Path) -> None:
    """Writes all the files, then puts each in place atomically. Any mix of two saves of one run is valid."""
    for name, content in files.items():
        with (folder / PARTIAL[name]).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    for name in files:
        (folder / PARTIAL[name]).replace(folder / name)


def write_zip(files: Mapping[str, bytes], path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def read_checkpoint(path: Path, name: str = "") -> Checkpoint:
    """From a folder, or a zip of one."""
    if path.is_file():
        with tempfile.TemporaryDirectory() as scratch:
            found = sorted(unpack(path, Path(scratch)).rglob(CONFIG))
            return read_folder(found[0].parent if len(found) == 1 else Path(scratch), path.name)
    return read_folder(path, name or str(path))


def read_folder(folder: Path, name: str) -> Checkpoint:
    if not (folder / CONFIG).is_file():
        raise ExplorerError("error.not_a_model", name=name)
    try:
        config = dict(json.loads(read_bytes(folder / CONFIG, 16 << 20)))
        if "format" not in config:
            return read_pretrained(folder, config, name)
        if config["format"] > FORMAT:
            raise ExplorerError("error.newer_format", name=name, found=config["format"], known=FORMAT)
        present = [file for file in MODEL_FILES if (folder / file).is_file()]
        return deserialise(config, {file: read_bytes(folder / file, MAX_BYTES) for file in present})
    except (KeyError, OSError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise ExplorerError("error.model_damaged", name=name, cause=str(error).split("\n")[0][:200]) from None


def deserialise(config: dict[str, Any], files: Mapping[str, bytes]) -> Checkpoint:
    model, weights = ModelConfig(**config["model"]), load(files[WEIGHTS])
    audio = AudioConfig(**config["audio"]) if config["audio"] else None
    codec = Codec(read_tokenizer(config["tokenizer"], files), model.max_length, audio)
    # Checked before the network is built, so that a small file cannot ask for gigabytes.
    if sum(weight.numel() for weight in weights.values()) < model.size(len(codec.tokenizer)):
        raise ValueError(f"{WEIGHTS} is too small for {CONFIG}")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise ValueError(f"NaN in {WEIGHTS}")
    snapshots: dict[int, dict[str, Tensor]] = {}
    for key, tensor in load(files[SNAPSHOTS]).items() if SNAPSHOTS in files else ():
        step, name = key.split("/")
        snapshots.setdefault(int(step), {})[name] = tensor
    return Checkpoint(
        Engine(build_network(model, codec, weights), codec, Experience(**config["experience"])),
        str(config["task"]),
        tuple(map(str, config["examples"])),
        Training(**config["training"]) if config["training"] else None,
        tuple(Score(**score) for score in config["scores"]),
        History(**json.loads(files.get(HISTORY, "{}"))),
        dict[int, Weights](sorted(snapshots.items())),
        files.get(CARD, b"").decode(errors="replace"),
    )


def read_tokenizer(described: dict[str, Any], files: Mapping[str, bytes]) -> Tokenizer:
    if described["kind"] == "sentencepiece":
        return Subwords(files[PIECES])
    return Symbols(map(str, described["symbols"]), described["unit"], described["closed"])

"""The checkpoint format: a folder of JSON, safetensors and a SentencePiece model. Nothing in it can run code."""

import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from explorer.data.audio import AudioConfig
from explorer.data.directed import Directed
from explorer.data.files import read_bytes, unpacked
from explorer.data.processor import Processor
from explorer.data.tokenizers import Subwords, Symbols, Tokenizer
from explorer.inference.engine import Engine, TrainingRange
from explorer.inference.replay import Head
from explorer.messages import ExplorerError, Message
from explorer.model.config import ModelConfig
from explorer.storage import memory, pretrained
from explorer.storage.card import describe, stamped
from explorer.storage.checkpoint import Checkpoint, History, Score, Start, Training, Weights, build_network
from explorer.storage.names import for_file, for_model
from explorer.tasks.seen import Seen

T = TypeVar("T")
FORMAT = 1
CONFIG, WEIGHTS, PIECES, CARD = "config.json", "model.safetensors", "tokenizer.model", "README.md"
HISTORY, SNAPSHOTS, RESUME, SEEN = "history.json", "snapshots.safetensors", "resume.safetensors", "seen.safetensors"
SECOND_CARD = "MODEL_CARD.md"  # where the card goes when README.md is the user's own
ORIGINAL = "pretrained.safetensors"  # the small files that a pretrained model came with, each as a tensor of bytes
MODEL_FILES = (WEIGHTS, PIECES, ORIGINAL, CARD, SECOND_CARD, HISTORY, SNAPSHOTS, SEEN, CONFIG)
FILES = (RESUME, *MODEL_FILES)
SCORE_FIELDS = ("decoder", "group", "count", "metrics", "passes", "repeats", "milliseconds")
DAMAGE = (KeyError, OSError, TypeError, ValueError, RuntimeError, SafetensorError)  # what reading a bad file raises


def as_bytes(tensors: Mapping[str, Tensor], dtype: torch.dtype = torch.float32) -> bytes:
    return save({name: tensor.detach().to("cpu", dtype).contiguous() for name, tensor in for_file(tensors).items()})


def serialise(checkpoint: Checkpoint, half: bool = False) -> dict[str, bytes]:
    """The folder's files, by name."""
    engine, processor = checkpoint.engine, checkpoint.engine.processor
    config = {
        "format": FORMAT,
        "task": checkpoint.task,
        "model": asdict(engine.network.config),
        "tokenizer": processor.tokenizer.describe() | {"verbatim": processor.tokenizer.verbatim},
        "audio": processor.audio and asdict(processor.audio),
        "experience": asdict(engine.training_range),
        "decoders": engine.decoders,
        "examples": checkpoint.examples,
        "columns": checkpoint.columns,
        "training": checkpoint.training and asdict(checkpoint.training),
        "scores": [{name: getattr(score, name) for name in SCORE_FIELDS} for score in checkpoint.scores],
    }
    files = {
        WEIGHTS: as_bytes(engine.network.state_dict(), torch.float16 if half else torch.float32),
        CARD: (checkpoint.card or stamped(describe(checkpoint))).encode(),
        HISTORY: json.dumps(asdict(checkpoint.history)).encode(),
    }
    if isinstance(processor.tokenizer, Subwords):
        files[PIECES] = processor.tokenizer.proto
    if checkpoint.original:
        files[ORIGINAL] = save({name: torch.tensor(np.frombuffer(x, "u1")) for name, x in checkpoint.original.items()})
    if checkpoint.snapshots:
        flat = {f"{step}/{name}": x for step, weights in checkpoint.snapshots.items() for name, x in weights.items()}
        files[SNAPSHOTS] = as_bytes(flat, torch.float16)
    if checkpoint.seen:
        files[SEEN] = save({"keys": torch.tensor(checkpoint.seen.keys)})
    return files | {CONFIG: (json.dumps(config, ensure_ascii=False, indent=1) + "\n").encode()}


def write_zip(files: Mapping[str, bytes], path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def read_checkpoint(path: Path, name: str = "") -> Checkpoint:
    """From a folder, or a zip of one."""
    if not path.is_file():
        return read_folder(path, name or str(path))
    with unpacked(path) as folder:
        return read_folder(model_within(folder), path.name)


def listens(folder: Path) -> bool:
    """Whether a model's input is sound, without reading its weights."""
    try:
        config = dict(json.loads(read_bytes(folder / CONFIG, 16 << 20)))
    except (*DAMAGE, ExplorerError):
        return False
    return bool(config.get("audio") or config.get("num_mel_bins"))


def model_within(folder: Path) -> Path:
    """A zip may hold a model's files, or its folder."""
    found = sorted(folder.rglob(CONFIG))
    return found[0].parent if len(found) == 1 else folder


def read_folder(folder: Path, name: str) -> Checkpoint:
    if not (folder / CONFIG).is_file():
        raise ExplorerError("error.not_a_model", name=name)
    with blaming(name, folder):
        config = dict(json.loads(read_bytes(folder / CONFIG, 16 << 20)))
        if "format" not in config:
            return pretrained.read_folder(folder, config, name)
        if config["format"] > FORMAT:
            raise ExplorerError("error.newer_format", name=name, found=config["format"], known=FORMAT)
        present = [folder / file for file in MODEL_FILES if (folder / file).is_file()]
        memory.check_room(3 * sum(path.stat().st_size for path in present), name)  # as bytes, tensors and a network
        return deserialise(config, {path.name: path.read_bytes() for path in present})


@contextmanager
def blaming(name: str, folder: Path | None = None) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, AttributeError, IndexError) as error:
        cause = str(error).replace(str(folder), "") if folder else str(error)
        raise ExplorerError("error.model_damaged", name=name, cause=cause.split("\n")[0][:200]) from None


def deserialise(config: dict[str, Any], files: Mapping[str, bytes]) -> Checkpoint:
    """Only the weights and what describes them are needed. Another file that is damaged is named and passed over."""
    model, weights = ModelConfig(**config["model"]), for_model(load(files[WEIGHTS]))
    audio = AudioConfig(**config["audio"]) if config["audio"] else None
    original, aligned = dict[str, bytes](), tuple[Head, ...]()
    if config["tokenizer"]["kind"] == "pretrained":
        original = {name: tensor.numpy().tobytes() for name, tensor in load(files[ORIGINAL]).items()}
        processor, aligned = pretrained.processor_of(original), pretrained.aligned_heads(original, model)
    else:
        processor = Processor(read_tokenizer(config["tokenizer"], files), model.max_length, audio)
    # Checked before the network is built, so that a small file cannot ask for gigabytes.
    if sum(weight.numel() for weight in weights.values()) < model.size(len(processor.tokenizer)):
        raise ValueError(f"{WEIGHTS} is too small for {CONFIG}")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise ValueError(f"NaN in {WEIGHTS}")
    damage = []

    def optional(name: str, read: Callable[[bytes], T]) -> T | None:
        try:
            return read(files[name]) if name in files else None
        except DAMAGE:
            damage.append(Message("note.damaged", {"file": name}))
            return None

    training = config["training"] and {name: value for name, value in config["training"].items() if name != "held_out"}
    if start := (training or {}).get("start"):
        scores = tuple(Score(**score) for score in start["scores"])
        training["start"] = Start(**start | {"prompt": tuple(start.get("prompt", ())), "scores": scores})
    network, own_parts = (
        build_network(model, processor, weights),
        tuple(map(str, (training or {}).get("own_parts", ()))),
    )
    checkpoint = Checkpoint(
        Engine(network, processor, TrainingRange(**config["experience"]), aligned, own_parts),
        str(config["task"]),
        tuple(map(str, config["examples"])),
        Training(**training) if training else None,
        tuple(Score(**score) for score in config["scores"]),
        optional(HISTORY, read_history) or History(),
        optional(SNAPSHOTS, lambda data: read_snapshots(data, weights)) or {},
        seen=optional(SEEN, lambda data: Seen(load(data)["keys"].flatten().int().numpy())),
        columns=tuple(map(str, config.get("columns", ()))),
        damage=tuple(damage),
        original=original,
    )
    card, made = files.get(SECOND_CARD, files.get(CARD, b"")).decode(errors="replace"), describe(checkpoint)
    return checkpoint if card in (made, stamped(made)) else replace(checkpoint, card=card)


def read_history(data: bytes) -> History:
    history = History(**json.loads(data))
    if not all(len(point) >= 2 and isinstance(sum(point), int | float) for point in history.losses + history.accuracy):
        raise ValueError
    return history


def read_snapshots(data: bytes, final: Weights) -> dict[int, Weights]:
    snapshots: dict[int, dict[str, Tensor]] = {}
    for key, tensor in for_model(load(data)).items():
        step, name = key.split("/")
        snapshots.setdefault(int(step), {})[name] = tensor
    shapes = {name: weight.shape for name, weight in final.items()}
    if any({name: weight.shape for name, weight in weights.items()} != shapes for weights in snapshots.values()):
        raise ValueError
    return dict(sorted(snapshots.items()))


def read_tokenizer(described: dict[str, Any], files: Mapping[str, bytes]) -> Tokenizer:
    verbatim = bool(described.get("verbatim"))
    if kind := {"sentencepiece": Subwords, "sentencepiece-with-languages": Directed}.get(described["kind"]):
        return kind(files[PIECES], verbatim)
    return Symbols(map(str, described["symbols"]), described["unit"], described["closed"], verbatim)

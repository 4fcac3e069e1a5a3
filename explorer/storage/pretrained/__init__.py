"""Pretrained models, mapped onto our own and back. Each family has a file here."""

import json
import tempfile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save

from explorer.data.processor import Processor
from explorer.inference.engine import Engine
from explorer.inference.replay import Head, all_heads
from explorer.messages import ExplorerError, Message
from explorer.model.config import ModelConfig
from explorer.storage import memory
from explorer.storage.checkpoint import Checkpoint, Weights
from explorer.storage.pretrained import bart, generation, marian, t5, whisper
from explorer.storage.pretrained.family import Family
from explorer.storage.pretrained.files import (
    CONFIG,
    GENERATION,
    SINGLE,
    Config,
    Files,
    as_json,
    read_json,
    read_small_files,
    read_weights,
)
from explorer.storage.pretrained.weights import assemble, for_transformers

FAMILIES = [whisper.FAMILY, t5.FAMILY, t5.GATED_FAMILY, bart.FAMILY, marian.FAMILY]
BYTES_A_WEIGHT = 6  # four for itself, and room to decode


def family_of(config: Config, name: str = "") -> Family:
    for family in FAMILIES:
        if family.fits(config):
            return family
    raise ExplorerError("error.architecture", name=name, kind=str(config.get("model_type"))[:40])


def family_in(files: Files) -> Family:
    return family_of(read_json(files, CONFIG))


def check_room(config: Config, name: str) -> None:
    """`config.json` tells the size, so nothing else has to be downloaded to know it."""
    memory.check_room(BYTES_A_WEIGHT * family_of(config, name).shape(config).size(config["vocab_size"]), name)


def processor_of(files: Files, name: str = "") -> Processor:
    family = family_in(files)
    try:
        return family.processor(files, family.shape(read_json(files, CONFIG)))
    except KeyError as error:
        if "." in str(error):
            raise ExplorerError("error.pretrained_file", name=name, file=error.args[0]) from None
        raise


def aligned_heads(files: Files, shape: ModelConfig) -> tuple[Head, ...]:
    """A distilled model may list heads of its teacher that it does not have."""
    listed = [Head("cross", *place) for place in generation.read_settings(files).get("alignment_heads", [])]
    return tuple(listed) if set(listed) <= set(all_heads(shape)) else ()


def read(files: Files, weights: Weights, name: str) -> Checkpoint:
    config = read_json(files, CONFIG)
    family, processor = family_of(config, name), processor_of(files, name)
    network = assemble(family, family.shape(config), processor, weights)
    engine = Engine(network, processor, family.training_range, aligned_heads(files, network.config))
    ignored = ", ".join(generation.not_followed(files))
    notes = (Message("note.not_followed", {"names": ignored}),) if ignored else ()
    return Checkpoint(engine, family.name, family.examples(files), damage=notes, original=files)


def read_folder(folder: Path, config: Config, name: str) -> Checkpoint:
    family = family_of(config, name)
    if not (weights := read_weights(folder)):
        raise ExplorerError("error.no_safetensors", name=name, literal=repr(name), loaded_by=family.loaded_by)
    check_room(config, name)
    return read(read_small_files(folder), weights, name)


def read_in_memory(model: Any, tokenizer: Any, name: str) -> Checkpoint:
    """From the objects of `transformers`. The weights are copied, so neither model changes with the other."""
    config = json.loads(model.config.to_json_string(use_diff=False))
    check_room(config, name)
    if not hasattr(tokenizer, "save_pretrained"):
        raise ExplorerError("error.needs_tokenizer")
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        files = read_small_files(Path(folder)) | {CONFIG: as_json(config)}
    if settings := getattr(model, "generation_config", None):
        files[GENERATION] = settings.to_json_string().encode()
    return read(files, model.state_dict(), name)


def serialise(checkpoint: Checkpoint, half: bool = False) -> dict[str, bytes]:
    """The files of a folder that `from_pretrained` opens."""
    if not checkpoint.original:
        raise ExplorerError("error.not_pretrained")
    files = generation.with_settings(checkpoint.original, generation.read_settings(checkpoint.original))
    config, network = read_json(files, CONFIG), checkpoint.engine.network
    config |= {name: "float16" if half else "float32" for name in ("dtype", "torch_dtype") if name in config}
    if not (network.config.tie_output or network.config.scale_output):
        config["tie_word_embeddings"] = False
    weights = for_transformers(family_of(config), network, torch.float16 if half else torch.float32)
    return files | {SINGLE: save(weights, {"format": "pt"}), CONFIG: as_json(config)}

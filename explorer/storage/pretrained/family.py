"""What a family of pretrained models has to say, and how its weights are renamed onto our modules."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file

from explorer.data.processor import Processor
from explorer.model.config import ModelConfig
from explorer.model.transformer import Transformer
from explorer.storage.checkpoint import Checkpoint, build_network

FILES = ("model.safetensors", "tokenizer.json", "generation_config.json")
PROJECTIONS = {"q": "query", "k": "key", "v": "value", "o": "output", "out": "output"}


class Family(NamedTuple):
    fits: Callable[[dict[str, Any]], bool]  # decided from `config.json` alone, before any weights are downloaded
    read: Callable[[Path, dict[str, Any], Any], Checkpoint]  # from the folder, that config, and its tokenizer


def assemble(model: ModelConfig, processor: Processor, folder: Path, names: list[tuple[str, str]]) -> Transformer:
    """A bias that the original lacks is 0 here, which computes the same. So is all that only NAT uses."""
    renamed = {}
    for name, tensor in load_file(folder / FILES[0]).items():
        for pattern, replacement in names:
            name = re.sub(pattern, replacement, name)
        renamed[name] = tensor
    network = build_network(model, processor)
    absent = re.compile(r".*\.bias|modes|length_predictor\..*")
    weights = {
        name: torch.zeros_like(ours) if name not in renamed and absent.fullmatch(name) else renamed[name]
        for name, ours in network.state_dict().items()
    }
    network.load_state_dict(weights)
    return network

"""Starting from a trained model, in place of random weights."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from explorer.messages import ExplorerError
from explorer.model.transformer import Transformer
from explorer.storage.checkpoint import Checkpoint, Start
from explorer.storage.folder import read_checkpoint
from explorer.storage.sources import locate, short_name
from explorer.tasks.base import Task

MAY_CHANGE = ("dropout", "max_length")  # the weights fix the model's other settings
GENTLE = {"weight_decay": 0.0, "initial_scale": 1.0}  # decay would pull what it knows towards 0
RATES = {"muon": 0.002, "adam": 0.0005}


@dataclass(frozen=True)
class Init:
    """The model that a run starts from. For a resumed run it is the model so far, and `start` tells of the first."""

    checkpoint: Checkpoint = field(compare=False)
    start: Start
    path: Path | None = None  # of its checkpoint, for another process to open

    @classmethod
    def of(cls, checkpoint: Checkpoint, name: str, path: Path | None = None) -> "Init":
        sample = checkpoint.engine.network.embedding.table[:4096].detach().cpu().numpy()
        tokens = len(checkpoint.engine.processor.tokenizer)
        return cls(checkpoint, Start(name, hashlib.sha256(sample.tobytes()).hexdigest()[:16], tokens), path)

    def settings(self, task: Task, given: Mapping[str, Any]) -> dict[str, Any]:
        """The model's own shape, and a recipe that keeps what it knows. They replace the task's defaults."""
        engine, name = self.checkpoint.engine, self.start.name
        if task.listens != bool(engine.processor.audio):
            raise ExplorerError("error.init_reads" if task.listens else "error.init_listens", name=name)
        shape = asdict(engine.network.config)
        if fixed := [key for key in shape if key not in MAY_CHANGE and given.get(key, shape[key]) != shape[key]]:
            raise ExplorerError("error.init_fixed", name=name, settings=", ".join(fixed))
        shape["max_length"] = max(shape["max_length"], task.settings.get("max_length", 0))
        learned = {"nat": engine.training_range.nat, "ctc": "ctc" in engine.decoders}
        rate = RATES["adam" if given.get("optimizer") == "adam" else "muon"]
        return shape | learned | GENTLE | {"learning_rate": rate}


def as_init(given: Any) -> Init | None:
    """From whatever `load` takes, or from the model that it gave."""
    if isinstance(given, Init | None):
        return given
    if isinstance(given, str | os.PathLike):
        return Init.of(read_checkpoint(locate(given), str(given)), short_name(given))
    if not isinstance(getattr(given, "checkpoint", None), Checkpoint):
        raise ExplorerError("error.init_kind")
    return Init.of(given.checkpoint, given.name)


@torch.no_grad()
def take_over(network: Transformer, old: Transformer) -> None:
    """Copies the weights into a network that may have more tokens, more positions or more modes."""
    table, known = network.embedding.table, old.embedding.table.cpu()
    table.copy_(known.mean(dim=0) + 0.3 * known.std(dim=0) * torch.randn_like(table))  # a new token starts out unlikely
    weights = old.state_dict()
    for name, weight in network.state_dict().items():
        rows = min(len(weight), len(weights[name]))
        weight[:rows] = weights[name][:rows]


def freeze_encoder(network: Transformer, known_tokens: int) -> None:
    """The encoder then gives what it gave before. So the rows that it reads from the shared table stay, too."""
    for name, weight in network.named_parameters():
        if name.startswith(("audio", "source_", "encoder")):
            weight.requires_grad_(False)
    table = network.embedding.table
    if network.audio is None and known_tokens >= len(table):
        table.requires_grad_(False)
    elif network.audio is None:
        is_new = torch.arange(len(table), device=table.device)[:, None] >= known_tokens
        table.register_hook(lambda gradient: gradient * is_new)

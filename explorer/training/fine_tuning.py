"""Starting from a trained model, in place of random weights."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import torch

from explorer.data.processor import Processor, quoted
from explorer.messages import ExplorerError, Message
from explorer.model.config import ModelConfig
from explorer.model.transformer import Transformer
from explorer.storage import pretrained
from explorer.storage.checkpoint import Checkpoint, Start
from explorer.storage.pretrained.generation import for_a_new_task
from explorer.storage.sources import open_model
from explorer.tasks.base import Dataset, Task
from explorer.training.vocabulary import extended, unknown_in

GENTLE = {"weight_decay": 0.0, "initial_scale": 1.0}  # decay would pull what it knows towards 0
RATES = {"muon": 0.002, "adam": 0.0005}  # for a built-in task, which has endless examples
FEW_EXAMPLES = ("pairs", "recordings")  # on the user's own, a long or quick run would push out all the rest
FOR_FEW_EXAMPLES = {"steps": 200, "warmup": 20, "learning_rate": 0.0002}
FOR_PRETRAINED = {
    "optimizer": "adam",
    "steps": 200,
    "batch_size": 16,
    "warmup": 20,
    "label_smoothing": 0.0,
    "dropout": 0.0,
}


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

    @property
    def fixed(self) -> dict[str, Any]:
        """The settings that cannot be chosen. A pretrained model has no token for a blank, and must fit back."""
        shape = asdict(self.checkpoint.engine.network.config)
        if self.checkpoint.original:
            return {key: value for key, value in shape.items() if key != "dropout"} | {"nat": False, "ctc": False}
        return {key: value for key, value in shape.items() if key not in ("dropout", "max_length")}

    def settings(self, task: Task, given: Mapping[str, Any]) -> dict[str, Any]:
        """The model's own shape, and a recipe that keeps what it knows. They replace the task's defaults."""
        engine, name = self.checkpoint.engine, self.start.name
        if task.listens != bool(engine.processor.audio):
            raise ExplorerError("error.init_reads" if task.listens else "error.init_listens", name=name)
        shape, original = asdict(engine.network.config), self.checkpoint.original
        learned = {"nat": engine.training_range.nat, "ctc": "ctc" in engine.decoders}
        if original:
            recipe = FOR_PRETRAINED | {"learning_rate": pretrained.family_in(original).learning_rate}
        else:
            recipe = {"learning_rate": RATES["adam" if given.get("optimizer") == "adam" else "muon"]}
            recipe |= FOR_FEW_EXAMPLES if task.name in FEW_EXAMPLES else {}
            recipe["max_length"] = max(shape["max_length"], task.settings.get("max_length", 0))
        if changed := [key for key, value in self.fixed.items() if given.get(key, value) != value]:
            raise ExplorerError("error.init_fixed", name=name, settings=", ".join(changed))
        return shape | learned | GENTLE | recipe

    def adapted(self, dataset: Dataset, config: ModelConfig) -> "Adapted":
        """Made ready for this data. Doing so again changes nothing more."""
        old, start, original = self.checkpoint.engine, self.start, self.checkpoint.original
        if not original:
            tokenizer = extended(old.processor.tokenizer, dataset, start.name)
            new = [tokenizer.label(token) for token in range(len(old.processor.tokenizer), len(tokenizer))]
            notes = [Message("note.new_tokens", {"count": len(new), "tokens": quoted(new)})] if new else []
            return Adapted(Processor(tokenizer, config.max_length, dataset.audio), start, original, notes)
        original = for_a_new_task(original, config.max_length)
        processor = pretrained.processor_of(original)
        unknown = unknown_in(processor.tokenizer, dataset, start.name)
        notes = [Message("note.no_new_tokens", {"name": start.name, "tokens": quoted(unknown)})] if unknown else []
        if processor.tokenizer.prompt_length and not start.prompt:  # Whisper detects the data's language
            sources = (example.read_by(processor) for example in dataset.draw(0, 0, 5 if processor.audio else 1))
            start = replace(start, prompt=mode(tuple(old.prompt(old.encode(source))) for source in sources))
        return Adapted(processor, start, original, notes)


class Adapted(NamedTuple):
    processor: Processor
    start: Start
    original: Mapping[str, bytes]
    notes: list[Message]


def as_init(given: Any) -> Init | None:
    """From whatever `load` takes, or from the model that it gave."""
    if isinstance(given, Init | None):
        return given
    if isinstance(given, str | os.PathLike):
        return Init.of(*open_model(given))
    if not isinstance(getattr(given, "checkpoint", None), Checkpoint):
        raise ExplorerError("error.init_kind")
    return Init.of(given.checkpoint, given.name)


@torch.no_grad()
def take_over(network: Transformer, old: Transformer) -> None:
    """Copies the weights into a network that may have more tokens, more positions or more modes."""
    weights = old.state_dict()
    for name, weight in network.state_dict().items():
        rows = min(len(weight), len(weights[name]))
        weight[:rows] = known = weights[name][:rows].cpu()
        if name.startswith("embedding.") and rows < len(weight):  # a new token starts out as an average, unlikely one
            weight[rows:] = known.mean(dim=0) + 0.3 * known.std(dim=0) * torch.randn_like(weight[rows:])


def freeze_absent(network: Transformer, original: Mapping[str, bytes]) -> None:
    """What a pretrained model has no place for, such as T5's biases, stays 0. Otherwise it could not be saved back."""
    family = pretrained.family_in(original)
    for name, weight in network.named_parameters():
        weight.requires_grad_(family.their_name(name) is not None)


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

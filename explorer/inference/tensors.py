"""The names of a model's intermediate tensors, and their axes as a user sees them: without the batch."""

from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase

import torch
from torch import Tensor

from explorer.data.processor import Source
from explorer.data.tokenizers import BLANK
from explorer.messages import ExplorerError
from explorer.model.modes import Mode
from explorer.model.probe import Probe
from explorer.model.transformer import Transformer

BY_HEAD = ("query", "key", "value", "rotated_query", "rotated_key", "heads")
BY_PAIR = ("products", "bias", "scores", "weights")


def made_by_encoder(name: str) -> bool:
    """Cross-attention's keys and values are made once, with the encoder's output."""
    return name.startswith("encoder.") or name.endswith(("cross.key", "cross.value"))


def axes_of(name: str) -> tuple[str, ...]:
    last, own = name.rpartition(".")[2], "source" if made_by_encoder(name) else "slot"
    if last in BY_PAIR:
        return "head", own, "source" if ".cross." in name else own
    return ("head", own, "width") if last in BY_HEAD else ("width",) if last == "mode" else (own, "width")


def has_batch(name: str, x: Tensor) -> bool:
    """A few tensors, such as the positions, are the same for the whole batch."""
    return x.dim() > len(axes_of(name))


@torch.inference_mode()
def tensor_names(network: Transformer, source: Source, mode: Mode) -> list[str]:
    """In the order in which they are computed. They are found by running the model on one position."""
    probe, device = Probe(record=("",)), network.embedding.table.device
    memory = network.encode(source.values[None, : source.stride].to(device), None, probe)
    network.decode(torch.tensor([[BLANK]], device=device), memory, mode, probe=probe)
    return [name for name in probe.seen if name != "decoder.mask"]  # which is given to the model, not computed by it


def matching(patterns: Iterable[object], names: list[str]) -> list[str]:
    """`*` stands for any text. A pattern that matches nothing is a mistake."""
    found: set[str] = set()
    for pattern in patterns:
        if not (matches := [name for name in names if isinstance(pattern, str) and fnmatchcase(name, pattern)]):
            nearest = ", ".join(get_close_matches(str(pattern)[:80], names, cutoff=0))
            raise ExplorerError("error.no_tensor", name=repr(pattern)[:80], nearest=nearest)
        found.update(matches)
    return [name for name in names if name in found]

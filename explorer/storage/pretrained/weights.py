"""A pretrained model's weights onto our modules, and back."""

from dataclasses import replace

import torch
from torch import Tensor

from explorer.data.processor import Processor
from explorer.model.config import ModelConfig
from explorer.model.transformer import Transformer
from explorer.storage.checkpoint import Weights, empty_network
from explorer.storage.pretrained.family import Family

# Weights that are one and the same are saved once, under any of their names.
TABLES = ("shared.weight", "decoder.embed_tokens.weight", "encoder.embed_tokens.weight", "lm_head.weight")


@torch.no_grad()
def assemble(family: Family, shape: ModelConfig, processor: Processor, weights: Weights) -> Transformer:
    """Whether there is a table or a bias for the output shows only in the weights."""
    given = {name.removeprefix("model."): tensor for name, tensor in weights.items()}

    def theirs(ours: str) -> Tensor | None:
        if ours == "embedding.table":
            return next((given[name] for name in TABLES if name in given), None)
        return given.get((family.their_name(ours) or "").removeprefix("model."))

    table, output, bias = (theirs(f"embedding.{name}") for name in ("table", "output_table", "output_bias"))
    tied = output is None or table is None or output.equal(table)
    shape = replace(shape, tie_output=tied, output_bias=bias is not None and bool(bias.any()))
    # Checked before the network is built, so that a small file cannot ask for gigabytes.
    if sum(tensor.numel() for tensor in given.values()) < shape.size(len(processor.tokenizer)):
        raise ValueError("too few weights for config.json")
    network = empty_network(shape, processor)
    learned = dict(network.named_parameters())
    for name, ours in network.state_dict().items():
        if (found := theirs(name)) is not None:
            found = found[family.unused_rows.get(name, 0) :][: len(ours)] if ours.ndim > 1 else found.flatten()
            if found.shape != ours.shape or not ours.copy_(found).sum().isfinite():
                raise ValueError(family.their_name(name))
        elif family.their_name(name) is None:
            ours.zero_()
        elif name in learned:  # the rest are sinusoids, which need not be saved
            raise KeyError(family.their_name(name))
    return network


def for_transformers(family: Family, network: Transformer, dtype: torch.dtype) -> dict[str, Tensor]:
    weights = {}
    for name, ours in network.state_dict().items():
        if their_name := family.their_name(name):
            rows = (
                torch.nn.functional.pad(ours, (0, 0, unused, 0)) if (unused := family.unused_rows.get(name)) else ours
            )
            weights[their_name] = (rows[None] if name == "embedding.output_bias" else rows).to("cpu", dtype)
    return weights

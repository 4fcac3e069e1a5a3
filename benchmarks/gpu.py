"""A training step and greedy decoding on CUDA."""

import torch

import explorer
from benchmarks.decoding import with_attention
from benchmarks.timing import HEADER, Rows, race, row
from benchmarks.training import identical_steps
from explorer.training.plan import make_plan

STEPS = {  # preset: name, vocabulary, batch, length, target
    "default": ("toy", 15, 32, 16, 8),
    "large": ("width 256", 8000, 128, 32, 3),
    "paper": ("`paper`", 8000, 128, 32, 2),
}


def run() -> Rows:
    if not torch.cuda.is_available():
        print("There is no GPU, so its table stays as it is.")
        raise SystemExit
    rows = [HEADER]
    for preset, (name, *shape, target) in STEPS.items():
        ours, theirs = race(*identical_steps(make_plan("reverse", preset=preset).model, *shape, "cuda"), rounds=50)
        rows.append(row(f"Training step, {name}", ours, "`nn.Transformer`, bf16, fused Adam", theirs, target))
    ours, theirs = race(*with_attention(explorer.load("translate", "cuda"))[1])
    return [*rows, row("Greedy decoding", ours, "`transformers`", theirs, 4)]

"""Adam, or Muon for the layers' matrices and Adam for the rest. Weight decay shrinks those matrices, with either.

`torch.optim.Muon` takes one matrix at a time, which at these sizes costs more than the whole backward pass.
Here all matrices of one shape go together. The rate is a tensor, so that a CUDA graph sees it change.
"""

import math
from collections import defaultdict

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from explorer.model.transformer import Transformer
from explorer.options import Recipe

NEW_TOKEN_RATE = 0.01


def orthogonalise(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Newton-Schulz: moves every singular value of [batch, rows, columns] close to 1 (Jordan et al., 2024)."""
    tall = matrices.size(1) > matrices.size(2)
    x = matrices.mT if tall else matrices
    x = (x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)).to(dtype)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return (x.mT if tall else x).float()


class Optimizer:
    def __init__(
        self, network: Transformer, recipe: Recipe, dtype: torch.dtype, known_tokens: int | None = None
    ) -> None:
        device = network.embedding.table.device
        self.rate, self.decay, self.dtype = torch.zeros((), device=device), recipe.weight_decay, dtype
        self.momentum, self.share = recipe.momentum, recipe.embedding_rate if recipe.optimizer == "muon" else 1.0
        self.capturable = device.type not in ("cpu", "mps")
        self.parameters: list[Tensor] = [weight for weight in network.parameters() if weight.requires_grad]
        stacks = nn.ModuleList(filter(None, [network.audio, network.encoder, network.decoder]))
        self.matrices: list[Tensor] = [
            weight for weight in stacks.parameters() if weight.ndim > 1 and weight.requires_grad
        ]
        matrices = self.matrices if recipe.optimizer == "muon" else []
        shapes: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for weight in matrices:
            shapes[weight.shape].append(weight)
        self.groups = list(shapes.values())
        self.momenta = [torch.zeros(len(group), *group[0].shape, device=device) for group in self.groups]
        taken = set(matrices)
        self.rest = [weight for weight in self.parameters if weight not in taken]
        self.means = [torch.zeros_like(weight) for weight in self.rest]
        self.squares = [torch.zeros_like(weight) for weight in self.rest]
        self.steps = torch.zeros(len(self.rest), device=device)
        # In fine-tuning, a rate that spares what the model knows is too slow for the rows of its new tokens.
        grown = known_tokens is not None and known_tokens < len(network.embedding.table)
        self.new_rows = [weight.detach()[known_tokens:] for weight in network.embedding.parameters() if grown]
        self.haste = max(NEW_TOKEN_RATE / (self.share * recipe.learning_rate or math.inf), 1)

    def state(self) -> dict[str, Tensor]:
        """The tensors themselves: copy into them to restore."""
        kept = {"momentum": self.momenta, "mean": self.means, "square": self.squares, "steps": [self.steps]}
        return {f"optimizer.{name}.{index}": x for name, group in kept.items() for index, x in enumerate(group)}

    @torch.no_grad()
    def step(self) -> None:
        """Uses up the gradients."""
        of = {}
        for weight in self.parameters:
            # A part that the user wrote may leave one of its weights unused.
            of[weight], weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad, None
        if self.decay:
            torch._foreach_mul_(self.matrices, 1 - self.decay * self.rate)
        for group, momentum in zip(self.groups, self.momenta, strict=True):
            gradient = torch.stack([of[weight] for weight in group])
            momentum.lerp_(gradient, 1 - self.momentum)
            update = orthogonalise(gradient.lerp_(momentum, self.momentum).flatten(2), self.dtype)
            size = 0.2 * max(update.shape[1:]) ** 0.5  # that of a typical Adam update, so one rate serves both
            torch._foreach_sub_(group, (update.reshape(gradient.shape) * size).mul_(self.rate).unbind())
        before = [rows.clone() for rows in self.new_rows]
        adam(
            self.rest,
            [of[weight] for weight in self.rest],
            self.means,
            self.squares,
            [],
            list(self.steps.unbind()),
            fused=True,
            capturable=self.capturable,
            amsgrad=False,
            beta1=self.momentum,
            beta2=0.98,
            lr=self.share * (self.rate if self.capturable else float(self.rate)),
            weight_decay=0.0,
            eps=1e-9,
            maximize=False,
        )
        for rows, old in zip(self.new_rows, before, strict=True):
            rows.add_(rows - old, alpha=self.haste - 1)

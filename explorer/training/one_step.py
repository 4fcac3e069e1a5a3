"""One step of plain gradient descent on one example, with everything kept that a student would want to check."""

from dataclasses import dataclass

import torch
from torch import Tensor

from explorer.inference.engine import Engine
from explorer.model.transformer import Transformer
from explorer.storage.checkpoint import build_network

NUDGE = 0.01


@dataclass
class OneStep:
    """It works on a copy, so the model itself does not change."""

    engine: Engine
    source: Tensor
    answer: list[int]  # without END
    rate: float

    def __post_init__(self) -> None:
        tokenizer = self.engine.processor.tokenizer
        self.read, self.answers = [tokenizer.begin, *self.answer], [*self.answer, tokenizer.end]
        with torch.inference_mode(False), torch.enable_grad():
            self.network = self.copy()
            self.before = self.log_probabilities(self.network)
            self.loss(self.before).backward()
        self.weights = {name: it for name, it in self.network.named_parameters() if it.grad is not None}
        self.gradients = {name: it.grad for name, it in self.weights.items() if it.grad is not None}
        self.updated = {name: it.detach() - self.rate * self.gradients[name] for name, it in self.weights.items()}
        self.before, self.after = self.before.detach(), self.with_weights(self.updated)

    def copy(self) -> Transformer:
        return build_network(self.engine.network.config, self.engine.processor, self.engine.network.state_dict())

    def log_probabilities(self, network: Transformer) -> Tensor:
        """[slot, vocabulary], by teacher forcing."""
        return torch.log_softmax(network(self.source.clone()[None], torch.tensor([self.read]))[0], dim=-1)

    def losses(self, log_probabilities: Tensor) -> Tensor:
        return -log_probabilities[range(len(self.answers)), self.answers]

    def loss(self, log_probabilities: Tensor) -> Tensor:
        return self.losses(log_probabilities).mean()

    @torch.no_grad()
    def with_weights(self, changed: dict[str, Tensor]) -> Tensor:
        network = self.copy()
        network.load_state_dict(changed, strict=False)
        return self.log_probabilities(network)

    def nudged_losses(self, name: str, cell: tuple[int, int]) -> tuple[float, float]:
        """With one weight a little larger, and a little smaller. Their slope is the gradient, found the slow way."""
        nudge = torch.zeros_like(self.weights[name])
        nudge[cell] = NUDGE
        up, down = (self.with_weights({name: self.weights[name].detach() + sign * nudge}) for sign in (1, -1))
        return float(self.loss(up)), float(self.loss(down))

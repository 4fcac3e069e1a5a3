"""The positions, the layer norm and the feed-forward network."""

from typing import Any

import torch
from torch import Tensor
from torch.func import functional_call

from explorer.exercises.quiz import Case, Mistakes, Quiz, randoms
from explorer.model.config import ModelConfig
from explorer.model.layers import FeedForward, make_norm
from explorer.model.positions.sinusoidal import sinusoids
from explorer.model.probe import NO_PROBE


class SinusoidalPositions(Quiz):
    name = "sinusoidal_positions"
    mistakes = (
        ("halves", "only_sines"),
        ("swapped",),
        ("half_exponent", "double_exponent", "column_exponent"),
        ("multiplied",),
        ("from_one",),
        ("fixed_base",),
    )

    def cases(self) -> list[Case]:
        return [(6, 8, 100), (20, 16, 10_000), (64, 32, 10), (1, 2, 100)]

    right = staticmethod(sinusoids)

    def mistaken(self, mistakes: Mistakes, length: int, width: int, base: int) -> Tensor:
        columns = torch.arange(width)
        pairs, is_second = (columns // 2, columns % 2 == 1)
        if "halves" in mistakes:
            pairs, is_second = columns % (width // 2), columns >= width // 2
        exponents = {"half_exponent": pairs, "double_exponent": 4 * pairs, "column_exponent": columns}
        exponent = next((exponents[m] for m in mistakes if m in exponents), 2 * pairs) / width
        speeds = (10_000 if "fixed_base" in mistakes else base) ** (exponent if "multiplied" in mistakes else -exponent)
        angles = (torch.arange(length)[:, None] + ("from_one" in mistakes)) * speeds
        cosines = (is_second ^ ("swapped" in mistakes)) & ("only_sines" not in mistakes)
        table = torch.where(cosines, angles.cos(), angles.sin())
        return table.where(angles < 300, torch.nan)  # of larger angles, rounding leaves too little to compare


class LayerNorm(Quiz):
    name = "layer_norm"
    mistakes = (
        ("n_minus_1",),
        ("no_root",),
        ("no_mean",),
        ("over_positions", "over_batch", "over_all"),
        ("no_gain",),
        ("no_bias",),
        ("no_epsilon",),
    )

    def cases(self) -> list[Case]:
        """One vector is all zeros, so its variance is 0."""
        cases = [randoms(seed, (2, 5, width), (width,), (width,)) for seed, width in enumerate((8, 24))]
        cases = [[2 * x + 1, gain, bias] for x, gain, bias in cases]
        cases[1][0][1, 3] = 0
        return list(map(tuple, cases))

    def right(self, x: Tensor, gain: Tensor, bias: Tensor) -> Any:
        return functional_call(make_norm(ModelConfig(width=x.size(-1))), {"weight": gain, "bias": bias}, x)

    def mistaken(self, mistakes: Mistakes, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
        axes = {"over_positions": (1,), "over_batch": (0,), "over_all": (0, 1, 2)}
        axis = next((axes[m] for m in mistakes if m in axes), (2,))
        variance = x.var(axis, correction=int("n_minus_1" in mistakes), keepdim=True)
        variance = variance if "no_epsilon" in mistakes else variance + 1e-5
        centred = x if "no_mean" in mistakes else x - x.mean(axis, keepdim=True)
        normed = centred / (variance if "no_root" in mistakes else variance.sqrt())
        return normed * (1 if "no_gain" in mistakes else gain) + (0 if "no_bias" in mistakes else bias)


class FeedForwardNetwork(Quiz):
    name = "feed_forward"
    mistakes = (("no_relu", "gelu"), ("relu_last",), ("no_b1", "b1_after"), ("no_b2",), ("residual",))

    def cases(self) -> list[Case]:
        sizes = enumerate([(8, 20), (12, 12)])
        return [tuple(randoms(seed, (2, 5, n), (n, m), (m,), (m, n), (n,))) for seed, (n, m) in sizes]

    def right(self, x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Any:
        weights = {"expand.weight": w1.T, "expand.bias": b1, "contract.weight": w2.T, "contract.bias": b2}
        return functional_call(FeedForward(ModelConfig(width=len(w1), feed_forward=len(w2))), weights, (x, NO_PROBE))

    def mistaken(self, mistakes: Mistakes, x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Tensor:
        hidden = x @ w1 + (0 if mistakes & {"no_b1", "b1_after"} else b1)
        if "no_relu" not in mistakes:
            hidden = torch.nn.functional.gelu(hidden) if "gelu" in mistakes else hidden.relu()
        y = (hidden + b1 if "b1_after" in mistakes else hidden) @ w2 + (0 if "no_b2" in mistakes else b2)
        y = y.relu() if "relu_last" in mistakes else y
        return x + y if "residual" in mistakes else y

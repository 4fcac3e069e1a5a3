"""From tokens or sound to the vectors that the layers read."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from explorer.model.config import ModelConfig
from explorer.model.parts import Module, linear
from explorer.model.probe import Probe


class Embedding(Module):
    """One table for the source, the target and the output projection (section 3.4 of the paper)."""

    def __init__(self, vocabulary: int, config: ModelConfig) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(vocabulary, config.width) / math.sqrt(config.width))
        self.scale = math.sqrt(config.width) if config.scale_embeddings else 1.0
        self.output_scale = 1 / math.sqrt(config.width) if config.scale_output else 1.0

    def forward(self, tokens: Tensor, probe: Probe) -> Tensor:
        rows = probe("lookup", nn.functional.embedding(tokens, self.table))
        return probe("embedding", rows * self.scale)

    def scaled(self, x: Tensor) -> Tensor:
        """What the output projection multiplies with the table."""
        return x if self.output_scale == 1 else x * self.output_scale

    def logits(self, x: Tensor) -> Tensor:
        """How well each vector matches each token's row: [..., width] -> [..., vocabulary]."""
        return linear(self.scaled(x), self.table)


class AudioShape(NamedTuple):
    frames: int  # at most
    bands: int
    kernel: int
    stride: int  # frames to one encoder position: an even number

    def positions(self, frames: int) -> int:
        return -(-frames // self.stride)


class AudioFrontEnd(Module):
    """Two convolutions along time, which also thin the frames out: sound has far more of them than text has tokens."""

    def __init__(self, shape: AudioShape, width: int) -> None:
        super().__init__()
        self.strides = shape.stride // 2, 2
        self.convolutions = nn.ModuleList(
            nn.Conv1d(channels, width, shape.kernel, stride, padding=shape.kernel // 2)
            for channels, stride in zip((shape.bands, width), self.strides, strict=True)
        )

    def forward(self, frames: Tensor, present: Tensor | None, probe: Probe) -> tuple[Tensor, Tensor | None]:
        x = frames.mT  # [batch, band, frame]
        for convolution, stride in zip(self.convolutions, self.strides, strict=True):
            if present is not None:  # a clip's neighbours in the batch must not matter
                x, present = x * present[:, None], present[:, ::stride]
            x = gelu(convolution(x))
        return probe("embedding", x.mT), present

"""The same waves as `sinusoidal.py` in another order, as Marian and Whisper have them: all sines, then all cosines."""

import torch

from explorer.model.config import ModelConfig
from explorer.model.positions.sinusoidal import AddedPositions, angles


class Concatenated(AddedPositions):
    def __init__(self, length: int, config: ModelConfig) -> None:
        super().__init__(length, config)
        turned = angles(length, config.width, config.position_base)
        # Stored with the weights, so that a pretrained model keeps the very numbers that it was trained with.
        self.register_buffer("table", torch.cat([turned.sin(), turned.cos()], dim=1))


SCHEME = Concatenated

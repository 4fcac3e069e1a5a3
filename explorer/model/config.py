"""The shape of a model. Each switch removes or changes one idea of the paper, to show what it is for."""

from dataclasses import dataclass
from typing import Literal

from explorer.messages import ExplorerError
from explorer.settings import Checked, between


@dataclass(frozen=True)
class ModelConfig(Checked):
    encoder_layers: int = between(1, 24, default=2)
    decoder_layers: int = between(1, 24, default=2)
    width: int = between(8, 1024, default=64)
    heads: int = between(1, 16, default=4)
    feed_forward: int = between(8, 4096, default=128)
    dropout: float = between(0, 0.9, default=0.0)
    norm: Literal["before", "after"] = "before"  # before the sublayer, or after the residual sum (the paper)
    residuals: bool = True
    positions: Literal["sinusoidal", "learned", "relative", "rotary", "none"] = "sinusoidal"
    position_base: int = between(2, 100_000, default=100)  # the paper's 10,000 suits long inputs
    scale_scores: bool = True  # divide attention scores by the square root of the head's width
    causal_mask: bool = True  # in training; decoding is always causal
    max_length: int = between(4, 1024, default=128)  # tokens a side

    # These defaults are the paper's. Whisper and T5 need the other values.
    activation: Literal["relu", "gelu"] = "relu"
    norm_kind: Literal["layer", "rms"] = "layer"
    source_positions: Literal["same", "concatenated"] = "same"  # or all the sines first, then all the cosines
    scale_embeddings: bool = True  # multiply by the square root of the width
    scale_output: bool = False  # divide by it before the output projection

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % self.heads or self.width % 2:
            raise ExplorerError("error.width_heads", width=self.width, heads=self.heads)

    @property
    def encoder_positions(self) -> str:
        return self.positions if self.source_positions == "same" else self.source_positions

    def size(self, vocabulary: int = 0) -> int:
        """The number of weights in the matrices, which is nearly all of them."""
        attention, feed_forward = 4 * self.width**2, 2 * self.width * self.feed_forward
        layers = self.encoder_layers * (attention + feed_forward) + self.decoder_layers * (2 * attention + feed_forward)
        return layers + vocabulary * self.width

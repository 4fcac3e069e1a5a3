"""The shape of a model. Each switch removes or changes one idea of the paper, to show what it is for."""

from dataclasses import dataclass
from typing import Literal

from explorer.messages import ExplorerError
from explorer.settings import Checked, between


@dataclass(frozen=True)
class ModelConfig(Checked):
    encoder_layers: int = between(1, 32, default=2)
    decoder_layers: int = between(1, 32, default=2)
    width: int = between(8, 4096, default=64)
    heads: int = between(1, 128, default=4)
    feed_forward: int = between(8, 65_536, default=128)
    dropout: float = between(0, 0.9, default=0.0)
    norm: Literal["before", "after"] = "before"  # before the sublayer, or after the residual sum (the paper)
    residuals: bool = True
    positions: Literal["sinusoidal", "learned", "relative", "rotary", "concatenated", "none"] = "sinusoidal"
    position_base: int = between(2, 100_000, default=100)  # the paper's 10,000 suits long inputs
    scale_scores: bool = True  # divide attention scores by the square root of the head's width
    causal_mask: bool = True  # in training; decoding is always causal
    max_length: int = between(4, 1024, default=128)  # tokens a side

    # These defaults are the paper's. Pretrained models, such as T5, BART and Whisper, need the other values.
    head_width: int = between(0, 1024, default=0)  # 0: the heads share the model's width among them
    activation: Literal["relu", "gelu", "gelu_tanh", "swish"] = "relu"
    gated: bool = False  # in the feed-forward network, "gelu"] = "relu"
    norm_kind: Literal["layer", "rms"] = "layer"
    source_positions: Literal["same", "concatenated"] = "same"  # or all the sines first, then all the cosines
    scale_embeddings: bool = True  # multiply by the square root of the width
    scale_output: bool = False  # divide by it before the output projection
    embedding_norm: bool = False  # normalise the sum of a token's embedding and its position
    tie_output: bool = True  # the output projection is the embedding table
    output_bias: bool = False  # a learned number for each token is added to its logit

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.width % self.heads and not self.head_width) or self.width % 2:
            raise ExplorerError("error.width_heads", width=self.width, heads=self.heads)

    @property
    def head_size(self) -> int:
        """The width of one head's queries, keys and values."""
        return self.head_width or self.width // self.heads

    @property
    def encoder_positions(self) -> str:
        return self.positions if self.source_positions == "same" else self.source_positions

    def size(self, vocabulary: int = 0) -> int:
        """The number of weights in the matrices, which is nearly all of them."""
        attention = 4 * self.width * self.heads * self.head_size
        feed_forward = (3 if self.gated else 2) * self.width * self.feed_forward
        layers = self.encoder_layers * (attention + feed_forward) + self.decoder_layers * (2 * attention + feed_forward)
        return layers + (1 if self.tie_output else 2) * vocabulary * self.width

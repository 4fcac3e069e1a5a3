"""What a family of pretrained models has to say about itself."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from explorer.data.processor import Processor
from explorer.inference.engine import TrainingRange
from explorer.model.config import ModelConfig
from explorer.storage.pretrained.files import Config, Files

Names = Sequence[tuple[str, str]]  # patterns and their replacements, applied in turn
ACTIVATIONS: dict[str, Any] = {"relu": "relu", "gelu": "gelu", "swish": "swish", "silu": "swish"}
ACTIVATIONS |= {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh"}
ONLY_OURS = r"modes|length_predictor\..*"  # for NAT
TEXT_RANGE = TrainingRange(1.5, 20, nat=False)


@dataclass(frozen=True)
class Family:
    name: str
    fits: Callable[[Config], bool]  # decided from `config.json` alone, before any weights are downloaded
    shape: Callable[[Config], ModelConfig]
    processor: Callable[[Files, ModelConfig], Processor]
    names: Names = ()  # from our name for a weight to theirs
    lacks: str = ONLY_OURS  # our weights that it has no place for. They are 0, which computes the same.
    unused_rows: Mapping[str, int] = field(default_factory=dict)  # at the top of their tables, by our name
    examples: Callable[[Files], tuple[str, ...]] = lambda files: ()
    training_range: TrainingRange = TEXT_RANGE
    learning_rate: float = 5e-5  # for fine-tuning with Adam
    loaded_by: str = "AutoModelForSeq2SeqLM"

    def their_name(self, ours: str) -> str | None:
        if re.fullmatch(self.lacks, ours):
            return None
        for pattern, replacement in self.names:
            ours = re.sub(pattern, replacement, ours)
        return ours


# BART, Marian and Whisper all come from fairseq's Transformer, and call its parts alike.

FAIRSEQ_NAMES = [
    (r"^(encoder|decoder)\.", r"model.\1.layers."),
    (r"^(encoder|decoder)_norm", r"model.\1.layer_norm"),
    (r"^source_positions\.table", "model.encoder.embed_positions.weight"),
    (r"^target_positions\.table", "model.decoder.embed_positions.weight"),
    (r"^embedding\.table", "model.shared.weight"),
    (r"^embedding\.output_table", "lm_head.weight"),
    (r"^embedding\.output_bias", "final_logits_bias"),
    (r"around_feed_forward\.norm", "final_layer_norm"),
    (r"around_(\w+)\.norm", r"\1_layer_norm"),
    (r"self_attention", "self_attn"),
    (r"cross_attention", "encoder_attn"),
    (r"\.(q|k|v|out)(uery|ey|alue|put)\.", r".\1_proj."),
    (r"feed_forward\.expand", "fc1"),
    (r"feed_forward\.contract", "fc2"),
]


def fairseq_fits(config: Config, kind: str) -> bool:
    """Our two stacks may differ in their depth alone."""
    alike = all(config.get(f"encoder_{it}") == config.get(f"decoder_{it}") for it in ("attention_heads", "ffn_dim"))
    return config.get("model_type") == kind and alike and config.get("activation_function", "gelu") in ACTIVATIONS


def fairseq_shape(config: Config, positions_key: str, **own: Any) -> ModelConfig:
    return ModelConfig(
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        width=config["d_model"],
        heads=config["encoder_attention_heads"],
        feed_forward=config["encoder_ffn_dim"],
        dropout=config.get("dropout", 0.0),
        max_length=min(config[positions_key], 1024),
        position_base=10_000,
        activation=ACTIVATIONS[config.get("activation_function", "gelu")],
        **{"scale_embeddings": config.get("scale_embedding", False), **own},
    )

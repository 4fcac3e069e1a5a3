"""Google's T5. Version 1.1, Flan-T5 and mT5 add a gate to the feed-forward network, and a table for the output."""

import json

from explorer.data.pretrained_tokenizers import Pieces, SentencePieces
from explorer.data.processor import Processor
from explorer.model.config import ModelConfig
from explorer.model.positions.relative import BUCKETS, FARTHEST
from explorer.storage.pretrained.family import ACTIVATIONS, ONLY_OURS, Family
from explorer.storage.pretrained.files import TOKENIZER, Config, Files, read_sentencepiece, read_tokenizer_json
from explorer.storage.pretrained.generation import common_fields

NAMES = [
    (r"^embedding\.table", "shared.weight"),
    (r"^embedding\.output_table", "lm_head.weight"),
    (r"^source_positions\.biases", "encoder.0.self_attention.relative_attention_bias.weight"),
    (r"^target_positions\.biases", "decoder.0.self_attention.relative_attention_bias.weight"),
    (r"^(encoder|decoder)_norm", r"\1.final_layer_norm"),
    (r"\.(\d+)\.(\w*self_attention)", r".block.\1.layer.0.\2"),
    (r"\.(\d+)\.(\w*cross_attention)", r".block.\1.layer.1.\2"),
    (r"^encoder\.(\d+)\.", r"encoder.block.\1.layer.1."),
    (r"^decoder\.(\d+)\.", r"decoder.block.\1.layer.2."),
    (r"around_\w+\.norm", "layer_norm"),
    (r"self_attention", "SelfAttention"),
    (r"cross_attention", "EncDecAttention"),
    (r"\.(q|k|v|o)(uery|ey|alue|utput)\.", r".\1."),
    (r"feed_forward", "DenseReluDense"),
    (r"\.gate\.", ".wi_0."),
    (r"\.contract\.", ".wo."),
]
FIXED = {
    "relative_attention_num_buckets": BUCKETS,
    "relative_attention_max_distance": FARTHEST,
    "layer_norm_epsilon": 1e-6,
}
EXAMPLES = (
    "translate English to German: The house is wonderful.",
    "translate English to French: Where is the train station?",
    "summarize: The river rose all night, and by morning the bridge was closed, so the children stayed at home.",
)


def feed_forward(config: Config) -> str:
    """Such as "relu" or "gated-gelu"."""
    return str(config.get("feed_forward_proj", "gated-gelu" if config.get("model_type") == "mt5" else "relu"))


def fits(config: Config, gated: bool) -> bool:
    kind, usual = feed_forward(config), all(config.get(name, it) == it for name, it in FIXED.items())
    known = kind.removeprefix("gated-") in ACTIVATIONS and kind.startswith("gated-") == gated
    return config.get("model_type") in ("t5", "mt5") and usual and known


def shape(config: Config) -> ModelConfig:
    kind = feed_forward(config)
    first_version = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    first_version = bool(first_version) and config["model_type"] == "t5"
    return ModelConfig(
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
        width=config["d_model"],
        heads=config["num_heads"],
        head_width=config["d_kv"],
        feed_forward=config["d_ff"],
        dropout=config.get("dropout_rate", 0.1),
        activation="gelu_tanh" if kind == "gated-gelu" else ACTIVATIONS[kind.removeprefix("gated-")],
        gated=kind.startswith("gated-"),
        max_length=512,
        positions="relative",
        norm_kind="rms",
        scale_scores=False,
        scale_embeddings=False,
        scale_output=first_version,
        tie_output=first_version,
    )


def processor(files: Files, model: ModelConfig) -> Processor:
    fields = common_fields(files, model.max_length)
    if TOKENIZER in files:
        return Processor(Pieces(read_tokenizer_json(files), **fields), model.max_length)
    pieces = read_sentencepiece(files, "spiece.model")
    ids = {pieces.id_to_piece(token): token for token in range(len(pieces))}
    gaps = json.loads(files.get("tokenizer_config.json", b"{}")).get("extra_ids", 100)
    if len(ids) + gaps <= fields["size"]:  # they come after the pieces, the last first
        ids |= {f"<extra_id_{gap}>": len(pieces) + gaps - 1 - gap for gap in range(gaps)}
    # mT5 has them among its pieces, as the beginnings of words.
    ids = {piece[1:] if piece.startswith("▁<extra_id_") else piece: token for piece, token in ids.items()}
    return Processor(SentencePieces(pieces, pieces, ids, **fields), model.max_length)


def family(name: str, gated: bool, expand: str) -> Family:
    return Family(
        name,
        lambda config: fits(config, gated),
        shape,
        processor,
        names=[*NAMES, (r"\.expand\.", f".{expand}.")],
        lacks=rf"{ONLY_OURS}|.*\.bias",
        examples=lambda files: EXAMPLES,
        learning_rate=5e-4,
    )


FAMILY = family("t5", gated=False, expand="wi")
GATED_FAMILY = family("t5-gated", gated=True, expand="wi_1")

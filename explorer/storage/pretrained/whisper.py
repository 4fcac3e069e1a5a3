"""OpenAI's multilingual Whisper, up to medium."""

import json
from pathlib import Path
from typing import Any

from explorer.data.audio import AudioConfig
from explorer.data.pretrained_tokenizers import PromptedBytes
from explorer.data.processor import Processor
from explorer.inference.engine import Engine, TrainingRange
from explorer.inference.replay import Head
from explorer.model.config import ModelConfig
from explorer.storage.checkpoint import Checkpoint
from explorer.storage.pretrained.family import PROJECTIONS, Family, assemble

NAMES = [
    (r"^model\.", ""),
    (r"\.layers\.", "."),
    (r"^encoder\.conv1", "audio.convolutions.0"),
    (r"^encoder\.conv2", "audio.convolutions.1"),
    (r"^encoder\.embed_positions\.weight", "source_positions.table"),
    (r"^decoder\.embed_positions\.weight", "target_positions.table"),
    (r"^decoder\.embed_tokens\.weight", "embedding.table"),
    (r"^(encoder|decoder)\.layer_norm", r"\1_norm"),
    (r"self_attn_layer_norm", "around_self_attention.norm"),
    (r"encoder_attn_layer_norm", "around_cross_attention.norm"),
    (r"final_layer_norm", "around_feed_forward.norm"),
    (r"self_attn\.", "self_attention."),
    (r"encoder_attn\.", "cross_attention."),
    (r"fc1", "feed_forward.expand"),
    (r"fc2", "feed_forward.contract"),
    *((rf"\.{theirs}_proj\.", f".{ours}.") for theirs, ours in PROJECTIONS.items()),
]


def fits(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") == "whisper"
        and config.get("vocab_size", 0) >= 51865
        and config.get("d_model", 0) <= 1024
    )


def read(folder: Path, config: dict[str, Any], vocabulary: Any) -> Checkpoint:
    generation = json.loads((folder / "generation_config.json").read_bytes())
    model = ModelConfig(
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        width=config["d_model"],
        heads=config["encoder_attention_heads"],
        feed_forward=config["encoder_ffn_dim"],
        max_length=config["max_target_positions"],
        positions="learned",
        source_positions="concatenated",
        position_base=10_000,
        activation="gelu",
        scale_embeddings=False,
    )
    vocabulary.encode_special_tokens = True  # a typed <|endoftext|> stays text
    tokenizer = PromptedBytes(
        vocabulary,
        config["vocab_size"],
        begin=generation["decoder_start_token_id"],
        end=generation["eos_token_id"],
        languages={
            token[2:-2]: id_ for token, id_ in sorted(generation["lang_to_id"].items(), key=lambda item: item[1])
        },
        tasks=generation["task_to_id"],
        no_timestamps=generation["no_timestamps_token_id"],
        suppressed=generation["suppress_tokens"],
        suppressed_first=generation["begin_suppress_tokens"],
    )
    processor = Processor(
        tokenizer, model.max_length, AudioConfig(16_000, config["num_mel_bins"], 30, 3, 2, padded=True)
    )
    network = assemble(model, processor, folder, NAMES)
    aligned = tuple(Head("cross", layer, head) for layer, head in generation.get("alignment_heads", []))
    return Checkpoint(Engine(network, processor, TrainingRange(0.15, 15, nat=False), aligned), "whisper", ("en:314",))


FAMILY = Family(fits, read)

"""Google's original T5, up to large."""

from pathlib import Path
from typing import Any

from explorer.data.pretrained_tokenizers import Pieces
from explorer.data.processor import Processor
from explorer.inference.engine import Engine, TrainingRange
from explorer.model.config import ModelConfig
from explorer.storage.checkpoint import Checkpoint
from explorer.storage.pretrained.family import PROJECTIONS, Family, assemble

NAMES = [
    (r"^shared\.weight", "embedding.table"),
    (r"^encoder\.block\.0\.layer\.0\.SelfAttention\.relative.*", "source_positions.biases"),
    (r"^decoder\.block\.0\.layer\.0\.SelfAttention\.relative.*", "target_positions.biases"),
    (r"^(encoder|decoder)\.final_layer_norm", r"\1_norm"),
    (r"\.block\.(\d+)\.layer\.0\.", r".\1.self_attention."),
    (r"^decoder\.block\.(\d+)\.layer\.1\.", r"decoder.\1.cross_attention."),
    (r"\.block\.(\d+)\.layer\.\d\.", r".\1.feed_forward."),
    (r"\.(SelfAttention|EncDecAttention|DenseReluDense)", ""),
    (r"\.(\w+)\.layer_norm", r".around_\1.norm"),
    (r"\.wi\.", ".expand."),
    (r"\.wo\.", ".contract."),
    *((rf"attention\.{theirs}\.", f"attention.{ours}.") for theirs, ours in PROJECTIONS.items()),
]
EXAMPLES = (
    "translate English to German: The house is wonderful.",
    "translate English to French: Where is the train station?",
    "summarize: The river rose all night, and by morning the bridge was closed, so the children stayed at home.",
)


def fits(config: dict[str, Any]) -> bool:
    plain = config.get("feed_forward_proj", "relu") == "relu" and config.get("tie_word_embeddings", True)
    heads_fill_the_width = config.get("d_kv", 0) * config.get("num_heads", 0) == config.get("d_model")
    return config.get("model_type") == "t5" and plain and heads_fill_the_width


def read(folder: Path, config: dict[str, Any], vocabulary: Any) -> Checkpoint:
    model = ModelConfig(
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
        width=config["d_model"],
        heads=config["num_heads"],
        feed_forward=config["d_ff"],
        max_length=512,
        positions="relative",
        norm_kind="rms",
        scale_scores=False,
        scale_embeddings=False,
        scale_output=True,
    )
    processor = Processor(
        Pieces(vocabulary, config["vocab_size"], config["decoder_start_token_id"], config["eos_token_id"]), 512
    )
    network = assemble(model, processor, folder, NAMES)
    return Checkpoint(Engine(network, processor, TrainingRange(1.5, 20, nat=False)), "t5", EXAMPLES)


FAMILY = Family(fits, read)

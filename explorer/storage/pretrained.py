"""Whisper's and T5's weights, renamed onto our own modules. Only JSON and safetensors are read."""

import json
import re
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from explorer.data.audio import AudioConfig
from explorer.data.codec import Codec
from explorer.data.pretrained_tokenizers import Pieces, PromptedBytes
from explorer.decoding.engine import Engine, Experience
from explorer.decoding.replay import Head
from explorer.messages import ExplorerError
from explorer.model.config import ModelConfig
from explorer.model.transformer import Transformer
from explorer.storage.checkpoint import Checkpoint, Weights, build_network

FILES = ("model.safetensors", "tokenizer.json", "generation_config.json")
PROJECTIONS = {"q": "query", "k": "key", "v": "value", "o": "output", "out": "output"}
WHISPER_NAMES = [
    (r"^model\.", ""),
    (r"\.layers\.", "."),
    (r"^encoder\.conv1", "audio.convolutions.0"),
    (r"^encoder\.conv2", "audio.convolutions.1"),
    (r"^encoder\.embed_positions\.weight", "source_positions.table"),
    (r"^decoder\.embed_positions\.weight", "target_positions.table"),
    (r"^decoder\.embed_tokens\.weight", "embedding.table"),
    (r"^(encoder|decoder)\.layer_norm", r"\1_norm"),
    (r"self_attn_layer_norm", "self_attention.norm"),
    (r"encoder_attn_layer_norm", "cross_attention.norm"),
    (r"final_layer_norm", "feed_forward.norm"),
    (r"self_attn\.", "self_attention.inner."),
    (r"encoder_attn\.", "cross_attention.inner."),
    (r"fc1", "feed_forward.inner.expand"),
    (r"fc2", "feed_forward.inner.contract"),
    *((rf"\.{theirs}_proj\.", f".{ours}.") for theirs, ours in PROJECTIONS.items()),
]
T5_NAMES = [
    (r"^shared\.weight", "embedding.table"),
    (r"^encoder\.block\.0\.layer\.0\.SelfAttention\.relative.*", "source_positions.relative.table"),
    (r"^decoder\.block\.0\.layer\.0\.SelfAttention\.relative.*", "target_positions.relative.table"),
    (r"^(encoder|decoder)\.final_layer_norm", r"\1_norm"),
    (r"\.block\.(\d+)\.layer\.0\.", r".\1.self_attention."),
    (r"^decoder\.block\.(\d+)\.layer\.1\.", r"decoder.\1.cross_attention."),
    (r"\.block\.(\d+)\.layer\.\d\.", r".\1.feed_forward."),
    (r"SelfAttention|EncDecAttention|DenseReluDense", "inner"),
    (r"layer_norm", "norm"),
    (r"\.wi\.", ".expand."),
    (r"\.wo\.", ".contract."),
    *((rf"inner\.{theirs}\.", f"inner.{ours}.") for theirs, ours in PROJECTIONS.items()),
]
T5_EXAMPLES = (
    "translate English to German: The house is wonderful.",
    "translate English to French: Where is the train station?",
    "summarize: The river rose all night, and by morning the bridge was closed, so the children stayed at home.",
)


def architecture(config: dict[str, Any], name: str) -> str:
    """Decided from `config.json` alone, before any weights are downloaded."""
    kind = config.get("model_type")
    if kind == "whisper" and config.get("vocab_size", 0) >= 51865 and config.get("d_model", 0) <= 1024:
        return "whisper"
    plain = config.get("feed_forward_proj", "relu") == "relu" and config.get("tie_word_embeddings", True)
    if kind == "t5" and plain and config.get("d_kv", 0) * config.get("num_heads", 0) == config.get("d_model"):
        return "t5"
    raise ExplorerError("error.architecture", name=name, kind=str(kind)[:40])


def read_pretrained(folder: Path, config: dict[str, Any], name: str) -> Checkpoint:
    from tokenizers import Tokenizer

    read = {"whisper": whisper, "t5": t5}[architecture(config, name)]
    for file in FILES[:2]:
        if not (folder / file).is_file():
            raise ExplorerError("error.pretrained_file", name=name, file=file)
    try:
        vocabulary = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # the library raises nothing more specific
        raise ValueError(error) from None
    return read(folder, config, vocabulary)


def whisper(folder: Path, config: dict[str, Any], vocabulary: Any) -> Checkpoint:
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
    codec = Codec(tokenizer, model.max_length, AudioConfig(16_000, config["num_mel_bins"], 30, 3, 2, padded=True))
    network = assemble(model, codec, load_file(folder / FILES[0]), WHISPER_NAMES)
    aligned = tuple(Head("cross", layer, head) for layer, head in generation.get("alignment_heads", []))
    return Checkpoint(Engine(network, codec, Experience(0.15, 15, nat=False), aligned), "whisper", ("en:314",))


def t5(folder: Path, config: dict[str, Any], vocabulary: Any) -> Checkpoint:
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
    codec = Codec(
        Pieces(vocabulary, config["vocab_size"], config["decoder_start_token_id"], config["eos_token_id"]), 512
    )
    network = assemble(model, codec, load_file(folder / FILES[0]), T5_NAMES)
    return Checkpoint(Engine(network, codec, Experience(1.5, 20, nat=False)), "t5", T5_EXAMPLES)


def assemble(model: ModelConfig, codec: Codec, theirs: Weights, names: list[tuple[str, str]]) -> Transformer:
    """A bias that the original lacks is 0 here, which computes the same. So is all that only NAT uses."""
    renamed = {}
    for name, tensor in theirs.items():
        for pattern, replacement in names:
            name = re.sub(pattern, replacement, name)
        renamed[name] = tensor
    network = build_network(model, codec)
    absent = re.compile(r".*\.bias|modes|length_predictor\..*")
    weights = {
        name: torch.zeros_like(ours) if name not in renamed and absent.fullmatch(name) else renamed[name]
        for name, ours in network.state_dict().items()
    }
    network.load_state_dict(weights)
    return network

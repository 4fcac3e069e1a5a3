"""The files of a `transformers` model. Only JSON, text, SentencePiece and safetensors are read."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from explorer.data.files import read_bytes

Config = dict[str, Any]
Files = Mapping[str, bytes]  # all but the weights, by name
CONFIG, GENERATION, TOKENIZER = "config.json", "generation_config.json", "tokenizer.json"
SINGLE, SHARDS, INDEX = "model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json"
USUAL_FILES = (GENERATION, TOKENIZER, "tokenizer_config.json")  # with these at hand, the Hub need not be asked
SMALL_FILES = (
    *(CONFIG, GENERATION, TOKENIZER, "vocab.json", "merges.txt", "added_tokens.json"),
    *("spiece.model", "source.spm", "target.spm"),
    # Only `transformers` reads these, when the model is saved back.
    *("tokenizer_config.json", "special_tokens_map.json", "normalizer.json"),
    *("preprocessor_config.json", "processor_config.json"),
)


def read_small_files(folder: Path) -> dict[str, bytes]:
    return {name: read_bytes(folder / name, 64 << 20) for name in SMALL_FILES if (folder / name).is_file()}


def weight_files(folder: Path) -> list[Path]:
    """None, unless all are there. Shards are found by their names, since an index could name any file at all."""
    if (folder / SINGLE).is_file():
        return [folder / SINGLE]
    shards = sorted(folder.glob(SHARDS))
    return shards if all(path.stem.endswith(f"-of-{len(shards):05}") for path in shards) else []


def file_names(folder: Path) -> list[str]:
    return [*(name for name in SMALL_FILES if (folder / name).is_file()), *(path.name for path in weight_files(folder))]


def read_weights(folder: Path) -> dict[str, Tensor]:
    return {name: tensor for path in weight_files(folder) for name, tensor in load_file(path).items()}


def read_json(files: Files, name: str) -> Config:
    return dict(json.loads(files[name]))


def as_json(config: Config) -> bytes:
    return (json.dumps(config, indent=2, sort_keys=True) + "\n").encode()


def read_tokenizer_json(files: Files) -> Any:
    from tokenizers import Tokenizer

    try:
        inner = Tokenizer.from_str(files[TOKENIZER].decode())
    except Exception as error:  # the library raises nothing more specific
        raise ValueError(error) from None
    inner.no_truncation()  # a tokenizer that was saved after use remembers to cut and to pad
    inner.no_padding()
    return inner


def read_byte_pairs(files: Files) -> Any:
    """Older folders have the vocabulary and the merges in place of `tokenizer.json`."""
    from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

    if TOKENIZER in files:
        return read_tokenizer_json(files)
    ids = read_json(files, "vocab.json")
    added = read_json(files, "added_tokens.json") if "added_tokens.json" in files else {}
    lines = files["merges.txt"].decode().splitlines()
    merges = [(line.split(" ")[0], line.split(" ")[-1]) for line in lines if line and not line.startswith("#version")]
    try:
        inner = Tokenizer(models.BPE(ids | added, merges))
    except Exception as error:
        raise ValueError(error) from None
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    special = [name for name in ("<s>", "</s>", "<pad>", "<unk>", "<mask>", "<|endoftext|>") if name in ids]
    inner.add_special_tokens([AddedToken(name, lstrip=name == "<mask>") for name in (*special, *added)])
    return inner


def read_sentencepiece(files: Files, name: str) -> Any:
    import sentencepiece

    return sentencepiece.SentencePieceProcessor(model_proto=files[name])

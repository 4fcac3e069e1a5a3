"""Pretrained models, mapped onto our own. Each family has a file here. Only JSON and safetensors are read."""

from pathlib import Path
from typing import Any

from explorer.messages import ExplorerError
from explorer.storage.checkpoint import Checkpoint
from explorer.storage.pretrained import t5, whisper
from explorer.storage.pretrained.family import FILES as FILES
from explorer.storage.pretrained.family import Family

FAMILIES = [whisper.FAMILY, t5.FAMILY]


def family_of(config: dict[str, Any], name: str) -> Family:
    for family in FAMILIES:
        if family.fits(config):
            return family
    raise ExplorerError("error.architecture", name=name, kind=str(config.get("model_type"))[:40])


def read_pretrained(folder: Path, config: dict[str, Any], name: str) -> Checkpoint:
    from tokenizers import Tokenizer

    read = family_of(config, name).read
    for file in FILES[:2]:
        if not (folder / file).is_file():
            raise ExplorerError("error.pretrained_file", name=name, file=file)
    try:
        vocabulary = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # the library raises nothing more specific
        raise ValueError(error) from None
    return read(folder, config, vocabulary)

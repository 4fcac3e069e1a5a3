"""Marian, as in Helsinki's OPUS-MT translators: the nearest of all to the paper's model."""

from explorer.data.pretrained_tokenizers import SentencePieces
from explorer.data.processor import Processor
from explorer.model.config import ModelConfig
from explorer.storage.pretrained.family import FAIRSEQ_NAMES, Family, fairseq_fits, fairseq_shape
from explorer.storage.pretrained.files import Config, Files, read_json, read_sentencepiece
from explorer.storage.pretrained.generation import common_fields

EXAMPLES = {
    ("en", "eng"): "My sister lost her book.",
    ("zh", "zho"): "我妹妹把她的书弄丢了。",
    ("es", "spa"): "Mi hermana perdió su libro.",
    ("fr", "fra"): "Ma sœur a perdu son livre.",
    ("de", "deu"): "Meine Schwester hat ihr Buch verloren.",
}


def fits(config: Config) -> bool:
    """A few have a vocabulary for each side, where our model has one."""
    return fairseq_fits(config, "marian") and bool(config.get("share_encoder_decoder_embeddings", True))


def shape(config: Config) -> ModelConfig:
    return fairseq_shape(config, "max_position_embeddings", norm="after", positions="concatenated")


def processor(files: Files, model: ModelConfig) -> Processor:
    source, target = (read_sentencepiece(files, f"{side}.spm") for side in ("source", "target"))
    tokenizer = SentencePieces(source, target, read_json(files, "vocab.json"), **common_fields(files, model.max_length))
    return Processor(tokenizer, model.max_length)


def examples(files: Files) -> tuple[str, ...]:
    """In its source language, if there is one here."""
    described = read_json(files, "tokenizer_config.json") if "tokenizer_config.json" in files else {}
    language = described.get("source_lang")
    return (next((text for codes, text in EXAMPLES.items() if language in codes), EXAMPLES["en", "eng"]),)


FAMILY = Family("marian", fits, shape, processor, FAIRSEQ_NAMES, examples=examples)

"""OpenAI's Whisper, multilingual or English-only, and the distilled models, which have fewer decoder layers."""

from dataclasses import replace
from typing import Any

from explorer.data.audio import AudioConfig
from explorer.data.pretrained_tokenizers import PromptedBytes
from explorer.data.processor import Processor
from explorer.inference.engine import TrainingRange
from explorer.model.config import ModelConfig
from explorer.storage.pretrained.family import FAIRSEQ_NAMES, ONLY_OURS, Family, fairseq_fits, fairseq_shape
from explorer.storage.pretrained.files import CONFIG, Config, Files, read_byte_pairs, read_json
from explorer.storage.pretrained.generation import common_fields, read_settings

NAMES = [
    (r"^embedding\.table", "model.decoder.embed_tokens.weight"),
    (r"^embedding\.output_table", "proj_out.weight"),
    (r"^audio\.convolutions\.0", "model.encoder.conv1"),
    (r"^audio\.convolutions\.1", "model.encoder.conv2"),
    *FAIRSEQ_NAMES,
]
MULTILINGUAL = 51_865  # tokens, at the least
POSITIONS_A_SECOND = 50
Choices = dict[str, tuple[int, ...]]


def shape(config: Config) -> ModelConfig:
    own = {"positions": "learned", "source_positions": "concatenated", "scale_embeddings": False}
    return fairseq_shape(config, "max_target_positions", **own)


def choices(inner: Any, settings: Config) -> tuple[Choices, Choices]:
    """The languages and the tasks, each with its default first. Their tokens stand together in the vocabulary."""
    codes = range(settings["decoder_start_token_id"] + 1, inner.token_to_id("<|translate|>"))
    languages = {"detect": tuple(codes)} | {inner.id_to_token(token)[2:-2]: (token,) for token in codes}
    tasks: Choices = {task: (inner.token_to_id(f"<|{task}|>"),) for task in ("transcribe", "translate")}
    named = [str(settings[option]).strip("<|>") for option in ("language", "task") if option in settings]
    forced = [(token,) for _, token in settings.get("forced_decoder_ids", ()) if not named]

    def default_first(found: Choices) -> Choices:
        return {name: tokens for name, tokens in found.items() if name in named or tokens in forced} | found

    return default_first(languages), default_first(tasks)


def processor(files: Files, model: ModelConfig) -> Processor:
    config, settings, inner = read_json(files, CONFIG), read_settings(files), read_byte_pairs(files)
    inner.encode_special_tokens = True  # a typed <|endoftext|> stays text
    multilingual = settings.get("is_multilingual", config["vocab_size"] >= MULTILINGUAL)
    languages, tasks = choices(inner, settings) if multilingual else ({}, {})
    prompt = [(rule, next(iter(found.values()))) for rule, found in (("language", languages), ("task", tasks)) if found]
    prompt.append(("no_timestamps_token_id", (int(inner.token_to_id("<|notimestamps|>")),)))
    fields = common_fields(files, model.max_length)
    if limit := fields["rules"].max_length:  # for Whisper, `transformers` does not count the prompt
        limit = min(limit + len(prompt) + ("max_new_tokens" not in settings), model.max_length)
    fields["rules"] = replace(fields["rules"], prompt=tuple(prompt), max_length=limit)
    fields["pad"] = fields["begin"]  # its own padding token is END, which is an answer
    seconds = config["max_source_positions"] // POSITIONS_A_SECOND
    audio = AudioConfig(16_000, config["num_mel_bins"], seconds, 3, 2, padded=True)
    return Processor(PromptedBytes(inner, languages=languages, tasks=tasks, **fields), model.max_length, audio)


FAMILY = Family(
    "whisper",
    lambda config: fairseq_fits(config, "whisper"),
    shape,
    processor,
    NAMES,
    lacks=rf"{ONLY_OURS}|.*\.key\.bias",
    examples=lambda files: ("en:314",),
    training_range=TrainingRange(0.15, 15, nat=False),
    learning_rate=2e-5,
    loaded_by="AutoModelForSpeechSeq2Seq",
)

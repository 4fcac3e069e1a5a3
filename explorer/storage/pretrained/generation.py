"""A pretrained model's generation settings, from its `generation_config.json` or else its `config.json`."""

from typing import Any

from explorer.data.rules import Rules
from explorer.storage.pretrained.files import CONFIG, GENERATION, Config, Files, as_json, read_json

USUAL_MAX_LENGTH = 20  # the library's default, which older releases wrote into every config
TOKENS = ("decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id")
FOR_ITS_TASK = (  # what its makers chose for the task that they trained it on
    *("min_length", "max_length", "min_new_tokens", "max_new_tokens", "no_repeat_ngram_size", "repetition_penalty"),
    *("num_beams", "length_penalty", "early_stopping", "do_sample", "temperature", "top_k", "top_p"),
)
FOR_ANY_TASK = (
    *("forced_bos_token_id", "forced_eos_token_id", "forced_decoder_ids"),
    *("bad_words_ids", "suppress_tokens", "begin_suppress_tokens"),
)
NOT_FOLLOWED = {  # with the values that do nothing
    "encoder_no_repeat_ngram_size": 0,
    "encoder_repetition_penalty": 1,
    "sequence_bias": None,
    "exponential_decay_length_penalty": None,
    "return_timestamps": False,
}


def read_settings(files: Files) -> Config:
    config = read_json(files, CONFIG)
    known = (*FOR_ITS_TASK, *FOR_ANY_TASK, *NOT_FOLLOWED)
    own = read_json(files, GENERATION) if GENERATION in files else {name: config.get(name) for name in known}
    given = {name: value for name, value in own.items() if value is not None}
    return {name: config[name] for name in TOKENS if config.get(name) is not None} | given


def not_followed(files: Files) -> list[str]:
    settings = read_settings(files)
    return [name for name, neutral in NOT_FOLLOWED.items() if settings.get(name, neutral) != neutral]


def with_settings(files: Files, settings: Config) -> dict[str, bytes]:
    """They then stand in `generation_config.json` alone."""
    config, moved = read_json(files, CONFIG), (*FOR_ITS_TASK, *FOR_ANY_TASK, *NOT_FOLLOWED)
    config = {name: value for name, value in config.items() if name not in moved}
    return {**files, CONFIG: as_json(config), GENERATION: as_json(settings | {"_from_model_config": False})}


def for_a_new_task(files: Files, longest: int) -> dict[str, bytes]:
    """A summariser's least length, say, would spoil what it is now taught to write."""
    dropped = (*FOR_ITS_TASK, *NOT_FOLLOWED)
    settings = {name: value for name, value in read_settings(files).items() if name not in dropped}
    return with_settings(files, settings | {"max_length": longest})


def common_fields(files: Files, longest: int) -> dict[str, Any]:
    """What every pretrained tokenizer is made with. `longest` is the most tokens that the model has positions for."""
    settings, size = read_settings(files), int(read_json(files, CONFIG)["vocab_size"])

    def tokens(given: Any) -> tuple[int, ...]:
        return tuple(token for token in map(int, given if isinstance(given, list) else [given]) if 0 <= token < size)

    begin, end, pad = (tokens(settings[name])[0] for name in TOKENS if name != "bos_token_id")
    first = tokens(settings.get("forced_bos_token_id", []))
    limit = settings.get("max_length", USUAL_MAX_LENGTH)
    limit = settings["max_new_tokens"] + 1 if "max_new_tokens" in settings else limit * (limit != USUAL_MAX_LENGTH)
    limit = min(int(limit), longest)
    rules = Rules(
        end,
        (("forced_bos_token_id", first),) if first else (),
        tokens(settings.get("suppress_tokens", [])),
        tokens(settings.get("begin_suppress_tokens", [])),
        tuple(phrase for phrase in map(tokens, settings.get("bad_words_ids", [])) if phrase not in ((), (end,))),
        int(settings.get("no_repeat_ngram_size", 0)),
        float(settings.get("repetition_penalty") or 1),
        int(settings["min_new_tokens"] + 1 if "min_new_tokens" in settings else settings.get("min_length", 0)),
        limit,
        forces_end=bool(limit) and "forced_eos_token_id" in settings,
    )
    return {"size": size, "begin": begin, "end": end, "pad": pad, "rules": rules}

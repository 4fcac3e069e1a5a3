"""From the options that a user gives, with texts in place of tokens, to a decoder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from explorer.data.processor import Processor
from explorer.decoding.decoder import Decoder
from explorer.decoding.mask_predict import Edit
from explorer.messages import ExplorerError
from explorer.settings import refuse_unknown, settings_of

TEXT_OPTIONS = ("prefix", "reference")
MOST_PASSES = 64


@contextmanager
def blaming(option: str) -> Iterator[None]:
    try:
        yield
    except ExplorerError as error:
        raise ExplorerError("error.in_option", name=option, cause=error.message) from None


def make_decoder(kind: type[Decoder], processor: Processor, options: dict[str, Any]) -> Decoder:
    """An option that is None has its default."""
    settings = settings_of(kind)
    refuse_unknown(options, list(settings))
    options = {name: value for name, value in options.items() if value is not None}
    for name, value in options.items():
        if name in TEXT_OPTIONS:
            with blaming(name):
                options[name] = as_tokens(value, processor)
        elif name == "edits":
            options[name] = as_edits(value, processor)
        elif settings[name].is_length:
            replace(settings[name], high=processor.max_length).check(value)
    return kind(**options)


def as_tokens(given: Any, processor: Processor) -> tuple[int, ...]:
    """From a text, or from a list of token ids and texts."""
    tokens: list[int] = []
    for part in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if isinstance(part, str):
            tokens += processor.split_target(part) if part.strip() else []
        elif isinstance(part, int) and 0 <= part < len(processor.tokenizer):
            tokens.append(part)
        else:
            raise ExplorerError("error.no_token", token=repr(part)[:40])
    if len(tokens) >= processor.max_length:
        raise ExplorerError("error.target_long", count=len(tokens), limit=processor.max_length - 1)
    return tuple(tokens)


def as_edits(given: Any, processor: Processor) -> tuple[Edit, ...]:
    try:
        edits = [Edit(*edit) for edit in given]
    except TypeError:
        raise ExplorerError("error.edit_form", most=MOST_PASSES) from None
    for place, (after, slot, token) in enumerate(edits):
        if not (isinstance(after, int) and isinstance(slot, int) and 0 <= after <= MOST_PASSES and slot >= 0):
            raise ExplorerError("error.edit_form", most=MOST_PASSES)
        if token is not None:
            tokens = as_tokens([token], processor)
            if len(tokens) != 1:
                raise ExplorerError("error.one_token", text=token, count=len(tokens))
            if processor.tokenizer.is_special(tokens[0]):
                raise ExplorerError("error.pin_special", token=processor.tokenizer.label(tokens[0]))
            edits[place] = Edit(after, slot, tokens[0])
    return tuple(edits)

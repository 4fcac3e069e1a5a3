"""Makes a `Decoder` of a plain function, and checks what that function asks and returns."""

import inspect
import operator
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, make_dataclass
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, TypeVar

from torch import Tensor

from explorer.decoding import DECODERS
from explorer.decoding.decoder import Autoregressive, Decoder
from explorer.decoding.model import Model
from explorer.messages import ExplorerError, Message
from explorer.model.modes import Mode
from explorer.own_code import watchdog
from explorer.own_code.function import OwnFunction
from explorer.settings import between

T = TypeVar("T")
QUESTIONS_A_TOKEN = 32  # enough for a wide beam that asks about its branches one by one
TAKEN = ("prefix", "reference", "edits", "unchanged", "held", "off")  # options that mean something to the app


class Bounds(NamedTuple):
    """What a model can be asked."""

    vocabulary: int
    longest: int  # tokens that the decoder can read
    modes: Collection[Mode]


class CheckedModel:
    """The `model` that the user's function gets. It has the methods of `decoding.model.Model`."""

    def __init__(self, model: Any, own: OwnFunction) -> None:
        self._model, self._own, self._questions = model, own, 0
        self.modes_asked: set[Mode] = set()
        self.limit, self.end, self.blank, self.canvas = model.limit, model.end, model.blank, model.canvas
        self.vocabulary: int = model.bounds.vocabulary

    def next_token(self, tokens: Any) -> Tensor:
        return self._ask(Mode.AR, self._model.next_token, self._prefix(tokens))

    def next_token_for_each(self, outputs: Any) -> Tensor:
        prefixes = [self._prefix(tokens) for tokens in outputs]
        if len(set(map(len, prefixes))) != 1:
            raise ExplorerError("code.one_length")
        return self._ask(Mode.AR, self._model.next_token_for_each, prefixes)

    def every_next_token(self, tokens: Any) -> Tensor:
        return self._ask(Mode.AR, self._model.every_next_token, self._prefix(tokens))

    def lengths(self) -> Tensor:
        return self._ask(Mode.EXACT, self._model.lengths, is_pass=False)

    def fill(self, slots: Any) -> Tensor:
        slots = as_ids(slots, self.vocabulary)
        if not 0 < len(slots) <= self._model.bounds.longest:
            raise ExplorerError("code.slot_count", count=len(slots), most=self._model.bounds.longest)
        return self._ask(Mode.EXACT, self._model.fill, slots)

    def _prefix(self, tokens: Any) -> list[int]:
        ids = as_ids(tokens, self.vocabulary)
        if len(ids) >= self._model.bounds.longest:
            raise ExplorerError("code.past_limit", count=len(ids))
        return ids

    def _ask(self, mode: Mode, question: Callable[..., Tensor], *arguments: Any, is_pass: bool = True) -> Tensor:
        if mode not in self._model.bounds.modes:
            raise ExplorerError("code.ar_only")
        self._questions += 1
        if self._questions > QUESTIONS_A_TOKEN * max(self.limit, 16):
            raise ExplorerError("code.many_questions", count=self._questions - 1)
        self.modes_asked |= {mode} if is_pass else set()
        watchdog.stop()  # the model's time is not the user's
        answer = question(*arguments).clone()
        self._own.start_clock()
        return answer


def as_ids(tokens: Any, vocabulary: int) -> list[int]:
    """From a list, a tuple, an array or a tensor. Not from a generator, whose code would run unguarded."""
    try:
        len(tokens)
        ids = [operator.index(token) for token in tokens]
    except TypeError:
        raise ExplorerError("code.not_tokens", value=repr(tokens)[:60]) from None
    if outside := [token for token in ids if not 0 <= token < vocabulary]:
        raise ExplorerError("code.no_such_token", token=outside[0], last=vocabulary - 1)
    return ids


@dataclass(frozen=True, kw_only=True)
class OwnDecoder(Autoregressive):
    """It is offered for every model, since only running it shows whether it needs NAT."""

    own: ClassVar[OwnFunction]

    @property
    def options(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(self) if option.name != "prefix"}

    def decode(self, model: Model) -> list[int]:
        checked = CheckedModel(model, self.own)
        found = self.own(checked, **self.options)
        try:
            tokens = as_ids(found, checked.vocabulary)
        except ExplorerError as error:
            raise self.own.fault(Message("code.bad_output", {"cause": error.message})) from None
        faults = {
            "code.never_asks": not checked.modes_asked,
            "code.keeps_end": model.end in tokens,
            "code.keeps_blank": Mode.EXACT in checked.modes_asked and model.blank in tokens,
        }
        if any(faults.values()):
            raise self.own.fault(Message(next(key for key, at_fault in faults.items() if at_fault)))
        return tokens


def name_beside(name: str, ours: Collection[str]) -> str:
    """The user's `greedy` is called `my_greedy`, so that both can be chosen."""
    return name_beside(f"my_{name}", ours) if name in ours else name


@lru_cache(maxsize=64)
def own_decoder(own: OwnFunction, name: str) -> type[OwnDecoder]:
    """The function's parameters that have a number, a switch or a text as their default become its options."""
    options = []
    for parameter in list(inspect.signature(own.function).parameters.values())[1:]:
        kind, default = float if parameter.annotation is float else type(parameter.default), parameter.default
        is_free = parameter.name not in (*TAKEN, "name", "own") and not hasattr(OwnDecoder, parameter.name)
        is_plain = isinstance(default, str) or (isinstance(default, int | float) and abs(default) < 2**63)
        if is_free and is_plain and kind in (int, float, bool, str):
            numeric = kind in (int, float)
            options.append(
                (parameter.name, kind, between(-(2**63), 2**63, default) if numeric else field(default=default))
            )
    namespace = {"name": name, "own": own}
    return make_dataclass("OwnDecoder", options, bases=(OwnDecoder,), namespace=namespace, frozen=True, kw_only=True)


def counterpart(decoder: OwnDecoder, first_pass: Mode) -> tuple[str, dict[str, Any]]:
    """The built-in decoder, and its options, that the user's is set beside. Two are known by their exercises' names."""
    exercises = {"beam": {"length_penalty": 0}, "mask-predict": {"candidates": 1}}
    name = decoder.own.name.removeprefix("my_").removesuffix("_search").replace("_", "-")
    if name not in exercises or first_pass not in DECODERS[name].modes:
        return "greedy" if first_pass is Mode.AR else "nat-length", {}
    ours: type[Decoder] = DECODERS[name]
    shared = {option.name: decoder.options[option.name] for option in fields(ours) if option.name in decoder.options}
    return name, exercises[name] | shared

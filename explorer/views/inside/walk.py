"""One token at one stop: its tensors through the probe, and the pieces that every stop's page is made of."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pygments.lexers.python import PythonLexer
from pygments.token import Token, is_token_subtype
from torch import Tensor

from explorer.analysis.differences import built_in_replay
from explorer.inference.replay import Replay
from explorer.inference.runner import strike_out
from explorer.inference.trace import Slot
from explorer.messages import Voice
from explorer.model.modes import Mode
from explorer.model.transformer import Transformer
from explorer.own_code.function import OwnFunction
from explorer.own_code.parts import Parts, parts_of
from explorer.views.cell import vectors
from explorer.views.inside.route import Stop
from explorer.views.maps import Maps
from explorer.views.nodes import Node, h

CODE_COLOURS = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Literal: "literal",
    Token.Name.Function: "defined",
}


@dataclass
class Walk:
    maps: Maps
    step: int
    hypothesis: int
    stop: Stop
    layer: int
    column: int  # the token's place among `labels`
    say: Voice
    head: int = 0

    @property
    def network(self) -> Transformer:
        return self.maps.trace.replay.network

    @cached_property
    def picked(self) -> tuple[Mode, tuple[Slot, ...]]:
        return self.maps.trace.pick(self.step, self.hypothesis)

    @cached_property
    def read(self) -> tuple[int, ...]:
        return tuple(slot.read for slot in self.picked[1])

    @cached_property
    def labels(self) -> list[str]:
        if self.stop.side == "decoder":
            return self.maps.trace.read_labels(self.picked[0], self.read)
        return list(self.maps.axis.describe(self.say, keys=False)["labels"])

    @property
    def position(self) -> int:
        return self.column if self.stop.side == "decoder" else self.maps.axis.positions(self.column)[0]

    @property
    def place(self) -> str:
        """The probe's name for where the stop is."""
        return f"{self.stop.side}.{self.layer}.{self.stop.sublayer}" if self.stop.sublayer else self.stop.side

    @property
    def parts(self) -> Parts:
        return parts_of(self.network)

    def tensors(self, *names: str, replay: Replay | None = None) -> list[Tensor]:
        """Whole tensors, batch and all. A name with no dot is one of this stop's."""
        full = [name if "." in name else f"{self.place}.{name}" for name in names]
        replay = replay or self.maps.trace.replay
        seen = (
            replay.encoder(*full) if self.stop.side == "encoder" else replay.decoder(self.read, self.picked[0], *full)
        )
        return [seen[name].detach().cpu() for name in full]

    def allowed(self, logits: Tensor) -> Tensor:
        """[1, slot, vocabulary]: False for the tokens that decoding may not write there."""
        marks = np.zeros(logits.shape, np.float32)
        strike_out(marks, self.maps.trace.tokenizer, self.picked[0])
        marks = self.maps.trace.tokenizer.rules.apply(marks, [tuple(self.read)], 0).scores
        return torch.from_numpy(marks > -np.inf)

    def written_label(self, token: int) -> str:
        return self.maps.trace.written_labels(self.picked[0], [token])[0]

    def of_token(self, tensor: Tensor) -> Tensor:
        return tensor[0, self.position]

    def beside_built_in(self, tensor: str, *names: str) -> list[Node]:
        """If any of these parts is the user's: a note, and the token's numbers beside the built-in model's."""
        if not (own := [name for name in names if name in self.parts]):
            return []
        replays = {"code.with_yours": None, "code.with_built_in": built_in_replay(self.maps.trace.replay)}
        found = (self.tensors(tensor, replay=replay)[0] for replay in replays.values())
        shown = {self.say(key): x.flatten(end_dim=-2)[self.position] for key, x in zip(replays, found, strict=True)}
        numbers = (first_numbers(*entry) for entry in shown.items())
        return [
            h("p.note", self.say("code.stop", names=", ".join(own))),
            vectors(self.say("code.beside"), shown, self.say, *numbers),
            *own_source(*(self.parts[name] for name in own)),
        ]


def formula(text: str) -> Node:
    return h("p.formula", text)


def shape(say: Voice, sizes: Sequence[int], *axes: str) -> Node:
    """The batch, if `sizes` begin with one, is left out."""
    named = (say(f"size.{axis}", size=size) for size, axis in zip(sizes[-len(axes) :], axes, strict=True))
    return h("p.shape", f"{say('inside.tensor')} [{', '.join(named)}]")


def first_numbers(name: str, vector: Tensor) -> Node:
    numbers = [f"{x:.3f}" for x in vector[: 8 if len(vector) <= 8 else 6].tolist()] + ["…"] * (len(vector) > 8)
    return h("p.shape.values", f"{name} = [{', '.join(numbers)}]")


@cache
def source_lines(function: Callable[..., Any]) -> str:
    """The function as it stands in the file, less its docstring."""
    text = textwrap.dedent(inspect.getsource(function))
    lines, definition = text.splitlines(), ast.parse(text).body[0]
    if isinstance(definition, ast.FunctionDef) and ast.get_docstring(definition):
        del lines[definition.body[0].lineno - 1 : definition.body[0].end_lineno]
    return "\n".join(lines)


def helpers_of(part: object) -> list[Callable[..., Any]]:
    """The plain functions that the file of a part's class defines or imports."""
    functions = inspect.getmembers(inspect.getmodule(part), inspect.isfunction)
    return [function for _, function in functions if function.__module__.startswith("explorer.")]


@lru_cache(maxsize=128)
def highlighted(source: str) -> Node:
    """Each line is a block of its own, so that a long one wraps under its own indent."""
    lines: list[list[Any]] = [[]]
    for kind, text in PythonLexer().get_tokens(source):
        colour = next((name for general, name in CODE_COLOURS.items() if is_token_subtype(kind, general)), None)
        for part in text.splitlines(keepends=True):
            lines[-1].append(h(f"span.{colour}", part) if colour else part)
            if part.endswith("\n"):
                lines.append([])
    indents = (len(line) - len(line.lstrip(" ")) for line in source.strip("\n").splitlines())
    blocks = (
        h("span.line", line, style=f"--indent:{indent + 4}ch") for line, indent in zip(lines, indents, strict=False)
    )
    return h("pre", h("code", blocks))


def own_source(*functions: OwnFunction) -> list[Node]:
    return [
        h("div.card.own-code", h("small", f"{own.file} · {own.name}"), highlighted(own.source)) for own in functions
    ]


def code(*functions: Callable[..., Any]) -> list[Node]:
    def file(function: Callable[..., Any]) -> str:
        return "/".join(Path(inspect.getfile(inspect.unwrap(function))).parts[-3:])

    return [h("div.card", h("small", f"{file(f)} · {f.__qualname__}"), highlighted(source_lines(f))) for f in functions]

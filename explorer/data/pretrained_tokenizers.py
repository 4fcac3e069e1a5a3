"""The vocabularies of pretrained models."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.data.rules import Rules
from explorer.data.tokenizers import WORD_START, Tokenizer, Tokens, subword_label
from explorer.messages import ExplorerError

# Byte-level BPE writes each byte as a printable character: most as themselves, the others from U+0100 on.
PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
BYTE_OF = {chr(byte): byte for byte in PRINTABLE}
BYTE_OF |= {chr(0x100 + index): byte for index, byte in enumerate(sorted(set(range(256)) - set(PRINTABLE)))}


@dataclass(kw_only=True)
class Pretrained(Tokenizer):
    size: int  # rows of the embedding table, which may have a few to spare
    begin: int
    end: int
    pad: int  # any token that is never an answer will do
    rules: Rules
    source_prompt: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        self.prompt_length = len(self.rules.prompt)

    def __len__(self) -> int:
        return self.size

    def label(self, token: int) -> str:
        """BART's decoder begins with END."""
        return {self.begin: "BEGIN", self.end: "END"}.get(token) or self.piece(token)

    def checked(self, tokens: Tokens) -> Tokens:
        """A tokenizer can have more tokens than its model has rows: `<mask>` in bart-large-cnn."""
        for token, label in zip(tokens.ids, tokens.labels, strict=True):
            if token >= self.size:
                raise ExplorerError("error.no_token", token=repr(label))
        return tokens

    def strike_out(self, logits: NDArray[np.float32], start: int) -> None:
        """Only its `rules` say what it may not write."""

    def describe(self) -> dict[str, Any]:
        return {"kind": "pretrained"}


@dataclass
class Pieces(Pretrained):
    """SentencePiece-style pieces from a `tokenizer.json`, as T5 has."""

    inner: Any  # a tokenizers.Tokenizer

    def split(self, text: str) -> Tokens:
        found = self.inner.encode(text, add_special_tokens=False)
        unknown = self.inner.token_to_id("<unk>")
        labels = [
            text[start:stop].strip() if token in (unknown, self.begin, self.end) else self.label(token)
            for token, (start, stop) in zip(found.ids, found.offsets, strict=True)
        ]
        return self.checked(Tokens.of(found.ids, labels, unknown))

    def piece(self, token: int) -> str:
        return subword_label(self.inner.id_to_token(token) or "UNUSED")

    def join(self, tokens: Sequence[int]) -> str:
        return str(self.inner.decode(list(tokens))).strip()


@dataclass
class SentencePieces(Pretrained):
    """From SentencePiece's own files. Marian has one for each side, and one table of ids for the pieces of both."""

    source: Any  # a sentencepiece.SentencePieceProcessor
    target: Any
    ids: Mapping[str, int]
    special = re.compile(r"(^>>\w+<<|<extra_id_\d+>)")  # Marian's target language, and T5's gaps

    @cached_property
    def pieces(self) -> dict[int, str]:
        return {token: piece for piece, token in self.ids.items()}

    def split_with(self, model: Any, text: str) -> Tokens:
        pieces, unknown = list[str](), self.ids["<unk>"]
        for part in self.special.split(text):
            pieces += [part] if part in self.ids and self.special.match(part) else model.encode(part, out_type=str)
        return Tokens.of([self.ids.get(piece, unknown) for piece in pieces], list(map(subword_label, pieces)), unknown)

    def split_source(self, text: str) -> Tokens:
        return self.split_with(self.source, text)

    def split(self, text: str) -> Tokens:
        return self.split_with(self.target, text)

    def piece(self, token: int) -> str:
        return subword_label(self.pieces.get(token, "UNUSED"))

    def join(self, tokens: Sequence[int]) -> str:
        silent = (self.begin, self.end, self.pad, self.ids["<unk>"])
        pieces = [self.pieces.get(token, "") for token in tokens if token not in silent]
        text = self.target.decode_pieces([piece for piece in pieces if not piece.startswith("<extra_id_")])
        return str(text).replace(WORD_START, " ").strip()


@dataclass
class Bytes(Pieces):
    """Byte-level pieces, as BART has. No character is unknown to them."""

    verbatim = True
    before = ""  # every text

    @cached_property
    def added(self) -> set[int]:
        return set(self.inner.get_added_tokens_decoder())

    def split(self, text: str) -> Tokens:
        ids = self.inner.encode(self.before + text, add_special_tokens=False).ids
        labels = [
            self.piece(it) if it in self.added else label for it, label in zip(ids, self.labels(ids), strict=True)
        ]
        return self.checked(Tokens(ids, labels, []))

    def bytes_of(self, token: int) -> bytes:
        piece = "" if token in self.added else self.inner.id_to_token(token) or ""
        return bytes(BYTE_OF[character] for character in piece)

    def piece(self, token: int) -> str:
        if data := self.bytes_of(token):
            return word_label(data.decode(errors="backslashreplace"))
        return str(self.inner.id_to_token(token) or "UNUSED")

    def labels(self, tokens: Sequence[int]) -> list[str]:
        """A token that holds part of a character shows the whole character, and which part: `今 1/2`."""
        owners = [place for place, token in enumerate(tokens) for _ in self.bytes_of(token)]
        texts, at = [""] * len(tokens), 0
        for character in b"".join(map(self.bytes_of, tokens)).decode(errors="surrogateescape"):
            data = character.encode(errors="surrogateescape")
            sharing = list(dict.fromkeys(owners[at : at + len(data)]))
            at += len(data)
            for part, place in enumerate(sharing, start=1):
                shown = data.decode(errors="backslashreplace")
                texts[place] += shown if len(sharing) == 1 else f"{shown} {part}/{len(sharing)} "
        labels = [
            word_label(text.rstrip(" ") or " ") if text else self.label(token)
            for token, text in zip(tokens, texts, strict=True)
        ]
        if owners and len(tokens) > 1 and not self.before:  # the first word has no space before it, yet continues none
            labels[owners[0]] = labels[owners[0]].removeprefix("·") or "·"
        return labels


@dataclass(kw_only=True)
class PromptedBytes(Bytes):
    """Whisper's. Its prompt is the language, the task and "no timestamps"; in English-only models, just the last."""

    languages: Mapping[str, tuple[int, ...]]  # the tokens that each choice allows. To detect is to allow them all.
    tasks: Mapping[str, tuple[int, ...]]
    verbatim = False
    before = " "

    def prompts(self) -> dict[str, list[str]]:
        return {"language": list(self.languages), "task": list(self.tasks)} if self.languages else {}

    def prompted(self, **chosen: str) -> Tokenizer:
        allowed = {"language": self.languages, "task": self.tasks}
        prompt = ((rule, allowed[rule][chosen[rule]] if rule in chosen else usual) for rule, usual in self.rules.prompt)
        return replace(self, rules=replace(self.rules, prompt=tuple(prompt)))


def word_label(text: str) -> str:
    return subword_label(re.sub("^ ", WORD_START, text))

"""Text to token ids and back."""

import io
import math
import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explorer.data.rules import Rules

SPECIALS = PAD, BEGIN, END, BLANK, UNKNOWN = range(5)
SPECIAL_LABELS = ("PAD", "BEGIN", "END", "BEGIN", "UNKNOWN")  # a blank slot has its own id but reads BEGIN
WORD_START = "▁"
VISIBLE = str.maketrans({WORD_START: "␣", "\n": "↵", "\t": "⇥"})


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    labels: list[str]  # as typed, for unknown tokens too
    unknown: list[str]

    @classmethod
    def of(cls, ids: list[int], labels: list[str], unknown: int = UNKNOWN) -> "Tokens":
        return cls(ids, labels, [label for id_, label in zip(ids, labels, strict=True) if id_ == unknown])


class Tokenizer(ABC):
    begin, end, pad = BEGIN, END, PAD
    rules = Rules()  # a pretrained model's generation settings
    prompt_length = 0  # so many tokens of every output are a prompt, not text
    source_prompt: tuple[int, ...] = ()  # tokens that go before every source
    closed = False  # a closed vocabulary is the task's whole language: anything else is a typing mistake
    verbatim = False  # it learned from texts with line breaks, tabs or runs of spaces, and keeps those in its inputs

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def split(self, text: str) -> Tokens: ...

    @abstractmethod
    def piece(self, token: int) -> str: ...

    @abstractmethod
    def join(self, tokens: Sequence[int]) -> str: ...

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What `config.json` holds."""

    def encode(self, text: str) -> list[int]:
        return self.split(text).ids

    def split_source(self, text: str) -> Tokens:
        """Nearly always as a target is split."""
        return self.split(text)

    def strike_out(self, logits: NDArray[np.float32], start: int) -> None:
        """Set to -inf what may not be written, in logits [row, slot, token] whose first slot is at `start`."""
        logits[..., :END] = logits[..., END + 1 : len(SPECIALS)] = -math.inf

    def is_special(self, token: int) -> bool:
        return token in SPECIALS

    def find_label(self, label: str) -> int | None:
        """The token that the page shows under a label that is not simply its text, such as `END` or `·ing`."""
        if label != "END" and not re.search(r"^·.|[␣↵⇥]|^<\|", label):
            return None
        return next((token for token in range(len(self)) if self.label(token) == label), None)

    def label(self, token: int) -> str:
        return SPECIAL_LABELS[token] if token in SPECIALS else self.piece(token)

    def labels(self, tokens: Sequence[int]) -> list[str]:
        """Where a token can be part of a character, its neighbours decide its label."""
        return [self.label(token) for token in tokens]

    def prompts(self) -> dict[str, list[str]]:
        """The options that choose the prompt, and their choices."""
        return {}

    def prompted(self, **chosen: str) -> "Tokenizer":
        return self


class Symbols(Tokenizer):
    """A token is one character, or one word."""

    def __init__(
        self,
        symbols: Iterable[str],
        unit: Literal["character", "word"] = "character",
        closed: bool = False,
        verbatim: bool = False,
    ) -> None:
        self.symbols, self.unit, self.closed, self.verbatim = list(symbols), unit, closed, verbatim
        self.ids = {symbol: id_ for id_, symbol in enumerate(self.symbols, start=len(SPECIALS))}
        self.pattern = re.compile(r"\w+|\S" if unit == "word" else r"(?s)." if verbatim or " " in self.ids else r"\S")

    def __len__(self) -> int:
        return len(SPECIALS) + len(self.symbols)

    def split(self, text: str) -> Tokens:
        pieces = self.pattern.findall(text)
        ids = [self.ids.get(piece.lower() if self.closed else piece, UNKNOWN) for piece in pieces]
        return Tokens.of(ids, [piece.replace(" ", "␣").translate(VISIBLE) for piece in pieces])

    def piece(self, token: int) -> str:
        return self.symbols[token - len(SPECIALS)].replace(" ", "␣").translate(VISIBLE)

    def join(self, tokens: Sequence[int]) -> str:
        pieces = ("⁇" if token in SPECIALS else self.symbols[token - len(SPECIALS)] for token in tokens)
        return (" " if self.unit == "word" else "").join(pieces)

    def describe(self) -> dict[str, Any]:
        return {"kind": "symbols", "symbols": self.symbols, "unit": self.unit, "closed": self.closed}


class Subwords(Tokenizer):
    """SentencePiece: frequent words are one token, rare ones several."""

    def __init__(self, proto: bytes, verbatim: bool = False) -> None:
        import sentencepiece

        self.proto, self.verbatim = proto, verbatim
        self.processor = sentencepiece.SentencePieceProcessor(model_proto=proto)
        self.known_label = cache(lambda token, pieces=self.processor: subword_label(pieces.id_to_piece(token)))

    @classmethod
    def learn(cls, texts: Sequence[str], size: int, verbatim: bool = False) -> "Subwords":
        """`size` is a wish: every character gets a token, and a small corpus gives fewer pieces."""
        import sentencepiece

        characters = set().union(*texts) | {" "}
        proto = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=proto,
            model_type="bpe",
            vocab_size=max(size, len(characters) + len(SPECIALS) + 16),
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",  # the default would turn 2² into 22
            max_sentence_length=1 << 16,
            remove_extra_whitespaces=not verbatim,
            allow_whitespace_only_pieces=verbatim,
            user_defined_symbols=sorted(characters & {"\n", "\t"}),
            pad_id=PAD,
            bos_id=BEGIN,
            eos_id=END,
            unk_id=UNKNOWN,
            # The usual names (<s>, <unk>) could occur in a user's text; these private-use characters do not.
            pad_piece="\U0010fff0",
            bos_piece="\U0010fff1",
            eos_piece="\U0010fff2",
            control_symbols=["\U0010fff3"],  # takes the one free id, BLANK
            unk_piece="\U0010fff4",
            minloglevel=2,
        )
        return cls(proto.getvalue(), verbatim)

    def with_pieces(self, pieces: Sequence[str], control: bool = False) -> "Subwords":
        """Every token keeps its id, and the new pieces are merged last. No text is ever split into a `control` piece.

        The model is a protocol buffer, in which a further entry of a list may simply be written at the end.
        """
        proto = self.proto
        for token, piece in enumerate(map(str.encode, pieces), start=len(self)):
            entry = struct.pack(f"<BB{len(piece)}sBfBB", 0x0A, len(piece), piece, 0x15, -token, 0x18, 1 + 2 * control)
            proto += bytes([0x0A, len(entry)]) + entry
        return type(self)(proto, self.verbatim)

    def __len__(self) -> int:
        return len(self.processor)

    def encode(self, text: str) -> list[int]:
        return list(self.processor.encode(text))

    def split(self, text: str) -> Tokens:
        if UNKNOWN not in (ids := self.encode(text)):
            return Tokens(ids, list(map(self.known_label, ids)), [])
        return Tokens.of(ids, [subword_label(piece) for piece in self.processor.encode(text, out_type=str)])

    def piece(self, token: int) -> str:
        return subword_label(self.processor.id_to_piece(token))

    def join(self, tokens: Sequence[int]) -> str:
        return str(self.processor.decode(list(tokens)))

    def describe(self) -> dict[str, Any]:
        return {"kind": "sentencepiece"}


def subword_label(piece: str) -> str:
    """A piece that starts a word reads as it is; a Latin one that continues a word gets a dot: `sleep` `·ing`."""
    if piece.startswith(WORD_START):
        return (piece[1:] if piece.strip(WORD_START) else piece).translate(VISIBLE)
    return f"·{piece}" if piece[:1].isalnum() and piece < "\u2e80" else piece.translate(VISIBLE)

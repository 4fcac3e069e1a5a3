"""The vocabularies of pretrained models, read from their `tokenizer.json`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.data.tokenizers import WORD_START, Tokenizer, Tokens, subword_label
from explorer.messages import ExplorerError

# Byte-level BPE writes each byte as a printable character: most as themselves, the others from U+0100 on.
PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
BYTE_OF = {chr(byte): byte for byte in PRINTABLE}
BYTE_OF |= {chr(0x100 + index): byte for index, byte in enumerate(sorted(set(range(256)) - set(PRINTABLE)))}


@dataclass
class Pieces(Tokenizer):
    """SentencePiece-style pieces, as T5 has."""

    inner: Any  # a tokenizers.Tokenizer
    size: int  # rows of the embedding table, which may have a few to spare
    begin: int = 0
    end: int = 1

    def __len__(self) -> int:
        return self.size

    def split(self, text: str) -> Tokens:
        found = self.inner.encode(text, add_special_tokens=False)
        unknown = self.inner.token_to_id("<unk>")
        labels = [
            text[start:stop].strip() if token in (unknown, self.begin, self.end) else self.label(token)
            for token, (start, stop) in zip(found.ids, found.offsets, strict=True)
        ]
        return Tokens.of(found.ids, labels, unknown)

    def piece(self, token: int) -> str:
        return subword_label(self.inner.id_to_token(token) or "UNUSED")

    def label(self, token: int) -> str:
        return {self.begin: "BEGIN", self.end: "END"}.get(token) or self.piece(token)

    def join(self, tokens: Sequence[int]) -> str:
        return str(self.inner.decode(list(tokens))).strip()

    def strike_out(self, logits: NDArray[np.float32], start: int) -> None:
        pass

    def describe(self) -> dict[str, Any]:
        raise ExplorerError("error.save_pretrained")


@dataclass(kw_only=True)
class PromptedBytes(Pieces):
    """Byte-level pieces, after a prompt of three tokens: the language, the task and "no timestamps"."""

    languages: Mapping[str, int]
    tasks: Mapping[str, int]
    no_timestamps: int
    suppressed: list[int]
    suppressed_first: list[int]
    language: str = "detect"
    task: str = "transcribe"
    prompt_length = 3

    def prompts(self) -> dict[str, list[str]]:
        return {"language": ["detect", *self.languages], "task": list(self.tasks)}

    def prompted(self, **chosen: Any) -> Tokenizer:
        return replace(self, **chosen)

    def strike_out(self, logits: NDArray[np.float32], start: int) -> None:
        """To detect the language is to let the model write the first token, among the languages."""
        languages = list(self.languages.values()) if self.language == "detect" else [self.languages[self.language]]
        prompt = [languages, [self.tasks[self.task]], [self.no_timestamps]]
        for slot, allowed in enumerate(prompt[start : start + logits.shape[1]]):
            kept = logits[:, slot, allowed]
            logits[:, slot] = -math.inf
            logits[:, slot, allowed] = kept
        first = self.prompt_length - start  # the slot of the text's first token
        logits[:, max(first, 0) :, self.suppressed] = -math.inf
        if 0 <= first < logits.shape[1]:
            logits[:, first, self.suppressed_first] = -math.inf

    def split(self, text: str) -> Tokens:
        ids = self.inner.encode(f" {text}", add_special_tokens=False).ids
        return Tokens(ids, self.labels(ids), [])

    def bytes_of(self, token: int) -> bytes:
        piece = self.inner.id_to_token(token) or ""
        return bytes(BYTE_OF[character] for character in piece) if token < self.end else b""

    def piece(self, token: int) -> str:
        if token >= self.end:
            return str(self.inner.id_to_token(token) or "UNUSED")
        return word_label(self.bytes_of(token).decode(errors="backslashreplace"))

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
        return [
            word_label(text.rstrip(" ") or " ") if text else self.label(token)
            for token, text in zip(tokens, texts, strict=True)
        ]


def word_label(text: str) -> str:
    return subword_label(re.sub("^ ", WORD_START, text))

"""The vocabulary of a model that writes several languages. The source's first token tells it which.

Whisper has that token at the start of its output. In the source it also reaches the decoders that write all at once.
"""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.data.tokenizers import SPECIALS, Subwords, Tokenizer


class Directed(Subwords):
    def __init__(self, proto: bytes, verbatim: bool = False) -> None:
        super().__init__(proto, verbatim)
        marks = (token for token in range(len(SPECIALS), len(self)) if self.processor.is_control(token))
        self.languages = {self.piece(token).strip("<|>"): token for token in marks}
        self.source_prompt = tuple(self.languages.values())[:1]

    @classmethod
    def of(cls, plain: Subwords, languages: list[str]) -> "Directed":
        return cls(plain.with_pieces([f"<|{language}|>" for language in languages], control=True).proto)

    def prompts(self) -> dict[str, list[str]]:
        return {"language": list(self.languages)}

    def prompted(self, **chosen: str) -> Tokenizer:
        told = copy(self)
        told.source_prompt = (self.languages[chosen["language"]],) if chosen else self.source_prompt
        return told

    def strike_out(self, logits: NDArray[np.float32], start: int) -> None:
        super().strike_out(logits, start)
        logits[..., list(self.languages.values())] = -np.inf

    def is_special(self, token: int) -> bool:
        return super().is_special(token) or token in self.languages.values()

    def describe(self) -> dict[str, Any]:
        return {"kind": "sentencepiece-with-languages"}

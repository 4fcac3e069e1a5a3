"""Recognises the rows that a model was trained on, in any file, without keeping them."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.data.audio import Samples

STRAIGHTENED = str.maketrans("‘’“”–—", "''\"\"--")


def key_of(source: str | Samples) -> bytes:
    """Four bytes: too few to get a text back from, and enough that an unseen row is very rarely mistaken.

    A text's letter case, spacing and kind of quotation marks do not count, nor does a recording's loudness.
    """
    if not isinstance(source, str):
        return hashlib.blake2b(np.packbits(source > 0).tobytes(), digest_size=4).digest()
    if not source.isascii():
        source = unicodedata.normalize("NFKC", source).translate(STRAIGHTENED)
    return hashlib.blake2b(" ".join(source.casefold().split()).encode(), digest_size=4).digest()


@dataclass(frozen=True, eq=False)
class Seen:
    keys: NDArray[np.int32]  # sorted

    @classmethod
    def of(cls, sources: Iterable[str | Samples]) -> "Seen":
        return cls(np.unique(np.frombuffer(b"".join(map(key_of, sources)), "<i4")))

    def __contains__(self, source: Any) -> bool:
        key = np.frombuffer(key_of(source), "<i4")[0]
        place = int(self.keys.searchsorted(key))
        return place < len(self.keys) and self.keys[place] == key

"""Recognises the rows that a model was trained on, in any file, without keeping them."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from explorer.data.audio import Samples

# Spaces and punctuation, except between two digits: `1.5` is not `15`.
BETWEEN_WORDS = regex.compile(r"(?<![\d\s\p{P}])[\s\p{P}]+|[\s\p{P}]++(?!\d)")


def text_key(text: str) -> bytes:
    """Letter case, spacing and punctuation do not count, unless the text has no letters."""
    text = unicodedata.normalize("NFKC", text).casefold()
    words = BETWEEN_WORDS.sub("", text) if regex.search(r"\p{L}", text) else text
    return short_hash(" ".join(words.split()))


def sound_key(samples: Samples) -> bytes:
    """Its length, and where its wave is highest and lowest. Another loudness or file format changes none of those."""
    return short_hash(f"{len(samples)} {samples.argmax()} {samples.argmin()}")


def short_hash(text: str) -> bytes:
    """Four bytes: too few to get a text back from, and enough that an unseen row is very rarely mistaken."""
    return hashlib.blake2b(text.encode(), digest_size=4).digest()


@dataclass(frozen=True, eq=False)
class Seen:
    keys: NDArray[np.int32]  # sorted

    @classmethod
    def of(cls, keys: Iterable[bytes]) -> "Seen":
        return cls(np.unique(np.frombuffer(b"".join(keys), "<i4")))

    def __contains__(self, given: Any) -> bool:
        """A text, or the key of a sound."""
        key = np.frombuffer(text_key(given) if isinstance(given, str) else given, "<i4")[0]
        place = int(self.keys.searchsorted(key))
        return place < len(self.keys) and self.keys[place] == key

"""A user's own functions, right and wrong."""

import math
import string

from explorer.own_code.files import load
from tests.conftest import ROOT

SOLUTIONS = ROOT / "tests/exercises/solutions"
TENSORS, STEP_BY_STEP = (
    {name: own.function for name, own in load([SOLUTIONS / file]).functions.items()}
    for file in ("with_tensors.py", "step_by_step.py")
)


def caesar(rng):
    word = "".join(rng.choices(string.ascii_lowercase[:8], k=rng.randint(3, 6)))
    return word, "".join(chr(ord(letter) + 3) for letter in word)


def unmasked(query, key, value, mask):
    weights = (query @ key.mT / math.sqrt(query.size(-1))).softmax(dim=-1)
    return weights @ value, weights

"""A weight has one name in files, fixed by format 1, and one in the model, which is free to read well."""

import re
from collections.abc import Mapping

from torch import Tensor

SUBLAYER = "(self_attention|cross_attention|feed_forward)"
TO_MODEL = [(rf"{SUBLAYER}\.norm\.", r"around_\1.norm."), (r"\.inner\.", "."), (r"relative\.table$", "biases")]
TO_FILE = [(rf"\.{SUBLAYER}\.", r".\1.inner."), ("around_", ""), ("biases$", "relative.table")]


def renamed(weights: Mapping[str, Tensor], rules: list[tuple[str, str]]) -> dict[str, Tensor]:
    found = dict(weights)
    for pattern, replacement in rules:
        rule = re.compile(pattern)
        found = {rule.sub(replacement, name): weight for name, weight in found.items()}
    return found


def for_model(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return renamed(weights, TO_MODEL)


def for_file(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return renamed(weights, TO_FILE)

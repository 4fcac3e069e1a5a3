"""A task that is a function is turned into pairs, which are then trained on as the user's own file would be."""

from collections.abc import Callable
from random import Random

from explorer.messages import Message
from explorer.own_code.function import OwnFunction
from explorer.own_code.results import as_pair, kind_of

PAIRS = 50_000  # the same for every run, so that one can go on with other settings left unnamed
MOST_CHARACTERS = 10_000  # in one text


def draw_pairs(
    own: OwnFunction, count: int = PAIRS, on_progress: Callable[[int, int], object] = lambda done, total: None
) -> list[tuple[str, str]]:
    rng, pairs = Random(0), []
    for done in range(count):
        source, target = as_pair(own, own(rng), "source", "target")
        for text in (source, target):
            if not isinstance(text, str):
                raise own.fault(Message("code.not_text", {"kind": kind_of(text)}))
            if len(text) > MOST_CHARACTERS:
                raise own.fault(Message("code.long_text", {"count": len(text), "most": MOST_CHARACTERS}))
        pairs.append((source, target))
        on_progress(done, count)
    return pairs

"""Which of the user's rows are for training, and which are held out."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from explorer.data.names import Part
from explorer.messages import ExplorerError
from explorer.tasks.base import DataRequest, fingerprint

T = TypeVar("T")
FEWEST = 5


def hold_out(keys: Sequence[str]) -> set[str]:
    """A tenth of the distinct keys, 1,000 at most. The order of the rows does not change which."""
    distinct = sorted(set(keys), key=fingerprint)
    if len(distinct) < FEWEST:
        raise ExplorerError("error.few_examples", count=len(distinct), fewest=FEWEST)
    return set(distinct[: min(max(len(distinct) // 10, 1), 1000)])


def split_by_name(rows: Sequence[tuple[Part, T]]) -> tuple[list[T], list[T]] | None:
    """The part named `test` is held out, or else the one named `dev`. Beside a test part, `dev` is left unused."""
    parts = {part: [row for named, row in rows if named == part] for part in ("dev", "test")}
    training = [row for named, row in rows if named not in parts]
    training, testing = (training or parts["dev"], parts["test"]) if parts["test"] else (training, parts["dev"])
    return (training, testing) if training and testing else None


def divide(
    rows: Sequence[tuple[Part, T]], given_test: list[T], key: Callable[[T], str], request: DataRequest, usual: str
) -> tuple[list[T], list[T], str]:
    """The training rows, the test rows, and the sentence that says how they were chosen (`usual` for a tenth)."""
    everything = [row for _, row in rows]
    if given_test:
        return everything, given_test, "card.split_given"
    if request.options.hold_out == "auto" and (named := split_by_name(rows)):
        return *named, "card.split_named"
    if request.all_for_testing:
        return [], everything, "card.split_all"
    keys = list(map(key, everything))
    held = hold_out(keys)
    training, testing = (
        [row for row, its in zip(everything, keys, strict=True) if (its in held) == side] for side in (0, 1)
    )
    return training, testing, usual

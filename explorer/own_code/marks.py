"""The decorators that offer a file's functions to the app. Each returns its function unchanged."""

from collections.abc import Callable
from typing import Any, TypeVar

from explorer.messages import ExplorerError

F = TypeVar("F", bound=Callable[..., Any])
ROLE = "explorer_role"
PART_NAMES = (
    "attention",
    "look_ahead_mask",
    "sinusoidal_positions",
    "layer_norm",
    "split_heads",
    "join_heads",
    "feed_forward",
)


def mark(function: F, role: str) -> F:
    if not callable(function):
        raise ExplorerError("code.decorator", role=role)
    setattr(function, ROLE, role)
    return function


def task(function: F) -> F:
    """Marks `function(rng) -> (source, target)` as a task to train on."""
    return mark(function, "task")


def decoder(function: F) -> F:
    """Marks `function(model) -> token ids` as a decoder."""
    return mark(function, "decoder")


def part(function: F) -> F:
    """Marks a function as taking the place of the model's part of the same name."""
    check_part_name(mark(function, "part").__name__)
    return function


def check_part_name(name: str) -> None:
    if name not in PART_NAMES:
        raise ExplorerError("code.no_such_part", name=name, known=", ".join(PART_NAMES))

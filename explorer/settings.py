"""Settings that know their own limits. The API, the command line and the page all read them from here."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from explorer.messages import ExplorerError, Message

T = TypeVar("T")
KINDS = {str: "kind.text", bool: "kind.switch"}


def between(low: float, high: float, default: T, in_page: int | None = None) -> T:
    """A dataclass field for a number from `low` to `high`. Above `in_page`, the page could not show it legibly."""
    return dataclasses.field(default=default, metadata={"low": low, "high": high, "in_page": in_page})


def a_length() -> Any:
    """An optional number of tokens. It is limited by the model, and makes sense for one input only."""
    return dataclasses.field(default=None, metadata={"low": 1, "high": 1024, "is_length": True})


@dataclass(frozen=True)
class Setting:
    """What one field accepts."""

    name: str
    kind: type
    default: Any
    optional: bool
    choices: tuple[str, ...]
    low: float | None = None
    high: float | None = None
    in_page: int | None = None
    is_length: bool = False

    def check(self, value: Any) -> None:
        if value is None and self.optional:
            return
        shown = {"name": self.name, "value": repr(value)[:60]}
        if self.choices:
            if value not in self.choices:
                raise ExplorerError("error.setting_choice", **shown, choices=", ".join(self.choices))
        elif self.low is not None:
            whole = self.kind is int
            number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
            if not (number and self.low <= value <= self.high):
                key = "error.setting_whole" if whole else "error.setting_number"
                raise ExplorerError(key, **shown, low=self.low, high=self.high)
        elif not isinstance(value, self.kind):
            raise ExplorerError("error.setting_kind", **shown, kind=Message(KINDS.get(self.kind, "kind.list")))


@cache
def settings_of(owner: type) -> dict[str, Setting]:
    hints, found = get_type_hints(owner), {}
    for field in dataclasses.fields(owner):
        hint = hints[field.name]
        optional = isinstance(hint, UnionType) and NoneType in get_args(hint)
        hint = get_args(hint)[0] if optional else hint
        choices = get_args(hint) if get_origin(hint) is Literal else ()
        kind = str if choices else get_origin(hint) or hint
        found[field.name] = Setting(field.name, kind, field.default, optional, choices, **field.metadata)
    return found


@dataclass(frozen=True)
class Checked:
    """Base of the dataclasses that users fill in: a wrong value is refused when the object is made."""

    def __post_init__(self) -> None:
        owner: type = type(self)
        for name, setting in settings_of(owner).items():
            setting.check(getattr(self, name))


def refuse_unknown(given: Mapping[str, Any], known: list[str]) -> None:
    for name in given:
        if name not in known:
            raise ExplorerError("error.setting_unknown", name=name, known=", ".join(known) or "-")

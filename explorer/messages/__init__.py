"""Every sentence a user reads, by key, with one JSON file per language."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = {"en": "EN", "zh": "中文"}  # the code that names each file here, and what the page's switch calls it


@cache
def catalogue(language: str) -> dict[str, str]:
    """A sentence that a language lacks is given in English."""
    sentences: dict[str, str] = json.loads(Path(__file__).with_name(f"{language}.json").read_bytes())
    return sentences if language == "en" else catalogue("en") | sentences


@dataclass(frozen=True)
class Message:
    """A sentence whose language is not chosen yet."""

    key: str
    values: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return say(self)

    def to_json(self) -> dict[str, Any]:
        """With its English text, for a later release that may no longer have this sentence."""
        values = {
            name: x.to_json() if isinstance(x, Message) else x if isinstance(x, int | float) else str(x)
            for name, x in self.values.items()
        }
        return {"key": self.key, "values": values, "text": str(self)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Message":
        values = {name: cls.from_json(x) if isinstance(x, dict) else x for name, x in stored["values"].items()}
        try:
            str(message := cls(stored["key"], values))
        except (KeyError, ValueError):
            return as_message(stored["text"])
        return message


def as_message(text: str) -> Message:
    """The same in every language, such as a file's name."""
    return Message("page.text", {"text": text})


@dataclass(frozen=True)
class Voice:
    """Says sentences in one language: `Voice("en")("error.empty_input", limit=127)`."""

    language: str = "en"

    def __call__(self, key: str | Message, /, **values: Any) -> str:
        if isinstance(key, Message):
            return self(key.key, **key.values)
        values = {name: self(value) if isinstance(value, Message) else value for name, value in values.items()}
        return catalogue(self.language)[key].format(**values)


say = Voice()


class ExplorerError(Exception):
    """Bad input. The message names the cause and the remedy."""

    def __init__(self, key: str, /, **values: Any) -> None:
        super().__init__(key)
        self.message = Message(key, values)

    def __str__(self) -> str:
        return str(self.message)

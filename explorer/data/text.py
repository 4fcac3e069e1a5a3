"""Users' text: from bytes to characters, and what becomes of its white space."""

import re
import unicodedata
from typing import NamedTuple

from explorer.messages import ExplorerError

ODD_SPACE = re.compile(r"[^\S\t\n ]|\0")  # such as the no-break spaces of text copied from a web page
LINE_BREAK = re.compile("\r+\n|[\r\u2028]")


class Text(NamedTuple):
    """A text file's content, with `\\n` at the ends of its lines."""

    content: str
    encoding: str

    def lines(self) -> list[str]:
        return self.content.rstrip().split("\n")


def decode(data: bytes, name: str, encoding: str = "auto") -> Text:
    import chardet

    if encoding == "auto":
        encoding = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"] or "utf-8"
    try:
        content = re.sub("\r+\n", "\n", data.decode(encoding).removeprefix("\ufeff"))
    except LookupError:
        raise ExplorerError("error.encoding_unknown", encoding=encoding) from None
    except ValueError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ExplorerError("error.table_encoding", name=name, encoding=encoding, line=line) from None
    old_mac = content.count("\r") > content.count("\n")  # otherwise a lone carriage return is part of its line
    return Text(
        content.replace("\r", "\n") if old_mac else content,
        "ASCII" if data.isascii() and content.isascii() else encoding,
    )


def printable(line: str) -> str:
    """With nothing that a terminal would obey."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in line)


def composed(text: str) -> str:
    """One spelling for letters such as é, which Unicode can write in two ways."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def tidy(text: str) -> str:
    """On one line, with single spaces."""
    return " ".join(composed(text).replace("\0", " ").split())


def verbatim(text: str) -> str:
    """With its line breaks, tabs and runs of spaces. Only a text of one line is trimmed, so code keeps its indent."""
    text = ODD_SPACE.sub(" ", LINE_BREAK.sub("\n", composed(text)))
    return text if "\n" in text and not text.isspace() else text.strip()


def as_typed(text: str) -> str:
    """A cell that someone typed: stray spaces are slips, but the layout of several lines is meant."""
    single = tidy(text)
    return verbatim(text) if single != text and re.search("[\n\r\u2028]", text.strip()) else single

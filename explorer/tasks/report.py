"""What the user is told of how their data was read."""

import json
from collections.abc import Sequence

from explorer.data.pairs import Reading, Skipped
from explorer.data.text import printable
from explorer.messages import Voice, say
from explorer.tasks.base import Dataset

FILES_SHOWN, PAIRS_SHOWN = 4, 3


def quote(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return printable(json.dumps(text if len(text) <= 70 else text[:69] + "…", ensure_ascii=False))


def how_read(reading: Reading, say: Voice = say) -> str:
    encoding = say("read.encoding", encoding=reading.encoding) if reading.encoding else ""
    source, target = reading.chosen
    columns = (
        say("read.columns", source=source, target=target) if reading.has_header or len(reading.columns) > 2 else ""
    )
    return " ".join(filter(None, [say("read.file", name=reading.name, count=reading.count), encoding, columns]))


def where(row: Skipped, several_files: bool, say: Voice = say) -> str:
    return say("read.line_of", line=row.line, name=row.file) if several_files else str(row.line)


def report(dataset: Dataset) -> Sequence[str]:
    """For the terminal: each file's first pairs, and the rows that were left out."""
    lines = []
    for reading in dataset.readings[:FILES_SHOWN]:
        lines += [
            how_read(reading),
            *(f"  {quote(pair.source)} → {quote(pair.target)}" for pair in reading.first[:PAIRS_SHOWN]),
        ]
    if len(dataset.readings) > FILES_SHOWN:
        lines.append(say("read.more_files", count=len(dataset.readings) - FILES_SHOWN))
    several = len(dataset.readings) > 1
    return [*lines, *(say("cli.skipped", line=where(row, several), reason=row.reason) for row in dataset.skipped)]

"""The pairs in a table, how they were read, and the rows that were left out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from explorer.data.columns import choose_columns, find_header, is_rule
from explorer.data.tables import Table, read_table
from explorer.data.text import as_typed, tidy, verbatim
from explorer.messages import ExplorerError, Message
from explorer.options import Layout

ChooseColumns = Callable[[list[str], list[list[str]], Layout], tuple[int, int]]
FIRST_SHOWN = 5


class Pair(NamedTuple):
    source: str
    target: str
    line: int = 0
    file: str = ""
    language: str = ""  # in Tatoeba, that of the side which is not English


class Skipped(NamedTuple):
    line: int
    reason: Message
    text: str
    file: str = ""


@dataclass(frozen=True)
class Reading:
    """How one table was read, for the user to check."""

    name: str
    encoding: str
    columns: list[str]  # all of the table's, by name or number
    source_column: int
    target_column: int
    has_header: bool
    first: list[Pair]
    count: int

    @property
    def chosen(self) -> tuple[str, str]:
        return self.columns[self.source_column], self.columns[self.target_column]


class Pairs(NamedTuple):
    pairs: list[Pair]
    skipped: list[Skipped]
    reading: Reading


def read_pairs(path: Path, layout: Layout = Layout()) -> Pairs:
    return pairs_in(read_table(path, layout), layout)


def pairs_in(
    table: Table, layout: Layout, choose: ChooseColumns = choose_columns, expected: set[str] | None = None
) -> Pairs:
    """`expected` are names of columns that mark a header by themselves."""
    rows = [row for row in table.rows if row[1] is None or "".join(row[1]).strip()]
    header = None if table.columns else find_header(rows, layout, expected or set())
    first = 0 if header is None else header + 1 + any(is_rule(cells) for _, cells in rows[header + 1 : header + 2])
    sample = [cells for _, cells in rows[first : first + 1000] if cells and len(cells) > 1]
    if not sample:
        raise ExplorerError("error.table_no_pairs")
    width = Counter(map(len, sample)).most_common(1)[0][0]
    given = table.columns or (rows[header][1] if header is not None else None)
    names = [name.strip() for name in given] if given else [str(number + 1) for number in range(width)]
    source, target = choose(names, sample, layout)
    clean = tidy if layout.spacing == "collapse" else verbatim if table.exact else as_typed

    pairs = []
    title = Message("skip.title")
    skipped = [Skipped(line, title, " ".join(cells or []), table.name) for line, cells in rows[: header or 0]]
    for line, cells in rows[first:]:
        if cells is None:
            reason = "skip.unreadable"
        elif len(cells) <= max(source, target):
            reason = "skip.few_cells"
        elif len(cells) > len(names) and "".join(cells[len(names) :]).strip():
            reason = "skip.many_cells"
        elif header is not None and cells == given:
            reason = "skip.header_again"
        elif all(pair := (clean(cells[source]), clean(cells[target]))):
            pairs.append(Pair(*pair, line, table.name))
            continue
        else:
            reason = "skip.empty_cell"
        skipped.append(Skipped(line, Message(reason), " | ".join(cells or [])[:200], table.name))
    if not pairs:
        raise ExplorerError("error.table_no_pairs")
    named = bool(given) and not "".join(names).isdecimal()
    reading = Reading(table.name, table.encoding, names, source, target, named, pairs[:FIRST_SHOWN], len(pairs))
    return Pairs(pairs, skipped, reading)

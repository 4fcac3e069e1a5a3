"""Which two columns of a table are the pairs, and which rows are left out."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from explorer.data.codec import tidy
from explorer.data.tables import Table, read_table
from explorer.messages import ExplorerError, Message
from explorer.options import Layout

SOURCE_NAMES = {
    "source",
    "src",
    "input",
    "question",
    "prompt",
    "original",
    "front",
    "file name",
    "源文",
    "原文",
    "输入",
}
TARGET_NAMES = {
    *("target", "tgt", "trg", "output", "answer", "response", "completion", "translation", "back"),
    *("transcription", "transcript", "译文", "输出"),
}
LANGUAGE_NAMES = re.compile(
    "english|spanish|portuguese|chinese|mandarin|french|german|italian|japanese|korean|russian|arabic|hindi|dutch"
    "|swedish|danish|norwegian|finnish|polish|czech|greek|turkish|ukrainian|hebrew|persian|latin|vietnamese|thai"
    "|indonesian|swahili|español|português|français|deutsch|inglés|inglês|englisch"
    "|en|es|pt|zh|fr|de|it|ja|ko|ru|ar|hi|nl|eng|spa|por|cmn|fra|deu|ita|jpn|kor|rus|英文|中文|英语|汉语"
)
NUMBERING_NAMES = {"", "id", "index", "idx", "no", "nr", "#", "row", "unnamed: 0"}


class Pair(NamedTuple):
    source: str
    target: str
    line: int = 0


class Skipped(NamedTuple):
    line: int
    reason: Message
    text: str


@dataclass(frozen=True)
class Pairs:
    pairs: list[Pair]
    skipped: list[Skipped]
    columns: list[str]  # all of the table's, by name or number
    source_column: int
    target_column: int
    has_header: bool


def plain(name: str) -> str:
    """`Source_Text ` -> `source`"""
    return re.sub(r" (text|sentence|language)$", "", re.sub(r"[\s_-]+", " ", name.strip().lower()))


def is_header(cells: list[str], below: list[list[str]]) -> bool:
    names = [plain(cell) for cell in cells]
    if len(names) > 2 and names[0] in NUMBERING_NAMES and below and all(row[0].strip().isdecimal() for row in below):
        return True
    known = {name for name in names if name in SOURCE_NAMES | TARGET_NAMES or LANGUAGE_NAMES.fullmatch(name)}
    return len(known) >= 2 or (bool(known & TARGET_NAMES) and bool({"text", "sentence", "word"} & set(names)))


def find_header(table: Table, layout: Layout) -> int | None:
    """Its place among the rows. Only titles, rows with a single cell, can stand above it."""
    if table.names or layout.header == "no":
        return None
    asked = {plain(name) for name in (layout.source_column, layout.target_column) if name and not name.isdigit()}
    for index, (_, cells) in enumerate(table.rows[:20]):
        if cells and sum(bool(cell.strip()) for cell in cells) > 1:
            below = [row for _, row in table.rows[index + 1 : index + 9] if row]
            if layout.header == "yes" or is_header(cells, below) or asked & {plain(cell) for cell in cells}:
                return index
            if not cells[0].startswith("#"):
                break
    return None


def choose_columns(names: list[str], rows: list[list[str]], layout: Layout, named: bool) -> tuple[int, int]:
    keys = [plain(name) for name in names]

    def find(asked: str, usual: set[str]) -> int | None:
        if not asked:
            return next((index for index, key in enumerate(keys) if key in usual), None)
        if asked.isdecimal() and 1 <= int(asked) <= len(keys):
            return int(asked) - 1
        if plain(asked) in keys:
            return keys.index(plain(asked))
        raise ExplorerError("error.table_column", column=asked, columns=", ".join(names))

    def column(index: int) -> list[str]:
        return [row[index].strip() for row in rows if index < len(row)]

    def numbering(index: int) -> bool:
        counting = [[str(number) for number in range(start, start + len(rows))] for start in (0, 1)]
        by_name = named and (keys[index] in NUMBERING_NAMES or keys[index].endswith(" id"))
        return by_name or column(index) in counting or (each_numbered and index % 2 == 0)

    # As Tatoeba exports its pairs: id, text, id, text.
    each_numbered = [all(map(str.isdecimal, column(index))) for index in range(len(keys))] == [True, False] * 2
    filled = [index for index in range(len(names)) if any(column(index))]
    languages = [index for index in filled if LANGUAGE_NAMES.fullmatch(keys[index])]
    # Beside two languages, a lone `source` says where a row came from.
    by_language = len(languages) >= 2 and not set(keys) & (SOURCE_NAMES - {"source"} | TARGET_NAMES)
    source = find(layout.source_column, set() if by_language else SOURCE_NAMES)
    target = find(layout.target_column, set() if by_language else TARGET_NAMES)
    if source == target is not None:  # one was asked for, and the other only guessed from its name
        source, target = source if layout.source_column else None, target if layout.target_column else None
    rest = languages if by_language else sorted(filled, key=numbering) if len(filled) > 2 else filled
    rest = [index for index in rest if index not in (source, target)]
    try:
        source = rest.pop(0) if source is None else source
        target = rest.pop(0) if target is None else target
    except IndexError:
        raise ExplorerError("error.table_no_pairs") from None
    return (target, source) if layout.swap else (source, target)


def read_pairs(path: Path, layout: Layout = Layout()) -> Pairs:
    table = read_table(path, layout.separator)
    header = find_header(table, layout)
    first = 0 if header is None else header + 1
    sample = [cells for _, cells in table.rows[first : first + 1000] if cells and len(cells) > 1]
    if not sample:
        raise ExplorerError("error.table_no_pairs")
    width = Counter(map(len, sample)).most_common(1)[0][0]
    given = table.names or (table.rows[header][1] if header is not None else None)
    names = [name.strip() for name in given] if given else [str(number + 1) for number in range(width)]
    source, target = choose_columns(names, sample, layout, named=bool(given))

    pairs = []
    skipped = [Skipped(line, Message("skip.title"), " ".join(cells or [])) for line, cells in table.rows[: header or 0]]
    for line, cells in table.rows[first:]:
        if cells is None:
            reason = "skip.unreadable"
        elif len(cells) <= max(source, target):
            reason = "skip.few_cells"
        elif any(cell.strip() for cell in cells[len(names) :]):
            reason = "skip.many_cells"
        elif header is not None and cells == given:
            reason = "skip.header_again"
        elif all(pair := (tidy(cells[source]), tidy(cells[target]))):
            pairs.append(Pair(*pair, line))
            continue
        else:
            reason = "skip.empty_cell"
        skipped.append(Skipped(line, Message(reason), " | ".join(cells or [])[:200]))
    if not pairs:
        raise ExplorerError("error.table_no_pairs")
    return Pairs(pairs, skipped, names, source, target, has_header=bool(given))

"""Which row of a table is its header, and which two columns are the pairs."""

import re
import unicodedata

from explorer.data.names import KIND_NAMES, LANGUAGE_NAMES, NUMBERING_NAMES, SOURCE_NAMES, TARGET_NAMES, plain
from explorer.data.separated import Rows
from explorer.messages import ExplorerError
from explorer.options import Layout

KNOWN_NAMES = SOURCE_NAMES | TARGET_NAMES | LANGUAGE_NAMES | KIND_NAMES
LIKE_A_NAME = re.compile(r"[^\W\d]\w*( \w+){0,2}")


def filled(cells: list[str] | None) -> list[str]:
    return [cell.strip() for cell in cells or [] if cell.strip()]


def scripts(text: str) -> set[str]:
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in text[:40] if letter.isalpha()}


def has_known_names(cells: list[str]) -> bool:
    return len({plain(cell) for cell in cells} & KNOWN_NAMES) >= 2


def stands_out(cells: list[str], below: list[list[str]]) -> bool:
    """Names in one script above a column of numbers, or of another script; or the names of variables."""
    names, columns = filled(cells), [filled(list(column)) for column in zip(*below, strict=False)]
    if len(cells) > 2 and plain(cells[0]) in NUMBERING_NAMES and below and all(map(str.isdecimal, columns[0])):
        return True
    if len(below) < 4 or not all(map(LIKE_A_NAME.fullmatch, names)) or len(scripts("".join(names))) > 1:
        return False
    return any(
        column
        and (not scripts(name) & set().union(*map(scripts, column)) or ("_" in name and "_" not in "".join(column)))
        for name, column in zip(cells, columns, strict=False)
        if name.strip()
    )


def find_header(rows: Rows, layout: Layout, expected: set[str]) -> int | None:
    """Its place among the rows. `expected` are names that mark a header by themselves."""
    if layout.header == "no":
        return None
    asked = {plain(name) for name in (layout.source_column, layout.target_column) if name and not name.isdigit()}
    candidates = [(index, cells) for index, (_, cells) in enumerate(rows[:20]) if cells and len(filled(cells)) > 1]
    for tried, (index, cells) in enumerate([found for found in candidates if not found[1][0].startswith("# ")]):
        below = [row for _, row in rows[index + 1 : index + 200] if row and len(row) >= len(cells)]
        named = has_known_names(cells) or (asked | expected) & set(map(plain, cells))
        if tried == 0 and (named or layout.header == "yes" or stands_out(cells, below)):
            return index
        # Further down, it must be set off from what is above it, such as the details of an export.
        (line_above, above), line = rows[index - 1], rows[index][0]
        if tried and named and (line > line_above + 1 or len(filled(above)) < len(filled(cells))):
            return index
    return None


def find_column(asked: str, names: list[str]) -> int | None:
    """A column that the user asked for, by its name or its number from 1."""
    keys = [plain(name) for name in names]
    if not asked:
        return None
    if asked.isdecimal() and 1 <= int(asked) <= len(keys):
        return int(asked) - 1
    if asked in names:
        return names.index(asked)
    if plain(asked) in keys:
        return keys.index(plain(asked))
    raise ExplorerError("error.table_column", column=asked, columns=", ".join(names))


def choose_columns(names: list[str], rows: list[list[str]], layout: Layout) -> tuple[int, int]:
    """The source's and the target's."""
    keys = [plain(name) for name in names]
    cells = [[row[index].strip() for row in rows if index < len(row)] for index in range(len(names))]
    used = [index for index, column in enumerate(cells) if any(column)]
    languages = [index for index in used if keys[index] in LANGUAGE_NAMES]
    # Beside two languages, a lone `source` says where a row came from.
    by_language = len(languages) >= 2 and not set(keys) & (SOURCE_NAMES - {"source"} | TARGET_NAMES)
    # As Tatoeba exports its pairs: id, text, id, text.
    each_numbered = [all(map(str.isdecimal, column)) for column in cells] == [True, False] * 2
    counting = [[str(number) for number in range(start, start + len(rows))] for start in (0, 1)]

    def is_numbering(index: int) -> bool:
        by_name = keys[index] in NUMBERING_NAMES or keys[index].endswith(" id")
        return by_name or cells[index] in counting or (each_numbered and index % 2 == 0)

    source, target = find_column(layout.source_column, names), find_column(layout.target_column, names)
    if source is None and not by_language:
        source = next((index for index, key in enumerate(keys) if key in SOURCE_NAMES and index != target), None)
    if target is None and not by_language:
        target = next((index for index, key in enumerate(keys) if key in TARGET_NAMES and index != source), None)
    rest = languages if by_language else sorted(used, key=is_numbering) if len(used) > 2 else used
    ids = [index for index in used if keys[index] and keys[index] in NUMBERING_NAMES and cells[index] in counting]
    rest = [index for index in rest if index not in (source, target, *ids)]
    try:
        source = rest.pop(0) if source is None else source
        target = rest.pop(0) if target is None else target
    except IndexError:
        raise ExplorerError("error.table_no_pairs") from None
    return (target, source) if layout.swap else (source, target)

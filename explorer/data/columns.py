"""Which row of a table is its header, and which two columns are the pairs."""

import re
import unicodedata

from explorer.data.names import KIND_NAMES, LANGUAGE_NAMES, NUMBERING_NAMES, SOURCE_NAMES, TARGET_NAMES, meaning, plain
from explorer.data.separated import Rows
from explorer.messages import ExplorerError
from explorer.options import Layout

KNOWN_NAMES = SOURCE_NAMES | TARGET_NAMES | LANGUAGE_NAMES | KIND_NAMES
LIKE_A_NAME = re.compile(r"[^\W\d]\w*( \w+){0,2}")


def filled(cells: list[str] | None) -> list[str]:
    return [cell.strip() for cell in cells or [] if cell.strip()]


def is_rule(cells: list[str] | None) -> bool:
    """The row of dashes under the header of a Markdown table."""
    return len(filled(cells)) > 1 and all(re.fullmatch(":?-{3,}:?", cell) for cell in filled(cells))


def scripts(text: str) -> set[str]:
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in text[:40] if letter.isalpha()}


def has_known_names(cells: list[str]) -> bool:
    """Two of them; or a language, spelled out, beside other names."""
    keys = [re.sub(r" ?\d$| [ab]$", "", plain(cell)) for cell in filled(cells)]
    known = {cell for cell, key in zip(filled(cells), keys, strict=True) if key in KNOWN_NAMES}
    language = any(key in LANGUAGE_NAMES and len(key) > 3 for key in keys)
    return len(known) >= 2 or (language and all(map(LIKE_A_NAME.fullmatch, filled(cells))))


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
        ruled = index + 1 < len(rows) and is_rule(rows[index + 1][1])
        if tried == 0 and (named or ruled or layout.header == "yes" or stands_out(cells, below)):
            return index
        # Further down, it must be set off from what is above it, such as the details of an export.
        (line_above, above), line = rows[index - 1], rows[index][0]
        if tried and named and (line > line_above + 1 or len(filled(above)) < len(filled(cells))):
            return index
    return None


def find_column(asked: str, names: list[str]) -> int | None:
    """A column that the user asked for, by its name or its number from 1."""
    keys = [meaning(name) for name in names]
    if not asked:
        return None
    if asked.isdecimal() and 1 <= int(asked) <= len(keys):
        return int(asked) - 1
    if asked in names:
        return names.index(asked)
    if meaning(asked) in keys:
        return keys.index(meaning(asked))
    raise ExplorerError("error.table_column", column=asked, columns=", ".join(names))


def choose_columns(names: list[str], rows: list[list[str]], layout: Layout) -> tuple[int, int]:
    """The source's and the target's. Where named columns leave a choice, the user is asked."""
    keys = [plain(name) for name in names]
    cells = [[row[index].strip() for row in rows if index < len(row)] for index in range(len(names))]
    source, target = find_column(layout.source_column, names), find_column(layout.target_column, names)
    told, texts = source is not None or target is not None, text_columns(keys, cells)
    languages = [index for index in texts if keys[index] in LANGUAGE_NAMES]
    # Beside two languages, a lone `source` says where a row came from.
    if len(languages) >= 2 and not set(keys) & (SOURCE_NAMES - {"source"} | TARGET_NAMES):
        texts, told = languages, True
    else:
        if source is None:
            source = next((index for index in texts if keys[index] in SOURCE_NAMES and index != target), None)
        if target is None:  # it may well be a number, or one of a few labels
            named = [index for index in (*texts, *range(len(keys))) if keys[index] in TARGET_NAMES and index != source]
            target = next((index for index in named if any(cells[index])), None)
    rest, needed = [index for index in texts if index not in (source, target)], [source, target].count(None)
    if len(rest) < needed:
        raise ExplorerError("error.table_no_pairs")
    if 0 < needed < len(rest) and not (told or "".join(names).isdecimal()):
        raise question("error.which_columns", names, rows)
    source = rest.pop(0) if source is None else source
    target = rest.pop(0) if target is None else target
    return (target, source) if layout.swap else (source, target)


def text_columns(keys: list[str], cells: list[list[str]]) -> list[int]:
    """Those that can hold the pairs. Ids, then other numbers, then labels are passed over while two others remain."""

    def counts_rows(index: int) -> bool:
        return any(cells[index] == [str(start + row) for row in range(len(cells[index]))] for start in (0, 1))

    def is_id(index: int) -> bool:
        return keys[index] in NUMBERING_NAMES or keys[index].endswith(" id") or counts_rows(index)

    def is_number(index: int) -> bool:
        return all(re.fullmatch(r"[-+\d.,]*", cell) for cell in cells[index])

    def is_label(index: int) -> bool:
        return len(set(cells[index])) <= len(cells[index]) // 10

    found = [index for index, column in enumerate(cells) if any(column)]
    found = [index for index in found if not (keys[index] and keys[index] in NUMBERING_NAMES and counts_rows(index))]
    for passed_over in (is_id, is_number, is_label):
        others = [index for index in found if not passed_over(index)]
        found = others if len(others) >= 2 else found
    return found


def question(key: str, names: list[str], rows: list[list[str]]) -> ExplorerError:
    """With the columns and a few rows, from which the page makes a picker."""
    return ExplorerError(key, columns=", ".join(names), choices=names, rows=[row[: len(names)] for row in rows[:5]])

"""Text whose cells are separated by tabs, commas or another mark."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from explorer.messages import ExplorerError

Rows = list[tuple[int, list[str] | None]]  # line number and cells (None if unreadable)
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|"}
MARKS = [*SEPARATORS.values(), "，", "；"]
TYPED_MARKS = [" => ", " -> ", "→", " = ", " - ", " – ", " — ", "=", "：", ": "]  # in a list of words typed by hand
OTHER_COMMA = {",": "，", "，": ","}  # a Chinese keyboard switches between them


def split_rows(text: str, separator: str, name: str) -> Rows:
    text = text.replace("\r", "\u2028")  # a line break within a cell, which the csv module would take for a row's end
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's own way to say it
        mark, text = declared[1], text[declared.end() - 1 :]
    else:
        mark = SEPARATORS.get(separator) or find_separator(text, name)
    if mark in TYPED_MARKS:
        return split_plainly(text, mark)
    return split_unless_quoted(text, mark, name) if mark in "\t|" else split_quoted(text, mark, name)


def split_plainly(text: str, mark: str) -> Rows:
    return [(line, row.split(mark)) for line, row in enumerate(text.split("\n"), start=1)]


def split_quoted(text: str, mark: str, name: str) -> Rows:
    text = re.sub(r'(?m)" +$', '"', text) if '" \n' in text and not spans_lines(text) else text
    reader = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True, strict=True)
    rows: Rows = []
    line, begun = 1, False
    try:
        for cells in reader:
            mistyped = begun and len(cells) == 1 and mark in OTHER_COMMA
            rows.append((line, cells[0].split(OTHER_COMMA[mark]) if mistyped else cells))
            line, begun = reader.line_num + 1, begun or len(cells) > 1
    except csv.Error:
        raise ExplorerError("error.table_quotes", name=name, line=line) from None
    return rows


def spans_lines(text: str) -> bool:
    return any(line.count('"') % 2 for line in text.split("\n"))


def split_unless_quoted(text: str, mark: str, name: str) -> Rows:
    """A quotation mark is just a character, unless the whole file is quoted the way a spreadsheet does it."""
    plain, quoted_cell = split_plainly(text, mark), re.compile(rf'(?<![^{mark}\n])"[^"]*(?:""[^"]*)*"(?![^{mark}\n])')
    if '"' not in text or '"' in (unquoted := quoted_cell.sub("", text)):
        return plain
    quoted = split_quoted(text, mark, name)

    def even(rows: Rows) -> bool:
        return len({len(cells) for _, cells in rows if cells and any(cells)}) == 1

    doubled = any('""' in cell[1:-1] for cell in quoted_cell.findall(text))
    every_cell = not unquoted.replace(mark, "").strip() and len(quoted) > 1
    return quoted if doubled or every_cell or (even(quoted) and not even(plain)) else plain


def first_lines(text: str) -> list[str]:
    """A quoted cell counts as one word, however many lines and marks it holds."""
    start = text[:1_000_000].replace("\r", " ")
    start = re.sub(r'(?m)"(?:(?<=^")|(?<=[,;|\t]")|(?<=[,;] "))[^"]*(?:""[^"]*)*"(?=[,;|\t]| *$)', "cell", start)
    return list(islice(filter(str.strip, start.split("\n")), 2000))


def lines_cut_alike(lines: list[str], mark: str) -> int:
    """How many of the lines it cuts into the same number of cells."""
    return max(Counter(filter(None, (line.count(mark) for line in lines))).values(), default=0)


def has_tabs(lines: list[str]) -> bool:
    """Prose has commas, but no tabs."""
    return 2 * sum("\t" in line.strip() for line in lines) >= len(lines)


def find_separator(text: str, name: str) -> str:
    """The one that cuts the most lines alike. A mark that most lines lack is only punctuation."""
    lines = first_lines(text)
    if has_tabs(lines):
        return "\t"
    agreeing = Counter({mark: lines_cut_alike(lines, mark) for mark in MARKS})
    (best, most), (second, next_most) = agreeing.most_common(2)
    typed = max(TYPED_MARKS, key=lambda mark: lines_cut_alike(lines, mark))
    if lines_cut_alike(lines, typed) > max(most, 0.8 * len(lines)):
        return typed
    if 2 * sum(best in line or OTHER_COMMA.get(best, best) in line for line in lines) < len(lines):
        raise ExplorerError("error.table_one_column", name=name)
    if most == next_most and second != OTHER_COMMA.get(best):
        raise ExplorerError("error.table_separator", name=name, first=best, second=second)
    # Where both commas cut alike, one that is followed by a space belongs to a sentence.
    return (
        second if most == next_most and lines_cut_alike(lines, ", ") >= most > lines_cut_alike(lines, "， ") else best
    )

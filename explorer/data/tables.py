"""Rows of text cells from a table as people save it: TSV, CSV, JSON Lines or xlsx. Every cell stays text."""

import csv
import datetime
import io
import json
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from explorer.data.files import read_bytes, unpacked_size
from explorer.messages import ExplorerError

MAX_BYTES = 200 << 20
MAX_ROWS = 1_000_000
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|"}
ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 gb18030 big5 cp932 cp949 cp1251".split()
QUOTED_CELL = re.compile(r'(?<![^\t\n])"[^"]*(?:""[^"]*)*"(?![^\t\n])')


@dataclass(frozen=True)
class Table:
    rows: list[tuple[int, list[str] | None]]  # line number and cells (None if unreadable); no empty rows
    names: list[str] | None = None  # where the format itself names the columns


def read_table(path: Path, separator: str = "auto") -> Table:
    data = read_bytes(path, MAX_BYTES)
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        table = read_workbook(data, path.name)
    else:
        text = as_text(data, path.name).replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")
        if text.count("\n") > MAX_ROWS + 1:
            raise ExplorerError("error.table_rows", name=path.name, limit=MAX_ROWS)
        is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', text)
        table = read_json(text) if is_json else read_separated(text, separator, path.name)
    return Table([(line, cells) for line, cells in table.rows if cells is None or "".join(cells).strip()], table.names)


def as_text(data: bytes, name: str) -> str:
    import chardet

    try:
        return data.decode(chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"] or "")
    except (LookupError, UnicodeError):
        raise ExplorerError("error.table_encoding", name=name) from None


def read_workbook(data: bytes, name: str) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(io.BytesIO(data)):
        unpacked_size(zipfile.ZipFile(io.BytesIO(data)), name)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for title in book.sheet_names if (sheet := book.get_sheet_by_name(title)).width > 1]
    except CalamineError:
        raise ExplorerError("error.table_workbook", name=name) from None
    if len(sheets) > 1:
        raise ExplorerError("error.table_sheets", name=name, sheets=", ".join(sheet.name for sheet in sheets))
    if sheets and sheets[0].height > MAX_ROWS + 1:
        raise ExplorerError("error.table_rows", name=name, limit=MAX_ROWS)
    rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    return Table([(line, [cell_text(cell) for cell in row]) for line, row in enumerate(rows, start=1)])


def cell_text(cell: Any) -> str:
    """A spreadsheet stores 7 as 7.0 and a date as a number; give back what it shows by default."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return cell.isoformat() if type(cell) is datetime.date else str(cell)


def read_json(text: str) -> Table:
    """One object to a line, or one array of them. The Hub's `{"translation": {"en": ...}}` is flattened."""
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode

    def parse(line: str) -> Any:
        try:
            return decode(line.rstrip().removesuffix(","))
        except (ValueError, RecursionError):
            return None

    whole = parse(text) if re.match(r"\s*\[\s*[\[{]", text) else None
    lines = ((number, parse(line)) for number, line in enumerate(text.split("\n"), start=1) if line.strip())
    names: dict[str, None] = {}
    records: list[tuple[int, dict[str, str] | None]] = []
    for number, item in enumerate(whole, start=1) if whole else lines:
        record = flatten(item) if isinstance(item, dict | list) else None
        records.append((number, record))
        if record and len(names) < 100:
            names.update(dict.fromkeys(record))
    return Table([(number, [r.get(name, "") for name in names] if r else None) for number, r in records], list(names))


def flatten(item: dict[str, Any] | list[Any]) -> dict[str, str]:
    """An inner name that occurs twice is given with its outer one: `source text`."""
    given = item if isinstance(item, dict) else dict(enumerate(item, start=1))
    outer = {str(name).strip().lower(): value for name, value in given.items()}
    cells: dict[str, str] = {}
    uses: Counter[str] | None = None  # counted only in a row that has inner names
    for name, value in outer.items():
        if isinstance(value, dict):
            uses = uses or Counter(key for at, x in outer.items() for key in (x if isinstance(x, dict) else [at]))
            cells |= {f"{name} {key}" if uses[key] > 1 else key: x for key, x in value.items() if isinstance(x, str)}
        elif isinstance(value, str | bool):
            cells[name] = value if isinstance(value, str) else json.dumps(value)
    return cells


def read_separated(text: str, separator: str, name: str) -> Table:
    if declared := re.match(r"sep=(.)\n", text):  # Excel's own way to say it
        mark, text = declared[1], text[5:]
    else:
        mark = SEPARATORS.get(separator) or find_separator(text, name)
    return read_tabs(text, name) if mark == "\t" else read_quoted(text, mark, name)


def read_quoted(text: str, mark: str, name: str) -> Table:
    reader = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True, strict=True)
    rows: list[tuple[int, list[str] | None]] = []
    line = 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise ExplorerError("error.table_quotes", name=name, line=line) from None
    return Table(rows)


def read_tabs(text: str, name: str) -> Table:
    """A quotation mark is just a character, unless the whole file is quoted the way a spreadsheet does it."""
    plain = Table([(line, row.split("\t")) for line, row in enumerate(text.split("\n"), start=1)])
    if '"' not in text or '"' in (unquoted := QUOTED_CELL.sub("", text)):
        return plain
    quoted = read_quoted(text, "\t", name)

    def even(table: Table) -> bool:
        return len({len(cells) for _, cells in table.rows if cells and any(cells)}) == 1

    doubled = any('""' in cell[1:-1] for cell in QUOTED_CELL.findall(text))
    every_cell = not unquoted.strip() and len(quoted.rows) > 1
    return quoted if doubled or every_cell or (even(quoted) and not even(plain)) else plain


def find_separator(text: str, name: str) -> str:
    """The one that cuts the most lines into the same number of cells. Prose has commas, but no tabs."""
    lines = [line[:10_000] for line in islice(filter(str.strip, io.StringIO(text)), 2000)]
    if 2 * sum("\t" in line.strip() for line in lines) >= len(lines):
        return "\t"
    agreeing: Counter[str] = Counter()
    for mark in SEPARATORS.values():
        widths = Counter(len(next(csv.reader([line], delimiter=mark, skipinitialspace=True))) for line in lines)
        agreeing[mark] = max((count for width, count in widths.items() if width > 1), default=0)
    (best, most), (second, next_most) = agreeing.most_common(2)
    if most == 0:
        raise ExplorerError("error.table_one_column", name=name)
    if most == next_most:
        raise ExplorerError("error.table_separator", name=name, first=best, second=second)
    return best

"""Rows of text cells from a table as people save it: TSV, CSV, JSON, Parquet or xlsx. Every cell stays text."""

import datetime
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explorer.data.files import MAX_UNPACKED, read_bytes, unpacked_size
from explorer.data.separated import Rows, split_rows
from explorer.data.text import Text, decode
from explorer.messages import ExplorerError
from explorer.options import Layout

MAX_BYTES = 200 << 20
MAX_ROWS = 1_000_000
WORKBOOKS, JSON = (".xlsx", ".xlsm", ".xls", ".ods"), (".jsonl", ".ndjson", ".json")
LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])')  # matches strings too, so as to pass over them
SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", *JSON, *WORKBOOKS)


@dataclass(frozen=True)
class Table:
    name: str
    rows: Rows
    columns: list[str] | None = None  # where the format itself names them
    encoding: str = ""  # of a text file
    exact: bool = False  # a program wrote these strings, so their white space is meant


def suffix_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def read_table(path: Path, layout: Layout, name: str = "") -> Table:
    name, suffix = name or path.name, suffix_of(path.name)
    if suffix in WORKBOOKS:
        return read_workbook(read_bytes(path, MAX_BYTES), name)
    if suffix == ".parquet":
        return read_parquet(read_bytes(path, MAX_BYTES), name)
    return parse_table(read_text(path, layout, name), layout, name)


def read_text(path: Path, layout: Layout, name: str) -> Text:
    text = decode(read_bytes(path, MAX_BYTES), name, layout.encoding)
    check_rows(text.content.count("\n"), name)
    return text


def check_rows(count: int, name: str) -> None:
    if count > MAX_ROWS + 1:
        raise ExplorerError("error.table_rows", name=name, limit=MAX_ROWS)


def is_json(text: Text) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*"', text.content))


def parse_table(text: Text, layout: Layout, name: str) -> Table:
    if suffix_of(name) in JSON or is_json(text):
        return table_of_records(read_json(text.content, name), name, text.encoding)
    return Table(name, split_rows(text.content, layout.separator, name), encoding=text.encoding)


def read_workbook(data: bytes, name: str) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(io.BytesIO(data)):
        unpacked_size(zipfile.ZipFile(io.BytesIO(data)), name, MAX_UNPACKED // 4)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for title in book.sheet_names if (sheet := book.get_sheet_by_name(title)).width > 1]
    except CalamineError:
        raise ExplorerError("error.table_workbook", name=name) from None
    if len(sheets) > 1:
        raise ExplorerError("error.table_sheets", name=name, sheets=", ".join(sheet.name for sheet in sheets))
    check_rows(sheets[0].height if sheets else 0, name)
    rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    return Table(name, [(line, [cell_text(cell) for cell in row]) for line, row in enumerate(rows, start=1)])


def cell_text(cell: Any) -> str:
    """A spreadsheet stores 7 as 7.0 and a date as a number; give back what it shows by default."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return cell.isoformat() if type(cell) is datetime.date else str(cell)


def read_parquet(data: bytes, name: str) -> Table:
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        check_rows(file.metadata.num_rows, name)
        records, size = list[Any](), 0
        for batch in file.iter_batches(1024):  # a small file can unpack to a great deal
            if (size := size + batch.nbytes) > 2 * MAX_BYTES:
                raise ExplorerError("error.file_large", name=name, limit=MAX_BYTES >> 20)
            records += batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError):
        raise ExplorerError("error.table_parquet", name=name) from None
    return table_of_records(enumerate(records, start=1), name)


def read_json(text: str, name: str) -> Iterable[tuple[int, Any]]:
    """One object to a line, or one array of them. Numbers stay as they are written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)

    def parse(part: str) -> Any:
        try:
            return decoder.decode(part.rstrip().removesuffix(","))
        except json.JSONDecodeError:
            return decoder.decode(LAST_COMMA.sub(r"\1", part.rstrip().removesuffix(",")))

    def parse_line(line: str) -> Any:
        try:
            return parse(line)
        except (ValueError, RecursionError):
            return None

    text = re.sub(r"(?m)^(```|//).*", "", text)  # a code fence, or a comment
    if re.match(r"\s*\[\s*[\[{]", text):
        try:
            return enumerate(parse(text), start=1)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ExplorerError("error.table_json", name=name, line=getattr(error, "lineno", 1)) from None
    return ((number, parse_line(line)) for number, line in enumerate(text.split("\n"), start=1) if line.strip())


def table_of_records(items: Iterable[tuple[int, Any]], name: str, encoding: str = "") -> Table:
    """Each item is a row's number and its cells, by name or in order."""
    columns: dict[str, None] = {}
    records: list[tuple[int, dict[str, str] | None]] = []
    for number, item in items:
        record = flatten(item) if isinstance(item, dict | list | tuple) else None
        records.append((number, record))
        if record and len(columns) < 100:
            columns.update(dict.fromkeys(record))
    rows: Rows = [(number, [r.get(column, "") for column in columns] if r else None) for number, r in records]
    return Table(name, rows, list(columns), encoding, exact=True)


def flatten(item: dict[str, Any] | list[Any] | tuple[Any, ...]) -> dict[str, str]:
    """Opens the Hub's `{"translation": {"en": ...}}`. An inner name that occurs twice gets its outer one too."""
    given = item if isinstance(item, dict) else dict(enumerate(item, start=1))
    outer = {str(name).strip().lower(): value for name, value in given.items()}
    cells: dict[str, str] = {}
    uses: Counter[str] | None = None  # counted only in a row that has inner names
    for name, value in outer.items():
        if isinstance(value, dict):
            uses = uses or Counter(key for at, x in outer.items() for key in (x if isinstance(x, dict) else [at]))
            cells |= {f"{name} {key}" if uses[key] > 1 else key: x for key, x in value.items() if isinstance(x, str)}
        elif value is None or value != value:  # a missing value, or NaN in its place
            cells[name] = ""
        elif not isinstance(value, list | tuple | bytes):
            cells[name] = json.dumps(value) if isinstance(value, bool) else str(value)
    return cells

"""From whatever the user gave (tables, parallel files, folders, zips, a Python list) to pairs."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.data.columns import choose_columns
from explorer.data.files import files_in, unpacked
from explorer.data.names import meaning, part_named
from explorer.data.pairs import Pairs, Reading, pairs_in
from explorer.data.parallel import find_partners, side_by_side, side_suffix, unknown_suffix
from explorer.data.tables import SUFFIXES, Table, parse_table, read_table, read_text, suffix_of, table_of_records
from explorer.messages import ExplorerError
from explorer.options import Layout

PathLike = str | os.PathLike[str]
Given = PathLike | Iterable[Any] | None  # a path, several paths, or pairs
NOT_DATA = re.compile(r"(_|readme|licen[cs]e|citation|changelog|dataset_info|dataset_dict|state\.json)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Listed:
    """Pairs that were given in Python."""

    rows: list[Any] = field(repr=False)
    name: str = "PAIRS"


Data = Path | Listed


def as_data(given: Given) -> tuple[Data, ...]:
    if given is None or isinstance(given, str | os.PathLike):
        items: list[Any] = [given] if given else []
    elif hasattr(given, "itertuples"):  # a data frame, which would otherwise give its columns' names
        items = given.to_dict("records")  # type: ignore[union-attr]
    elif isinstance(given, Iterable):
        items = list(given.items() if isinstance(given, Mapping) else given)
    else:
        raise ExplorerError("error.data_kind")
    if all(isinstance(item, Listed) for item in items):
        return tuple(items)
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return (Listed(items),)
    paths = tuple(Path(item).expanduser() for item in items)
    for path in paths:
        if not os.path.exists(path):
            raise ExplorerError("error.no_file", name=str(path))
    return paths


def only_paths(data: Sequence[Data]) -> list[Path]:
    if any(isinstance(item, Listed) for item in data):
        raise ExplorerError("error.list_not_here")
    return [item for item in data if isinstance(item, Path)]


def short_names(paths: Sequence[Path]) -> list[str]:
    """The names alone, unless two files share one, as `train/data.csv` and `test/data.csv` do."""
    full = [Path(os.path.abspath(path)) for path in paths]
    if len({path.name for path in full}) == len(set(full)):
        return [path.name for path in full]
    common = os.path.commonpath(full)
    return [path.relative_to(common).as_posix() for path in full]


def is_data(name: str) -> bool:
    suffix = suffix_of(name)
    return suffix in (*SUFFIXES, ".txt") or bool(side_suffix(name) or unknown_suffix(name) or part_named(suffix))


def data_files(paths: list[Path], stack: ExitStack) -> dict[str, Path]:
    """A folder or a zip stands for the tables and text files in it."""
    files = {}
    for name, path in zip(short_names(paths), paths, strict=True):
        if not (path.is_dir() or path.suffix.lower() == ".zip"):
            files[name] = path
            continue
        inside = {
            f"{name}/{inner}" if len(paths) > 1 else inner: file
            for inner, file in files_in(stack.enter_context(unpacked(path))).items()
            if is_data(inner) and not NOT_DATA.match(file.name)
        }
        if not inside:
            raise ExplorerError("error.no_tables", name=name)
        files |= inside
    return files


def tables_in(data: Sequence[Data], layout: Layout) -> Iterator[Table]:
    """In the order in which they were given."""
    for listed in (item for item in data if isinstance(item, Listed)):
        yield table_of_records(enumerate(listed.rows, start=1), listed.name)
    with ExitStack() as stack:
        files = data_files([item for item in data if isinstance(item, Path)], stack)
        texts = {name: read_text(path, layout, name) for name, path in files.items() if suffix_of(name) not in SUFFIXES}
        partners = {name: group for group in find_partners(texts, layout) for name in group}
        for name, path in files.items():
            if name not in partners:
                yield parse_table(texts[name], layout, name) if name in texts else read_table(path, layout, name)
            elif name == partners[name][0]:
                yield side_by_side({side: texts[side] for side in partners[name]})


def columns_of(readings: Sequence[Reading]) -> tuple[str, ...]:
    """The names of the source's and the target's column, if they have any."""
    return tuple(map(meaning, readings[0].chosen)) if readings and readings[0].has_header else ()


def read_corpus(data: Sequence[Data], layout: Layout, columns: tuple[str, ...] = ()) -> list[Pairs]:
    """A table that has these `columns`, or else the first table's, is read in that direction whatever their order."""
    found: list[Pairs] = []

    def choose(names: list[str], rows: list[list[str]], layout: Layout) -> tuple[int, int]:
        wanted, keys = columns or columns_of([file.reading for file in found]), list(map(meaning, names))
        if wanted and all(keys.count(name) == 1 for name in wanted) and wanted[0] != wanted[1]:
            return keys.index(wanted[0]), keys.index(wanted[1])
        return choose_columns(names, rows, layout)

    for table in tables_in(data, layout):
        found.append(pairs_in(table, layout, choose))
    return found

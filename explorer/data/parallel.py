"""Text files with one text a line, whose lines belong together: the usual form of a translation corpus."""

import re
from pathlib import Path

from explorer.data.names import LANGUAGE_NAMES, SOURCE_NAMES, TARGET_NAMES, part_named
from explorer.data.separated import MARKS, Rows, first_lines, has_tabs, lines_cut_alike
from explorer.data.tables import Table, is_json, suffix_of
from explorer.data.text import Text
from explorer.messages import ExplorerError
from explorer.options import Layout

SIDE_NAMES = LANGUAGE_NAMES | SOURCE_NAMES | TARGET_NAMES | {"in", "out", "ref"}
SIDE_NAMES |= {f"{name}s" for name in SOURCE_NAMES | TARGET_NAMES}
NO_LANGUAGES = set("txt csv tsv tab xls ods xml ids dat log bak pdf doc rtf png jpg gif zip tar htm yml".split())


def side_suffix(name: str) -> str:
    """`es` for `corpus.es`: the name alone says that the file is one side."""
    suffix = suffix_of(name)[1:]
    return suffix if suffix in SIDE_NAMES or re.fullmatch(r"(?!md)[a-z]{2}([_-][a-z]{2,4})?", suffix) else ""


def unknown_suffix(name: str) -> str:
    """Three letters that could be a language's code, as `swh` is."""
    suffix = suffix_of(name)[1:]
    return suffix if re.fullmatch("[a-z]{3}", suffix) and suffix not in NO_LANGUAGES and not part_named(suffix) else ""


def side_of(name: str) -> tuple[str, str]:
    """The word that names a file's side, if any, and what is left of its name, which its partner shares."""
    name = name.lower().removesuffix(".gz")
    if suffix := side_suffix(name) or unknown_suffix(name):
        return suffix, name.removesuffix(suffix)
    found = [word for word in re.finditer(r"[^\W\d_]+", name) if word[0] in SIDE_NAMES]
    return (found[-1][0], name[: found[-1].start()] + "*" + name[found[-1].end() :]) if found else ("", name)


def cutting_mark(text: Text) -> str:
    """A separator that cuts nearly every line alike, with the space after it if it always has one."""
    lines = first_lines(text.content)
    marks = [mark + space for mark in MARKS for space in (" ", "")]
    return next((mark for mark in marks if lines_cut_alike(lines, mark) >= 0.9 * len(lines)), "")


def may_be_a_side(name: str, text: Text, layout: Layout) -> bool:
    if layout.separator != "auto":
        return layout.separator == "none"
    if side_suffix(name):
        return True
    # In prose, a space follows an ASCII comma.
    return not (has_tabs(first_lines(text.content)) or is_json(text) or cutting_mark(text) in list(",;|"))


def find_partners(texts: dict[str, Text], layout: Layout) -> list[list[str]]:
    """The names of the files that belong together. Those that are left over are tables."""
    by_name: dict[str, list[str]] = {}
    for name in (name for name, text in texts.items() if may_be_a_side(name, text, layout)):
        by_name.setdefault(side_of(name)[1], []).append(name)
    groups = [names for names in by_name.values() if len(names) > 1]
    alone = [names[0] for names in by_name.values() if len(names) == 1]
    for part in dict.fromkeys(map(part_named, alone)):
        names = [name for name in alone if part_named(name) == part]
        sure = layout.separator == "none" or any(map(side_suffix, names))
        if len(names) == 2 and (sure or not all(cutting_mark(texts[name]) for name in names)):
            groups.append(names)
        elif sure:
            raise ExplorerError("error.parallel_alone", name=next(filter(side_suffix, names), names[0]))
        elif len(names) == 2 and len({len(texts[name].lines()) for name in names}) == 1:
            raise ExplorerError("error.parallel_unclear", first=names[0], second=names[1])
    return groups


def side_by_side(texts: dict[str, Text]) -> Table:
    """A column for each file. An empty line keeps its place, so that the lines below it stay paired."""
    sides = {name: text.lines() for name, text in texts.items()}
    if len({len(lines) for lines in sides.values()}) > 1:
        sides = {name: text.content.removesuffix("\n").split("\n") for name, text in texts.items()}
    (first, lines), *others = sides.items()
    for second, other in others:
        if len(other) != len(lines):
            raise ExplorerError(
                "error.parallel_unequal", first=first, count=len(lines), second=second, other=len(other)
            )
    columns = [side_of(name)[0] for name in texts]
    if "" in columns or len(set(columns)) < len(columns):
        columns = [Path(name).name for name in texts]
    rows: Rows = [(line, list(cells)) for line, cells in enumerate(zip(*sides.values(), strict=True), start=1)]
    return Table(" + ".join(texts), rows, columns, ", ".join(dict.fromkeys(text.encoding for text in texts.values())))

"""A class's marks as a CSV file: a row for each submission, and 1 or 0 for each exercise."""

import csv
import io
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from explorer.exercises import EXERCISES
from explorer.exercises.verdicts import Verdict, Verdicts
from explorer.messages import ExplorerError, Voice


def fill_in_missing(submissions: Sequence[Verdicts]) -> None:
    """An exercise that anyone has handed in is expected of all."""
    for name in {name for found in submissions for name in found.by_exercise}:
        for found in submissions:
            found.add(Verdict(name, "missing"))


def as_text(cell: str) -> str:
    """A spreadsheet would take a cell that begins with one of these signs for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def marks_table(submissions: Sequence[Verdicts], say: Voice) -> bytes:
    exercises = [name for name in EXERCISES if any(name in found.by_exercise for found in submissions)]
    writer = csv.writer(table := io.StringIO())
    writer.writerow(["submission", *exercises, "passed", "out_of", "remarks"])
    for found in submissions:
        hints = (f"{name}: {say(hint)}" for name, verdict in found.by_exercise.items() for hint in verdict.hints)
        marks, remarks = [int(name in found.passed) for name in exercises], [*map(say, found.problems), *hints]
        writer.writerow([as_text(found.name), *marks, sum(marks), len(marks), as_text(" ".join(remarks))])
    return table.getvalue().encode("utf-8-sig", errors="replace")  # the mark by which Excel knows UTF-8


def unused_name(folder: Path, content: bytes) -> Path:
    """Earlier marks may have been edited, so they are not replaced."""
    names = (folder / ("marks.csv" if number == 1 else f"marks-{number}.csv") for number in count(1))
    return next(path for path in names if not path.exists() or (path.is_file() and path.read_bytes() == content))


def write_marks(submissions: Sequence[Verdicts], say: Voice, folder: Path, path: Path | None) -> Path:
    content = marks_table(submissions, say)
    path = path or unused_name(folder, content)
    try:
        path.write_bytes(content)
    except OSError as error:
        raise ExplorerError("error.cannot_save", folder=str(path), cause=error.strerror) from None
    return path

"""The commands `exercises` and `check`. Neither imports torch into its own process."""

import json
from argparse import Namespace
from typing import Any

from tqdm import tqdm

from explorer.data.text import printable
from explorer.exercises.marks import fill_in_missing, write_marks
from explorer.exercises.starters import write_starters
from explorer.exercises.submissions import Checker, find_submissions
from explorer.exercises.verdicts import Verdicts
from explorer.messages import Voice, say
from explorer.settings import Setting


def exercises(given: Namespace) -> None:
    written, kept = write_starters(given.folder.expanduser())
    lines = [say("exercise.written", count=len(written), folder=given.folder)]
    lines += [say("exercise.kept", names=", ".join(kept))] * bool(kept)
    data = {"folder": str(given.folder), "written": written, "kept": kept}
    print(json.dumps(data, ensure_ascii=False) if given.json else "\n".join(lines))


def as_data(found: Verdicts, say: Voice) -> dict[str, Any]:
    verdicts = {
        name: {"status": verdict.status, "hints": list(map(say, verdict.hints))}
        for name, verdict in found.by_exercise.items()
    }
    return {"name": found.name, "ok": bool(found), "exercises": verdicts, "problems": list(map(say, found.problems))}


def check(given: Namespace) -> int:
    for name in ("seconds", "megabytes"):
        Setting(name, int, None, False, (), 1, 10**6).check(getattr(given, name))
    path, say = given.path.expanduser(), Voice(given.language)
    submissions = find_submissions(path, given.one)
    is_class = submissions != [path]
    checker = Checker(given.seconds, given.megabytes, given.language, is_class)
    results = list(tqdm(checker.check_all(submissions), "check", len(submissions), leave=False, disable=not is_class))
    fill_in_missing(results)
    for found in [] if given.json else results:
        report = f"{found.name}\n{found}\n" if is_class else str(found)
        print(*map(printable, report.split("\n")), sep="\n")
    marks = write_marks(results, say, path, given.csv) if is_class or given.csv else None
    if given.json:
        print(
            json.dumps(
                {"ok": all(results), "marks": marks and str(marks), "submissions": [as_data(it, say) for it in results]}
            )
        )
    elif marks:
        print(say("check.marks", passed=sum(map(bool, results)), count=len(results), file=marks))
    return 0 if all(results) else 1

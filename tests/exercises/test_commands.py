"""The starter files, the notebook, and marking a class."""

import ast
import csv
import json
import shutil
from pathlib import Path

import pytest

from explorer.cli import main
from explorer.exercises import EXERCISES
from explorer.exercises.checking import check_file
from explorer.own_code.files import load
from explorer.ui.lessons.files import read_lessons

SOLUTION = Path(__file__).with_name("solutions") / "with_tensors.py"
RIGHT = SOLUTION.read_text("utf-8")
SOURCES = {name: own.source for name, own in load([SOLUTION]).functions.items()}


@pytest.fixture
def homework(tmp_path, capsys):
    assert main(["exercises", str(tmp_path / "homework")]) == 0
    capsys.readouterr()
    return tmp_path / "homework"


def solved(text):
    """With each empty function replaced by the solution."""
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef):
            text = text.replace(
                f"def {node.name}({ast.unparse(node.args)}):\n    raise NotImplementedError", SOURCES[node.name]
            )
    return text


def check(capsys, *arguments):
    status = main(["check", *map(str, arguments), "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_starters_hold_statements_in_both_languages_and_no_solutions(homework):
    assert sorted(path.name for path in homework.glob("*.py")) == [exercise.file for exercise in EXERCISES.values()]
    for name, exercise in EXERCISES.items():
        text = (homework / exercise.file).read_text("utf-8")
        assert "Check it" in (statement := ast.get_docstring(ast.parse(text))) and "检查" in statement
        assert [(it.exercise, it.status) for it in check_file(homework / exercise.file)] == [(name, "unwritten")]
    assert {it.status for it in check_file(homework / "exercises.ipynb")} == {"unwritten"}
    assert {name for lesson in read_lessons().values() for name in lesson.exercises} == set(EXERCISES)


def test_a_students_folder_is_one_submission_and_their_work_is_never_replaced(homework, capsys):
    (homework / "scratch.py").write_text("raise SystemExit('this is not an answer, and is not run')")
    status, found = check(capsys, homework)
    assert (status, found["marks"], len(found["submissions"])) == (1, None, 1)
    for path in homework.glob("[01]*.py"):
        path.write_text(solved(path.read_text("utf-8")), "utf-8")
    assert main(["exercises", str(homework)]) == 0 and "left alone" in capsys.readouterr().out
    assert main(["check", str(homework), "--language", "zh"]) == 0
    assert capsys.readouterr().out.count("✓") == len(EXERCISES) and not list(homework.glob("*.csv"))


def test_the_notebook_runs_from_top_to_bottom_with_the_solutions_and_can_be_handed_in(homework):
    notebook, names, shown = json.loads((homework / "exercises.ipynb").read_bytes()), {}, []
    for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "code"):
        cell["source"] = solved(cell["source"])
        if isinstance(ast.parse(cell["source"]).body[-1], ast.Expr):
            shown.append(eval(cell["source"], names))
        else:
            exec(cell["source"], names)
    traces = [it for it in shown if hasattr(it, "_repr_html_")]
    assert all(shown) and len(shown) == len(EXERCISES) + 9
    assert all(trace.text == "2951413" and "<iframe" in trace._repr_html_() for trace in traces)

    notebook["cells"].insert(2, {"cell_type": "code", "source": ["%time 1\n", "import no_such_module"]})
    (homework / "mine.ipynb").write_text(json.dumps(notebook))
    problem, *verdicts = check_file(homework / "mine.ipynb")
    assert "mine.ipynb [2], line 2" in str(problem) and [it.status for it in verdicts] == ["passed"] * len(EXERCISES)


def test_a_notebook_keeps_what_its_functions_need_and_skips_its_trials(tmp_path):
    attention = SOURCES["attention"].replace("-math.inf", "LOW")
    cells = ["import math", "BIG = 1e9\nLOW = -BIG\nx = 1 / 0", f"{attention}\nprint(attention(x, x, x, x))"]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    (tmp_path / "mine.ipynb").write_text(json.dumps(notebook))
    assert [it.status for it in check_file(tmp_path / "mine.ipynb")] == ["passed"]


def test_a_class_is_marked_whatever_its_code_does(tmp_path, capsys):
    folder = tmp_path / "class"
    mask = "torch.ones(length, length, dtype=torch.bool).tril()"
    submissions = {
        "a.py": RIGHT.replace("\n", "\r\n").encode("utf-8-sig"),
        "=b+1.py": RIGHT.replace(", correction=0", "") + "\nprint('hello')",
        "c/week 1/answers.py": "import torch\n" + SOURCES["look_ahead_mask"],
        "trial.py": RIGHT + "\nattention(1, 2, 3, 4)",
        "d.py": "def attention(:",
        "exits.py": RIGHT.replace(mask, "__import__('os')._exit(0)"),
        "grows.py": RIGHT.replace(mask, "[b'x' * length * 10**8, __import__('time').sleep(60)]"),
        "loops.py": RIGHT.replace(f"return {mask}", "while True: pass"),
        "sleeps.py": RIGHT.replace(mask, "__import__('time').sleep(600)"),
        "send_marks.py": "import os; os._exit(0)",
        "notes.txt": "not a submission",
    }
    for name, content in submissions.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    shutil.make_archive(folder / "zipped/hw", "zip", folder, "a.py")
    (folder / "marks.csv").write_text("the teacher's own")

    status, found = check(capsys, folder, "--seconds", 12, "--megabytes", 600)
    assert status == 1 and (folder / "marks.csv").read_text() == "the teacher's own"
    with open(found["marks"], encoding="utf-8-sig", newline="") as file:
        rows = {row["submission"]: row for row in csv.DictReader(file)}
    expected = {
        "a.py": (11, ""),
        "zipped": (11, ""),
        "trial.py": (11, "AttributeError"),
        "'=b+1.py": (10, "n − 1"),
        "c": (1, ""),
        "send_marks.py": (0, "No function here"),
        "d.py": (0, "d.py, line 1: SyntaxError"),
        "exits.py": (1, "ended its own process"),
        "grows.py": (1, "more than 600 MB"),
        "loops.py": (10, "loops.py, line 20, in look_ahead_mask: It was still running"),
        "sleeps.py": (1, "stopped after 12 seconds"),
    }
    assert rows.keys() == expected.keys() and (rows["'=b+1.py"]["layer_norm"], rows["c"]["look_ahead_mask"]) == (
        "0",
        "1",
    )
    for name, (passed, remark) in expected.items():
        assert (int(rows[name]["passed"]), rows[name]["out_of"]) == (passed, "11") and remark in rows[name]["remarks"]


def test_nothing_to_check_is_no_pass(tmp_path, capsys):
    assert main(["check", str(tmp_path)]) == 2 and main(["check", str(tmp_path / "absent.py")]) == 2
    (tmp_path / "mine.py").write_text("def atention(): ...")
    assert main(["check", str(tmp_path / "mine.py")]) == 1 and "named after an exercise" in capsys.readouterr().out

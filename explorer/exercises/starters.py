"""The starter files and the notebook. They hold statements and empty functions, and no solutions."""

import json
import textwrap
from pathlib import Path
from typing import Any

from explorer.exercises import EXERCISES, NOTEBOOK, Exercise
from explorer.messages import ExplorerError, Voice

VOICES = {Voice("en"): 100, Voice("zh"): 56}  # and the characters that fit a line
IMPORTS = "import math\n\nimport torch\n\nimport explorer"
SOURCE = "3141592"


def title(exercise: Exercise, say: Voice) -> str:
    return f"{exercise.number}. {say(f'exercise.{exercise.name}')}"


def stubs(exercise: Exercise, decorator: str = "") -> str:
    return "\n\n\n".join(f"{decorator}def {line}:\n    raise NotImplementedError" for line in exercise.signatures)


def starter(exercise: Exercise) -> str:
    statements = []
    for say, width in VOICES.items():
        paragraphs = [title(exercise, say), *say(f"exercise.{exercise.name}.text").split("\n")]
        statements += [textwrap.fill(paragraph, width, break_on_hyphens=False) for paragraph in paragraphs]
        commands = ["exercise.to_check", *["exercise.to_see"] * bool(exercise.role)]
        statements.append("\n".join(say(key, file=exercise.file) for key in commands))
    docstring, decorator = "\n\n".join(statements), f"@explorer.{exercise.role}\n" * bool(exercise.role)
    return f'"""{docstring}\n"""\n\n{IMPORTS}\n\n\n{stubs(exercise, decorator)}\n'


def trial(exercise: Exercise) -> list[str]:
    """A cell that draws the model at work with the student's function in it."""
    given = ", ".join(f"{name}={name}" for name in exercise.functions)
    return {
        "part": [f'model.using({given}).decode("{SOURCE}")'],
        "decoder": [f'model.decode("{SOURCE}", decoder={exercise.functions[0]})'],
    }.get(exercise.role, [])


def notebook() -> str:
    cells = [
        ("markdown", "\n\n".join(say("exercise.notebook") for say in VOICES)),
        ("code", f'{IMPORTS}\n\nmodel = explorer.load("reverse")'),
    ]
    for exercise in EXERCISES.values():
        statements = (say(f"exercise.{exercise.name}.text").replace("\n", "\n\n") for say in VOICES)
        heading = f"## {exercise.number}. " + " · ".join(say(f"exercise.{exercise.name}") for say in VOICES)
        cells.append(("markdown", "\n\n".join([heading, *statements])))
        checking = f"explorer.check({', '.join(exercise.functions)})"
        cells += [("code", code) for code in (stubs(exercise), checking, *trial(exercise))]
    unrun: dict[str, Any] = {"execution_count": None, "outputs": []}
    listed = [
        {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": text} | (unrun if kind == "code" else {})
        for number, (kind, text) in enumerate(cells)
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    whole = {"cells": listed, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(whole, ensure_ascii=False, indent=1) + "\n"


def write_starters(folder: Path) -> tuple[list[str], list[str]]:
    """The files that were written, and those that were there already, which may hold a student's work."""
    files = {exercise.file: starter(exercise) for exercise in EXERCISES.values()} | {NOTEBOOK: notebook()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        kept = [name for name in files if (folder / name).exists()]
        for name in files.keys() - kept:
            (folder / name).write_text(files[name], "utf-8")
    except OSError as error:
        raise ExplorerError("error.cannot_save", folder=str(folder), cause=error.strerror) from None
    return [name for name in files if name not in kept], kept

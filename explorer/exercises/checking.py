"""Checks functions, or all the answers in some files, in this process."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

import torch

from explorer.exercises import EXERCISE_OF, EXERCISES, plain
from explorer.exercises.quizzes import QUIZZES
from explorer.exercises.verdicts import Verdict, Verdicts
from explorer.messages import LANGUAGES, ExplorerError, Message
from explorer.own_code.files import read, run
from explorer.own_code.function import CodeError, OwnFunction, cause_of
from explorer.settings import Setting

CALL_SECONDS = 3


def hints_for(name: str, own: OwnFunction) -> list[Message]:
    try:
        with torch.random.fork_rng(devices=[]):  # a notebook's own random numbers stay as they were
            return QUIZZES[name].diagnose(own)
    except CodeError as error:
        return [error.message]
    except Exception as error:  # a result so odd that it cannot be compared fails its own exercise only
        return [own.fault(cause_of(error, None)).message]


def judge(exercise: str, functions: Mapping[str, OwnFunction | None]) -> Verdict:
    """`functions` are those of this exercise, with None for one that is not written."""
    if not any(functions.values()):
        return Verdict(exercise, "unwritten")
    hints = [
        hint
        for name, own in functions.items()
        for hint in (hints_for(name, own) if own else [Message("code.unwritten_names", {"names": name})])
    ]
    return Verdict(exercise, "failed" if hints else "passed", tuple(hints))


def check_functions(functions: Sequence[OwnFunction], language: str) -> Verdicts:
    Setting("language", str, None, False, tuple(LANGUAGES)).check(language)
    named, found = {plain(own.name): own for own in functions}, Verdicts(language=language)
    for name in named or [""]:
        if name not in EXERCISE_OF:
            raise ExplorerError("check.no_such_exercise", name=name, known=", ".join(EXERCISE_OF))
    for exercise in dict.fromkeys(EXERCISE_OF[name].name for name in named):
        found.add(judge(exercise, {name: own for name, own in named.items() if EXERCISE_OF[name].name == exercise}))
    return found


def check_file(path: Path) -> Iterator[Verdict | Message]:
    """A verdict on each exercise that the file has a function for, and a message if it cannot be run."""
    code = run(read([path]), CALL_SECONDS, salvage=True)
    yield from code.errors
    for exercise in EXERCISES.values():
        names = list(map(plain, exercise.functions))
        if set(map(plain, [*code.functions, *code.unwritten])) & set(names):
            written = ([own for key, own in code.functions.items() if plain(key) == name] for name in names)
            # There may be both a `greedy` and a `my_greedy`.
            for chosen in product(*(found or (None,) for found in written)):
                yield judge(exercise.name, dict(zip(names, chosen, strict=True)))

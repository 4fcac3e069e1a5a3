"""What checking found."""

from dataclasses import dataclass, field
from typing import Literal

from explorer.exercises import EXERCISES
from explorer.messages import Message, Voice

Status = Literal["missing", "unwritten", "failed", "passed"]
SIGNS = {"missing": "–", "unwritten": "–", "failed": "✗", "passed": "✓"}  # from the worst to the best


@dataclass(frozen=True)
class Verdict:
    exercise: str
    status: Status
    hints: tuple[Message, ...] = ()

    def lines(self, say: Voice) -> list[str]:
        title = f"{EXERCISES[self.exercise].number}. {say(f'exercise.{self.exercise}')}"
        heading = f"{SIGNS[self.status]} {title}: {say(f'check.{self.status}')}"
        return [heading, *(f"    {say(hint)}" for hint in self.hints)]


@dataclass(repr=False)
class Verdicts:
    """Of one submission. It is true if all passed, and prints as a tutor's remarks."""

    name: str = ""
    language: str = "en"
    by_exercise: dict[str, Verdict] = field(default_factory=dict)
    problems: list[Message] = field(default_factory=list)  # that belong to no one exercise

    def add(self, verdict: Verdict) -> None:
        """Of two answers to one exercise, as in a starter file and in the notebook, the better counts."""
        both = [self.by_exercise.get(verdict.exercise, verdict), verdict]
        self.by_exercise[verdict.exercise] = max(both, key=lambda each: list(SIGNS).index(each.status))
        self.by_exercise = {name: self.by_exercise[name] for name in EXERCISES if name in self.by_exercise}

    @property
    def passed(self) -> list[str]:
        return [name for name, verdict in self.by_exercise.items() if verdict.status == "passed"]

    def __bool__(self) -> bool:
        return not self.problems and len(self.passed) == len(self.by_exercise) > 0

    def __repr__(self) -> str:
        say = Voice(self.language)
        lines = [line for verdict in self.by_exercise.values() for line in verdict.lines(say)]
        return "\n".join([*(f"✗ {say(problem)}" for problem in self.problems), *lines])

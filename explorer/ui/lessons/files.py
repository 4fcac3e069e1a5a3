"""Lessons as YAML files: the bundled ones, and a teacher's own folder."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from explorer.exercises import EXERCISES
from explorer.messages import LANGUAGES, ExplorerError, Message
from explorer.training.experiments import EXPERIMENTS
from explorer.ui.lessons.checks import among, check_show
from explorer.ui.scene import InsideChoice, LaneChoice, Pick, Shown, WhyChoice

FOLDER = Path(__file__).parent
TOUR = "tour"  # the lesson that the header's button starts
Text = str | Annotated[dict[str, str], Field(min_length=1)]
POINTS = {
    "input": "#source, #sound",
    "transport": ".transport .buttons",
    "encoder_stack": "#overview g.encoder",
    "decoder_stack": "#overview g.decoder",
    "ribbons": '#overview [data-block="cross"]',
    "switch": ".switch",
    "lanes": ".lanes",
    "lane1": ".lane.lane0",
    "lane2": ".lane.lane1",
    **{kind: f'[data-kind="{kind}"]' for kind in ("encoder", "decoder", "cross")},
    "heads": ".all-heads",
    "cell": "#cell-panel",
    "ablation": "#ablation-panel",
    "why": "#why-panel",
    "stop": ".stop-page",
    "run": "#runs-panel",
    "moment": "#snapshots-panel",
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class StrictLane(LaneChoice, Strict):
    pass


class StrictPick(Pick, Strict):
    pass


class StrictInside(InsideChoice, Strict):
    pass


class StrictWhy(WhyChoice, Strict):
    pass


class Show(Shown, Strict):
    lanes: tuple[StrictLane, StrictLane] = (StrictLane(), StrictLane())
    picks: tuple[StrictPick | None, StrictPick | None] = (None, None)
    inside: StrictInside = StrictInside()
    why: StrictWhy = StrictWhy()


class LessonStep(Strict):
    kind: Literal["read", "predict", "try", "check"]
    text: Text
    show: Show | None = None  # without it, the tabs stay as they are
    point: str | None = None
    choices: list[Text] = []
    answer: int | None = None  # counted from 1
    experiment: str | None = None
    claims: list[dict[str, Any]] = []  # what the text says about a model, in a form that the tests can check

    def check(self) -> None:
        for name, value, choices in (("point", self.point, POINTS), ("experiment", self.experiment, EXPERIMENTS)):
            if value is not None:
                among(value, choices, name)
        for language in (key for text in (self.text, *self.choices) if isinstance(text, dict) for key in text):
            among(language, LANGUAGES, "language")
        if self.kind == "predict" and not 1 <= (self.answer or 0) <= len(self.choices):
            raise ExplorerError("error.lesson_answer", count=len(self.choices))
        if self.show:
            check_show(self.show)


class Lesson(Strict):
    title: Text
    steps: Annotated[list[LessonStep], Field(min_length=1)]
    exercises: list[str] = []  # offered at the last step


def read_lessons(own: Path | None = None) -> dict[str, Lesson]:
    """By file name, in its order. A file in the `own` folder replaces a bundled one of the same name."""
    if own and not own.is_dir():
        raise ExplorerError("error.no_file", name=str(own))
    files = {
        path.stem: path
        for folder in filter(None, (FOLDER, own))
        for path in folder.iterdir()
        if path.suffix.lower() in (".yaml", ".yml")
    }
    # The tests check the bundled ones, which would take too long at every start.
    return {name: read_lesson(files[name], check=files[name].parent != FOLDER) for name in sorted(files)}


def read_lesson(path: Path, check: bool = True) -> Lesson:
    try:
        lesson = Lesson.model_validate(yaml.load(path.read_bytes(), Loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = Message("lesson.not_yaml", {"line": mark.line + 1 if mark else 1})
        raise ExplorerError("error.lesson", name=path.name, cause=cause) from None
    except ValidationError as error:
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")  # a slip explains the rest
        place, cause = first["loc"], in_plain_words(dict(first))
        if place[:1] == ("steps",) and len(place) > 1:
            raise ExplorerError("error.lesson_step", name=path.name, step=int(place[1]) + 1, cause=cause) from None
        raise ExplorerError("error.lesson", name=path.name, cause=cause) from None
    for number, step in enumerate(lesson.steps if check else [], start=1):
        try:
            step.check()
        except ExplorerError as error:
            raise ExplorerError("error.lesson_step", name=path.name, step=number, cause=error.message) from None
    try:
        for name in lesson.exercises:
            among(name, EXERCISES, "exercises")
    except ExplorerError as error:
        raise ExplorerError("error.lesson", name=path.name, cause=error.message) from None
    return lesson


def in_plain_words(error: dict[str, Any]) -> Message:
    """Follows the error's place through the models, to find the field at fault and the fields beside it."""
    owner: type[BaseModel] = Lesson
    field = "title, steps"
    for part in error["loc"]:
        if part in owner.model_fields:
            field, inner = part, model_in(owner.model_fields[part].annotation)
            if inner is None:
                break
            owner = inner
    if error["type"] == "extra_forbidden":
        return Message("lesson.unknown_field", {"name": error["loc"][-1], "known": ", ".join(owner.model_fields)})
    if error["type"] == "missing":
        return Message("lesson.missing" if error["loc"][-1] == field else "lesson.too_few", {"name": field})
    value = f"“{str(error['input'])[:60]}”"
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"].replace("'", "").replace(" or ", ", ")
        return Message("error.setting_choice", {"name": field, "value": value, "choices": choices})
    return Message("lesson.wrong_form", {"name": field, "value": value})


def model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(model_in, get_args(annotation))), None)


class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """YAML would read `off` and `no` as false, `007` as 7 and a date as a date. Here they all stay text."""

    yaml_implicit_resolvers: dict[str, Any] = {}  # noqa: RUF012 - PyYAML's own attribute


Loader.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"-?(0|[1-9][0-9]*)$"), list("-0123456789"))
Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"null$"), ["n"])

"""Lessons as YAML files: the bundled ones, and a teacher's own folder."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator, model_validator

from explorer.messages import ExplorerError
from explorer.training.experiments import EXPERIMENTS
from explorer.ui.scene import Shown

FOLDER = Path(__file__).parent
Text = str | Annotated[dict[Literal["en", "zh"], str], Field(min_length=1)]
POINTS = {
    "input": "#source, #sound",
    "transport": ".transport .buttons",
    "lanes": ".lanes",
    "lane1": ".lane.lane0",
    "lane2": ".lane.lane1",
    **{kind: f'[data-kind="{kind}"]' for kind in ("encoder", "decoder", "cross")},
    "heads": ".all-heads",
    "cell": "#cell-panel",
    "ablation": "#ablation-panel",
    "stop": ".stop-page",
    "run": "#runs-panel",
    "moment": "#moment-panel",
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Show(Shown, Strict):
    pass


class Step(Strict):
    kind: Literal["read", "predict", "try", "check"]
    text: Text
    show: Show | None = None  # without it, the tabs stay as they are
    point: str | None = None
    choices: list[Text] = []
    answer: int | None = None  # counted from 1
    experiment: str | None = None
    claims: list[dict[str, Any]] = []  # what the text says about a model, in a form that the tests can check

    @field_validator("experiment", "point")
    @classmethod
    def known(cls, name: str, field: ValidationInfo) -> str:
        if name not in (names := POINTS if field.field_name == "point" else EXPERIMENTS):
            raise ValueError(", ".join(names))
        return name

    @model_validator(mode="after")
    def answerable(self) -> "Step":
        if self.kind == "predict" and not 1 <= (self.answer or 0) <= len(self.choices):
            raise ValueError("answer: 1 … len(choices)")
        return self


class Lesson(Strict):
    title: Text
    steps: Annotated[list[Step], Field(min_length=1)]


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
    return {name: read_lesson(files[name]) for name in sorted(files)}


def read_lesson(path: Path) -> Lesson:
    try:
        return Lesson.model_validate(yaml.load(path.read_bytes(), Loader))
    except yaml.YAMLError as error:
        raise ExplorerError("error.lesson", name=path.name, cause=" ".join(str(error).split())) from None
    except ValidationError as error:
        first = error.errors()[0]
        where = " > ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise ExplorerError("error.lesson", name=path.name, cause=f"{where}: {first['msg']}") from None


class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """YAML would read `off` and `no` as false, `007` as 7 and a date as a date. Here they all stay text."""

    yaml_implicit_resolvers: dict[str, Any] = {}  # noqa: RUF012 - PyYAML's own attribute


Loader.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"-?(0|[1-9][0-9]*)$"), list("-0123456789"))
Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"null$"), ["n"])

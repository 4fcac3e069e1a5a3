"""What a page is showing. The browser holds it and sends it with each request; links and lessons are made of it."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, field_validator, model_validator

from explorer.messages import LANGUAGES
from explorer.views.payloads import Kind

Index = Annotated[int, Field(ge=0, le=100_000)]
Name = Annotated[str, Field(max_length=200)]
Tab = Literal["overview", "decode", "attention", "inside", "compare", "train"]
CODE = ("code", "own_parts")
TRACED = ("language", "model", "source", "clip", "prompt", "lanes", "off", "snapshot", *CODE)  # all that a trace needs


class LaneChoice(BaseModel):
    """`per_input` has the options that hold for this input only, and two records of what the user did:

    `unchanged`, the positions of `prefix` that were the model's own; and `held`, the length that `edits` belong to.
    """

    decoder: Name | None = None
    options: dict[Name, float | int | None] = {}
    per_input: dict[Name, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def from_version_1(cls, given: Any) -> Any:
        """There it was called `hand`, and the user's own token was the last of a listed prefix."""
        if not (isinstance(given, dict) and isinstance(hand := given.get("hand"), dict)):
            return given
        listed = hand["prefix"][:-1] if isinstance(hand.get("prefix"), list) else []
        unchanged = {"unchanged": [place for place, token in enumerate(listed) if isinstance(token, int)]}
        return {name: value for name, value in given.items() if name != "hand"} | {"per_input": unchanged | hand}


class Pick(BaseModel):
    frame: Index = 0
    hypothesis: Index = 0
    slot: Index | None = None


class At(BaseModel):
    """Where the player is, as it worked out from the rest."""

    lane: Literal[0, 1] = 0
    frame: Index = 0
    hypothesis: Index = 0
    slot: Index = 0
    head: tuple[Kind, Index, Annotated[int, Field(ge=-1, le=100)]] = ("cross", 0, 0)
    heads: dict[Kind, tuple[Index, int]] = {}
    cell: tuple[Index, Index] = (0, 0)  # the one that is outlined


class InsideChoice(BaseModel):
    stop: Name = ""
    layer: Index = 0
    head: Index = 0
    column: Index = 0


class LearningChoice(BaseModel):
    """For one training step, in the Inside tab."""

    answer: Annotated[str, Field(max_length=2000)] | None = None
    snapshot: Annotated[int, Field(ge=0)] | None = None
    matrix: Name = ""
    cell: tuple[Index, Index] | None = None
    rate: Annotated[float, Field(gt=0, le=10)] = 0.1


class WhyChoice(BaseModel):
    method: Literal["occlusion", "gradient-x-input", "integrated-gradients", "patching"] | None = None
    whole: bool = False  # every token of the output, not only the one in view
    second: str | None = None  # the input that is patched in


class TaskForm(BaseModel):
    preset: Name = "default"
    settings: dict[Name, Any] = {}
    data: Name | None = None  # an upload's id


class TrainChoice(TaskForm):
    task: Name = "reverse"
    other_tasks: dict[Name, TaskForm] = {}  # as they were left
    watch: list[Name] = []  # the runs on show
    awaiting: Name | None = None  # the run that is to become the current model, unless the user does something else
    overlay: dict[Name, bool] = {}
    publishing: Name | None = None
    renaming: Name | None = None


class Shown(BaseModel):
    """The part that a share link carries."""

    tab: Tab = "decode"  # for a link or a lesson that names none
    model: Name | None = None
    source: str | None = None
    prompt: dict[Name, Name] = {}
    lanes: tuple[LaneChoice, LaneChoice] = (LaneChoice(), LaneChoice())
    off: Annotated[list[tuple[Kind, Index, Index]], Field(max_length=1200)] = []
    snapshot: Annotated[int, Field(ge=0)] | None = None
    step: Index | None = None
    lane: Literal[0, 1] = 0
    alone: bool = False  # Decode shows only that lane
    picks: tuple[Pick | None, Pick | None] = (None, None)
    heads: dict[Kind, tuple[Index, int]] = {}
    kind: Kind = "cross"
    cell: tuple[Index, Index] | None = None
    ranking: bool = False
    why: WhyChoice = WhyChoice()
    snapshot_slider: Index | None = None
    inside: InsideChoice = InsideChoice()
    learning: LearningChoice = LearningChoice()
    lesson: Name | None = None
    lesson_step: Index = 0


class Scene(Shown):
    tab: Tab = "overview"
    language: str = "en"
    progress: dict[Name, Index] = {}  # the furthest step reached in each lesson
    clip: Name | None = None  # an upload's id
    code: str = ""  # stands for the content of the user's files
    own_parts: dict[Name, bool] = {}  # each of the user's parts is used unless it is False here
    at: At = At()
    comparing: int = 0  # names one press of the button; 0 before the first
    sweep: Name = ""  # the decoder whose option Compare varies
    rivals: dict[Name, bool] = {}  # the other models in Compare
    answer: Index | None = None
    sidebar: Literal["lessons", "share"] | None = None
    opening: bool = False  # the form of "Open another model…"
    train: TrainChoice = TrainChoice()
    changes: int = 0  # goes up whenever the server may hold something new for this visitor
    undo: tuple[list[dict[str, Any]], list[dict[str, Any]]] = ([], [])  # for each lane, what each edit replaced
    drafts: dict[Name, str | None] = {}  # typed, and not yet sent

    @field_validator("language")
    @classmethod
    def spoken(cls, language: str) -> str:
        return language if language in LANGUAGES else "en"


def only(scene: dict[str, Any], paths: Iterable[str]) -> dict[str, Any]:
    """The named parts, such as `model` or `train.task`."""
    found: dict[str, Any] = {}
    for first, _, second in (path.partition(".") for path in paths):
        if first in scene and not second:
            found[first] = scene[first]
        elif isinstance(scene.get(first), dict) and second in scene[first]:
            found.setdefault(first, {})[second] = scene[first][second]
    return found


# What stops making sense when what is decoded changes, when the input does, and when the model does.
NO_EDITS: dict[str, Any] = {"lanes.0.per_input": {}, "lanes.1.per_input": {}, "undo": [[], []], "picks": [None, None]}
NEW_INPUT: dict[str, Any] = NO_EDITS | {
    "step": 1,
    "cell": None,
    "ranking": False,
    "why.second": None,
    "inside.column": 0,
    "learning.answer": None,
    "train.awaiting": None,
}
# What goes when a link or a lesson sets all that is shown.
NEW_SCENE: dict[str, Any] = {
    "clip": None,
    "undo": [[], []],
    "drafts.source": None,
    "train.awaiting": None,
    "comparing": 0,
}
NEW_MODEL: dict[str, Any] = NEW_INPUT | {
    "opening": False,
    "source": None,
    "step": None,
    "lane": 0,
    "prompt": {},
    "off": [],
    "heads": {},
    "why.method": None,
    "why.whole": False,
    "snapshot": None,
    "snapshot_slider": None,
    "learning": LearningChoice().model_dump(),
    "comparing": 0,
}

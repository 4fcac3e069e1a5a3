"""What a page is showing. The browser holds it and sends it with each request; links and lessons are made of it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

Index = Annotated[int, Field(ge=0, le=100_000)]
Name = Annotated[str, Field(max_length=200)]
Kind = Literal["encoder", "decoder", "cross"]
Tab = Literal["decode", "attention", "inside", "compare", "train"]


class LaneChoice(BaseModel):
    decoder: Name | None = None
    options: dict[Name, float | int | None] = {}
    hand: dict[Literal["prefix", "edits", "reference", "length", "slots"], Any] = {}  # what holds for this input only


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


class InsideChoice(BaseModel):
    stop: Name = ""
    layer: Index = 0
    column: Index = 0


class TrainChoice(BaseModel):
    task: Name = "reverse"
    preset: Name = "default"
    settings: dict[Name, Any] = {}
    data: Name | None = None  # an upload's id
    watch: list[Name] = []  # the runs on show
    awaiting: Name | None = None  # the run that is to become the current model
    overlay: dict[Name, bool] = {}
    publishing: Name | None = None
    renaming: Name | None = None


class Shown(BaseModel):
    """The part that a share link carries."""

    tab: Tab = "decode"
    model: Name | None = None
    source: str | None = None
    prompt: dict[Name, Name] = {}
    lanes: tuple[LaneChoice, LaneChoice] = (LaneChoice(), LaneChoice())
    off: Annotated[list[tuple[Kind, Index, Index]], Field(max_length=1200)] = []
    snapshot: Annotated[int, Field(ge=0)] | None = None
    step: Index | None = None
    lane: Literal[0, 1] = 0
    picks: tuple[Pick | None, Pick | None] = (None, None)
    heads: dict[Kind, tuple[Index, int]] = {}
    kind: Kind = "cross"
    cell: tuple[Index, Index] | None = None
    inside: InsideChoice = InsideChoice()
    lesson: Name | None = None
    lesson_step: Index = 0


class Scene(Shown):
    language: Literal["en", "zh"] = "en"
    clip: Name | None = None  # an upload's id
    at: At = At()
    ranking: bool = False
    comparing: int = 0  # names one press of the button; 0 before the first
    moment: Index | None = None  # the place of the slider over a model's snapshots
    answer: Index | None = None
    drawer: Literal["lessons", "share"] | None = None
    train: TrainChoice = TrainChoice()


# What stops making sense when the input changes, and when the model does.
NEW_INPUT: dict[str, Any] = {
    "lanes.0.hand": {},
    "lanes.1.hand": {},
    "clip": None,
    "step": 1,
    "picks": [None, None],
    "cell": None,
    "ranking": False,
    "inside.column": 0,
}
NEW_MODEL: dict[str, Any] = NEW_INPUT | {
    "source": None,
    "step": None,
    "lane": 0,
    "prompt": {},
    "off": [],
    "heads": {},
    "snapshot": None,
    "moment": None,
    "comparing": 0,
}

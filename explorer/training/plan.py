"""Everything that decides a run: a task's defaults, a starting model's, a preset, then the user's own settings."""

import math
import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from explorer.data.corpora import Data, Given, Listed, as_data
from explorer.data.download import OnDownload
from explorer.messages import ExplorerError
from explorer.model.config import ModelConfig
from explorer.options import DataOptions, Recipe
from explorer.own_code.function import OwnFunction
from explorer.own_code.parts import Parts, as_parts
from explorer.own_code.task import draw_pairs
from explorer.settings import refuse_unknown, settings_of
from explorer.tasks import OWN_TASK, find_task
from explorer.tasks.base import DataRequest
from explorer.training.fine_tuning import Init, as_init
from explorer.training.teaching import Teacher

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "tiny": {"encoder_layers": 1, "decoder_layers": 1, "width": 32, "heads": 2, "feed_forward": 64},
    "large": {
        "encoder_layers": 4,
        "decoder_layers": 4,
        "width": 256,
        "heads": 8,
        "feed_forward": 1024,
        "learning_rate": 0.003,
    },
    "paper": {
        "encoder_layers": 6,
        "decoder_layers": 6,
        "width": 512,
        "heads": 8,
        "feed_forward": 2048,
        "dropout": 0.1,
        "norm": "after",
        "positions": "sinusoidal",
        "position_base": 10_000,
        "optimizer": "adam",
        "schedule": "paper",
        "learning_rate": (512 * 4000) ** -0.5,
        "warmup": 4000,
        "weight_decay": 0.0,
        "label_smoothing": 0.1,
        "steps": 100_000,
    },
}
ADAM = {"learning_rate": 0.002, "weight_decay": 0.0}  # the tasks' own suit Muon
PARTS = (ModelConfig, Recipe, DataOptions)
SETTINGS = {name: setting for part in PARTS for name, setting in settings_of(part).items()}


@dataclass(frozen=True)
class Plan:
    task: str
    data: tuple[Data, ...]
    test: tuple[Data, ...]
    model: ModelConfig
    recipe: Recipe
    options: DataOptions
    named: frozenset[str] = field(default=frozenset(), compare=False)  # the settings that the user or a preset gave
    using: Parts = field(default_factory=dict, hash=False)
    teacher: Teacher | None = None
    init: Init | None = None
    pace: int = 0  # `Task.pace` as long as the steps wait for the data to be read, and 0 once they are decided

    def for_rows(self, rows: int) -> "Plan":
        """Ten times the data gets about 1.5 times the steps."""
        if not self.pace:
            return self
        steps = 10 * math.ceil(self.pace * rows ** (1 / 6) / 10)
        return replace(self, recipe=replace(self.recipe, steps=steps), pace=0)

    @property
    def own_task(self) -> str:
        """The name of the user's function that made the data, if one did."""
        return self.data[0].name.removesuffix(".jsonl") if self.task == OWN_TASK.name and self.data else ""

    def request(self, on_download: OnDownload = DataRequest.on_download) -> DataRequest:
        return DataRequest(self.data, self.options, on_download, test=self.test)

    @property
    def settings(self) -> dict[str, Any]:
        undecided = {"steps": None} if self.pace else {}
        return {**asdict(self.model), **asdict(self.recipe), **asdict(self.options), **undecided}

    def changes(self, preset: str = "default") -> set[str]:
        """The settings that would have to be given, beside the task and the preset, to arrive at this plan."""
        usual = make_plan(self.task, preset=preset, init=self.init, optimizer=self.recipe.optimizer).settings
        usual["optimizer"] = PRESETS[preset].get("optimizer", Recipe.optimizer)
        return {name for name, value in self.settings.items() if value != usual[name]}

    @property
    def command(self) -> str:
        """Makes this run again. Data is named without its folders, which are the user's own business."""
        task = self.own_task or self.task
        words = ["seq2seq-explorer", "train", task, "--out", f"runs/{task}"]
        words += ["--code", "FILE"] * bool(self.own_task or self.using)
        words += [word for path in self.data if not self.own_task for word in ("--data", path.name)]
        words += [word for path in self.test for word in ("--test", path.name)]
        words += ["--teacher", self.teacher.name] if self.teacher else []
        words += ["--init", self.init.start.name] if self.init else []
        # A resumed run starts from the model so far, which already has the CTC that the first one may have lacked.
        changes = self.changes() | {"seed"} | ({"ctc"} if self.init and self.recipe.ctc else set())
        for name, value in self.settings.items():
            if name in changes:
                flag = name.replace("_", "-")
                words += (
                    [f"--{flag}" if value else f"--no-{flag}"] if isinstance(value, bool) else [f"--{flag}", str(value)]
                )
        return shlex.join(words)


def pairs_from(function: Any) -> list[Listed]:
    own = OwnFunction.of(function, "task")
    return [Listed(draw_pairs(own), own.name)]


def make_plan(
    task: str | Callable[..., Any],
    data: Given = None,
    preset: str = "default",
    test: Given = None,
    using: Any = None,
    init: Any = None,
    **settings: Any,
) -> Plan:
    """`layers` sets both stacks. `steps=None` leaves them to the task."""
    settings = {name: value for name, value in settings.items() if (name, value) != ("steps", None)}
    if not isinstance(task, str):
        if data is not None:
            raise ExplorerError("error.toy_data")
        task, data = OWN_TASK.name, pairs_from(task)
    if preset not in PRESETS:
        raise ExplorerError("error.setting_choice", name="preset", value=repr(preset), choices=", ".join(PRESETS))
    refuse_unknown(settings, ["layers", *SETTINGS])
    if "layers" in settings:
        settings = {"encoder_layers": settings["layers"], "decoder_layers": settings["layers"], **settings}
    usual, chosen = find_task(task), PRESETS[preset] | settings
    if init := as_init(init):
        chosen = init.settings(usual, chosen) | chosen
    elif chosen.get("optimizer") != "adam":
        chosen = {**usual.with_muon, **chosen}
    elif preset != "paper":
        chosen = PRESETS[preset] | ADAM | settings
    pace = 0 if "steps" in chosen or chosen.get("optimizer") == "adam" else usual.pace
    chosen = {**usual.settings, **chosen}
    parts: list[Any] = [part(**{name: chosen[name] for name in settings_of(part) if name in chosen}) for part in PARTS]
    named = frozenset(SETTINGS.keys() & {*PRESETS[preset], *settings})
    own = as_parts(using or {}, parts[0])
    return Plan(task, as_data(data), as_data(test), parts[0], parts[1], parts[2], named, own, init=init, pace=pace)

"""Pairs of runs that differ in one thing, each at a size where the difference shows within seconds."""

from dataclasses import dataclass, field, replace
from typing import Any

from explorer.storage.sources import BUNDLED
from explorer.training.plan import Plan, make_plan
from explorer.training.teaching import Teacher


@dataclass(frozen=True)
class Experiment:
    task: str
    change: dict[str, Any]  # in the second run
    both: dict[str, Any] = field(default_factory=dict)
    teacher: str = ""  # a bundled model, which teaches the second run

    @property
    def nat(self) -> bool:
        """Whether the difference shows in one-pass NAT, not in greedy decoding."""
        return bool(self.teacher)

    def plans(self, seed: int = 0) -> tuple[Plan, Plan]:
        usual: dict[str, Any] = self.both | {"seed": seed}
        teacher = Teacher.at(BUNDLED / self.teacher, self.teacher) if self.teacher else None
        return make_plan(self.task, **usual), replace(make_plan(self.task, **usual | self.change), teacher=teacher)


# Small first weights would count against a model without residuals, and Muon would hide what norms and scaling are for.
PLAIN = {"steps": 95, "initial_scale": 1.0}
ADAM = {"optimizer": "adam", "nat": False, "steps": 200, "momentum": 0.8}
EXPERIMENTS = {
    "positions": Experiment("reverse", {"positions": "none"}, {"steps": 75}),
    "mask": Experiment("add", {"causal_mask": False}, {"steps": 400, "nat": False}),
    "residuals": Experiment("reverse", {"residuals": False}, PLAIN),
    "norm": Experiment("reverse", {"norm": "after"}, ADAM | {"layers": 4, "warmup": 0, "learning_rate": 0.005}),
    "scaling": Experiment("reverse", {"scale_scores": False}, ADAM | {"heads": 1, "width": 128}),
    "heads": Experiment("add", {"heads": 1}, {"layers": 1, "steps": 900, "nat": False}),
    "distillation": Experiment("two-answers", {}, {"steps": 850}, teacher="two-answers"),
}

"""Whether each one-click experiment shows its effect."""

import explorer
from benchmarks.timing import Rows
from explorer.messages import say
from explorer.training.experiments import EXPERIMENTS


def run() -> Rows:
    rows = [["Run", "Seconds", "Last AR loss", "Exact match, `greedy`", "`nat-length`"]]
    for name, experiment in EXPERIMENTS.items():
        for side, plan in zip("ab", experiment.plans(), strict=True):
            given = {"teacher": plan.teacher and plan.teacher.path, "device": "cpu", "on_progress": lambda _: None}
            done = explorer.train(plan.task, **given, **plan.settings).checkpoint
            numbers = (
                f"{done.training.seconds:.0f}",
                f"{done.history.final_loss:.3f}",
                f"{done.scores[0].metrics['exact']:.1f}%",
                f"{done.scores[1].metrics['exact']:.1f}%" if plan.recipe.nat else "",
            )
            rows.append([say(f"experiment.{name}.{side}"), *numbers])
    return rows

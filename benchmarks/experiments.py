"""Whether each one-click experiment shows its effect."""

import explorer
from benchmarks.timing import Rows
from explorer.messages import say
from explorer.training.experiments import EXPERIMENTS


def run() -> Rows:
    rows = [["Run", "Seconds", "Last AR loss", "Exact match, `greedy`"]]
    for name, experiment in EXPERIMENTS.items():
        for side, plan in zip("ab", experiment.plans(), strict=True):
            done = explorer.train(plan.task, device="cpu", on_progress=lambda _: None, **plan.settings).checkpoint
            numbers = (
                f"{done.training.seconds:.0f}",
                f"{done.history.final_loss:.3f}",
                f"{done.scores[0].metrics['exact']:.1f}%",
            )
            rows.append([say(f"experiment.{name}.{side}"), *numbers])
    return rows

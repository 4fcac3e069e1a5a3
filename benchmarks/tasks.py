"""Each toy task's default run."""

import explorer
from benchmarks.timing import Rows
from explorer.tasks import TASKS


def run() -> Rows:
    rows = [["Task", "Seed", "Seconds", "Exact match, `greedy`", "`nat-length`"]]
    for name in (name for name, task in TASKS.items() if task.generated):
        for seed in range(3 if name == "two-answers" else 1):
            model = explorer.train(name, seed=seed, device="cpu", on_progress=lambda _: None)
            scores = (f"{score.metrics['exact']:.1f}%" for score in model.scores)
            rows.append([f"`{name}`", str(seed), f"{model.checkpoint.training.seconds:.0f}", *scores])
    return rows

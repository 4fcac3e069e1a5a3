"""How well each toy task's default run does, on seeds that its recipe was not searched on."""

import explorer
from benchmarks.timing import SEEDS, Rows, span
from explorer.tasks import TASKS


def run() -> Rows:
    rows = [["Task", "Steps", "Exact match, `greedy`", "`nat-length`"]]
    for name in (name for name, task in TASKS.items() if task.generated):
        models = [explorer.train(name, seed=seed, device="cpu", on_progress=lambda _: None) for seed in SEEDS]
        scores = zip(*([score.metrics["exact"] for score in model.scores] for model in models), strict=True)
        rows.append([f"`{name}`", str(models[0].checkpoint.training.step), *map(span, scores)])
    return rows

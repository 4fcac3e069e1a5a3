"""Whether each one-click experiment shows its effect, whatever the seed."""

import explorer
from benchmarks.timing import SEEDS, Rows, span
from explorer.messages import say
from explorer.training.experiments import EXPERIMENTS
from explorer.training.plan import Plan


def exact_match(plan: Plan, nat: bool) -> float:
    teacher = plan.teacher and plan.teacher.path
    model = explorer.train(plan.task, teacher=teacher, device="cpu", on_progress=lambda _: None, **plan.settings)
    return model.scores[nat].metrics["exact"]


def run() -> Rows:
    rows = [["First run", "Exact match", "Second run", "Exact match"]]
    for name, experiment in EXPERIMENTS.items():
        sides = zip("ab", zip(*map(experiment.plans, SEEDS), strict=True), strict=True)
        rows.append([])
        for side, plans in sides:
            rows[-1] += say(f"experiment.{name}.{side}"), span([exact_match(plan, experiment.nat) for plan in plans])
    return rows

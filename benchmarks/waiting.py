"""Times the jobs of `waits.py` with whichever release of `explorer` is in the working directory.

A line of JSON comes in for each job, and a line goes out: the seconds in all, those to the first result, and scores.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

sys.path[0] = ""

import torch  # noqa: E402

import explorer  # noqa: E402
from explorer.training import evaluation  # noqa: E402
from explorer.training.experiments import EXPERIMENTS  # noqa: E402

Job = Callable[[Callable[..., object]], Any]  # it is given a function to report its progress to
IS_EARLIER = find_spec("explorer.analysis") is None
SENTENCE = "translate English to German: The teacher showed the class how the model reads a long sentence."


def train(task: str, data: str | None = None, **settings: Any) -> Job:
    def job(_: object) -> dict[str, dict[str, float]]:
        model = explorer.train(task, data, device="cpu", on_progress=lambda _: None, **settings)
        return {score.group: score.metrics for score in model.checkpoint.scores if score.decoder == "greedy"}

    return job


def experiment(name: str) -> Job:
    return lambda report: [train(plan.task, **plan.settings)(report) for plan in EXPERIMENTS[name].plans()]


def compare() -> Job:
    """As the Compare tab does, on the release's own `translate` and sentences."""
    checkpoint = explorer.load("translate", "cpu").checkpoint
    engine, metrics = checkpoint.engine, ("bleu", "chrf", "exact")
    if not IS_EARLIER:
        from explorer.training import comparing, held_out

        entrant = comparing.Entrant("translate", engine, held_out.held_out_data(checkpoint, []))
        return lambda report: comparing.compare([entrant], "", metrics, 120, report) and None
    examples = [replace(it, group="") for it in evaluation.held_out_data(checkpoint, []).held_out()[:60]]
    decoders = [engine.decoder(name) for name in evaluation.comparable(engine)]
    return lambda _: evaluation.evaluate(engine, examples, decoders, metrics, 60) and None


def rank() -> Job:
    if IS_EARLIER:
        from explorer.decoding.importance import rank_heads
    else:
        from explorer.analysis.ranking import rank_heads
    trace = explorer.load("google-t5/t5-small", "cpu").decode(SENTENCE)
    return lambda report: rank_heads(trace, report) and None


def timed(job: Job) -> tuple[float, float | None, Any]:
    started, results = time.perf_counter(), list[float]()
    found = job(lambda done, *_: done and results.append(time.perf_counter() - started))
    return time.perf_counter() - started, next(iter(results), None), found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for line in sys.stdin:
        kind, *arguments = json.loads(line)
        print(json.dumps(timed(globals()[kind](*arguments))), flush=True)

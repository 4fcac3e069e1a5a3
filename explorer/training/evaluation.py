"""Runs decoders over held-out examples: quality, passes, repeated tokens and time."""

import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from explorer.data.codec import Source
from explorer.decoding.decoder import Decoder
from explorer.decoding.engine import Engine
from explorer.messages import ExplorerError
from explorer.options import DataOptions
from explorer.settings import Setting, settings_of
from explorer.storage.checkpoint import Checkpoint, Score
from explorer.tasks import TASKS
from explorer.tasks.base import Dataset, Example, Request, Task
from explorer.training.metrics import METRICS

TIMED = 30
CHUNK = 256  # examples between two reports of progress


@dataclass
class Evaluation:
    examples: list[Example] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    texts: dict[str, list[str]] = field(default_factory=dict)  # by decoder, in the order of `examples`
    times: dict[str, list[tuple[int, float]]] = field(default_factory=dict)  # output tokens, milliseconds
    right_repeats: float = 0.0  # in the right answers: sorted digits repeat, too


def task_of(checkpoint: Checkpoint) -> Task:
    """A pretrained model is judged as one of the user's own would be."""
    return TASKS.get(checkpoint.task) or TASKS["recordings" if checkpoint.engine.codec.audio else "pairs"]


def held_out_data(checkpoint: Checkpoint, paths: Sequence[Path], **layout: Any) -> Dataset:
    """Of the data a model was trained on, the held-out part. Of other data, all, unless it marks a test part."""
    task, training = task_of(checkpoint), checkpoint.training
    trained_with = {
        name: value
        for name, value in (training.settings if training else {}).items()
        if name in settings_of(DataOptions)
    }
    request = Request(paths, DataOptions(**{**trained_with, "real_voices": False, **layout}))
    if paths and task.generated:
        task = TASKS["pairs"]
    dataset = None
    if paths and training:
        with suppress(ExplorerError):
            dataset = task.load(request)
    if not (
        dataset and training and 2 * len(set(training.held_out) & set(dataset.marks())) >= len(training.held_out) > 0
    ):
        dataset = task.load(replace(request, all_for_testing=True))
    dataset.keep_fitting(checkpoint.engine.codec)
    return dataset


def repeats(outputs: Sequence[Sequence[int]]) -> float:
    """The percentage of tokens that equal the one before."""
    repeated = sum(first == second for tokens in outputs for first, second in pairwise(tokens))
    return round(100 * repeated / max(sum(map(len, outputs)), 1), 2)


def stopwatch(engine: Engine, source: Source, decoder: Decoder) -> tuple[int, float]:
    started = time.perf_counter()
    (output,) = engine.predict([source], decoder)
    return len(output.tokens), 1000 * (time.perf_counter() - started)


def evaluate(
    engine: Engine,
    examples: Sequence[Example],
    decoders: Sequence[Decoder],
    metrics: Sequence[str],
    timed: int = 0,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Evaluation:
    """A score for each group and decoder. The first `timed` examples of a group are also decoded singly."""
    found, done = Evaluation(), 0
    found.right_repeats = repeats([engine.codec.tokenizer.encode(example.target) for example in examples])
    for group in sorted({example.group for example in examples}):
        chosen = [example for example in examples if example.group == group]
        found.examples += chosen
        sources = [engine.codec.read(example.source) for example in chosen]
        for decoder in decoders:
            outputs = []
            for start in range(0, len(sources), CHUNK):
                outputs += engine.predict(sources[start : start + CHUNK], decoder, first=start)
                on_progress(done + len(outputs), len(examples) * len(decoders))
            done += len(outputs)
            texts = [engine.codec.tokenizer.join(output.tokens) for output in outputs]
            times = [stopwatch(engine, source, decoder) for source in sources[:timed]]
            found.texts.setdefault(decoder.name, []).extend(texts)
            found.times.setdefault(decoder.name, []).extend(times)
            score = Score(
                decoder.name,
                group,
                len(chosen),
                {name: round(METRICS[name](texts, chosen), 2) for name in metrics},
                passes=round(statistics.fmean(output.passes for output in outputs), 2),
                repeats=repeats([output.tokens for output in outputs]),
                milliseconds=round(statistics.median(ms for _, ms in times), 2) if times else None,
            )
            found.scores.append(score)
    return found


def comparable(engine: Engine) -> list[str]:
    """Teacher forcing is shown the answer, so it does not compete."""
    return [name for name in engine.decoders if name != "teacher-forced"]


def assess(
    checkpoint: Checkpoint,
    dataset: Dataset,
    decoders: Sequence[str] | None = None,
    limit: int | None = None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> list[Score]:
    """The table that `evaluate` prints."""
    Setting("limit", int, None, True, (), 1, 10**9).check(limit)
    engine = checkpoint.engine
    chosen = [engine.decoder(name) for name in decoders or comparable(engine)]
    return evaluate(engine, dataset.held_out()[:limit], chosen, task_of(checkpoint).metrics, TIMED, on_progress).scores

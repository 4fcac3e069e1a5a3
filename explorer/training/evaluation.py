"""Runs decoders over held-out examples: quality, passes, repeated tokens and time."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from explorer.data.processor import Source
from explorer.decoding.decoder import Decoder
from explorer.inference.engine import Engine
from explorer.inference.pauses import without_pauses
from explorer.inference.replay import Head
from explorer.options import DataOptions
from explorer.settings import Setting, refuse_unknown, settings_of
from explorer.storage.checkpoint import Checkpoint, Score
from explorer.tasks.base import Example
from explorer.training.held_out import HeldOut, task_of
from explorer.training.metrics import INTERVALS, METRICS

TIMED = 15  # examples that are also decoded one at a time
CHUNK = 256  # examples between two reports of progress


@dataclass
class Evaluation:
    examples: list[Example] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    texts: dict[str, list[str]] = field(default_factory=dict)  # by decoder, in the order of `examples`
    times: dict[str, list[tuple[int, float]]] = field(default_factory=dict)  # output tokens, milliseconds
    right_repeats: float = 0.0  # in the right answers: sorted digits repeat, too


def repeats(outputs: Sequence[Sequence[int]]) -> float:
    """The percentage of tokens that equal the one before."""
    repeated = sum(first == second for tokens in outputs for first, second in pairwise(tokens))
    return round(100 * repeated / max(sum(map(len, outputs)), 1), 2)


@without_pauses()
def stopwatch(engine: Engine, source: Source, decoder: Decoder, off: Sequence[Head]) -> tuple[int, float]:
    started = time.perf_counter()
    (output,) = engine.predict([source], decoder, off=off)
    return len(output.tokens), 1000 * (time.perf_counter() - started)


def of_all_lengths(sources: Sequence[Source], count: int) -> list[Source]:
    """Evenly spread from short to long, so that a few have the median of all."""
    ordered, count = sorted(sources, key=len), min(count, len(sources))
    return [ordered[(2 * place + 1) * len(ordered) // (2 * count)] for place in range(count)]


def evaluate(
    engine: Engine,
    examples: Sequence[Example],
    decoders: Sequence[Decoder],
    metrics: Sequence[str],
    timed: int = 0,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
    off: Sequence[Head] = (),
) -> Evaluation:
    """A score for each group and decoder.

    With `timed`, so many examples of a group are also decoded singly, and the first metric gets an interval.
    """
    found, done = Evaluation(), 0
    found.right_repeats = repeats([engine.processor.tokenizer.encode(example.target) for example in examples])
    for group in sorted({example.group for example in examples}):
        chosen = [example for example in examples if example.group == group]
        found.examples += chosen
        sources = [example.read_by(engine.processor) for example in chosen]
        for decoder in decoders:
            outputs = []
            for start in range(0, len(sources), CHUNK):
                outputs += engine.predict(sources[start : start + CHUNK], decoder, start, off)
                on_progress(done + len(outputs), len(examples) * len(decoders))
            done += len(outputs)
            texts = [engine.processor.tokenizer.join(output.tokens) for output in outputs]
            times = [stopwatch(engine, source, decoder, off) for source in of_all_lengths(sources, timed)]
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
            if timed:
                low, high = INTERVALS[metrics[0]](texts, chosen)
                score = replace(score, interval=(round(low, 2), round(high, 2)))
            found.scores.append(score)
    return found


def comparable(engine: Engine) -> list[str]:
    """A decoder that is shown the answer does not compete."""
    return [name for name, kind in engine.decoder_classes.items() if "reference" not in settings_of(kind)]


def with_options(engine: Engine, names: Sequence[str], options: Mapping[str, Any]) -> list[Decoder]:
    """Each decoder gets those of the options that it has."""
    settings = [settings_of(type(engine.decoder(name))) for name in names]
    known = [
        name for each in (settings_of(DataOptions), *settings) for name, it in each.items() if it.kind is not tuple
    ]
    refuse_unknown(options, list(dict.fromkeys(known)))
    own = ({option: options[option] for option in options.keys() & each.keys()} for each in settings)
    return [engine.decoder(name, **given) for name, given in zip(names, own, strict=True)]


def assess(
    checkpoint: Checkpoint,
    test: HeldOut,
    decoders: Sequence[str] | None = None,
    limit: int | None = None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
    options: Mapping[str, Any] | None = None,
) -> list[Score]:
    """The table that `evaluate` prints."""
    Setting("limit", int, None, True, (), 1, 10**9).check(limit)
    engine = checkpoint.engine
    chosen = with_options(engine, decoders or comparable(engine), options or {})
    found = evaluate(engine, test.dataset.held_out()[:limit], chosen, task_of(checkpoint).metrics, TIMED, on_progress)
    return [replace(score, held_out=test.certain) for score in found.scores]

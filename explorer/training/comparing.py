"""Several decoders, values of one option, or models, all on the same held-out examples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from explorer.decoding.decoder import Decoder
from explorer.inference.engine import Engine
from explorer.inference.replay import Head
from explorer.messages import ExplorerError, Message
from explorer.own_code.function import CodeError
from explorer.storage.checkpoint import Score
from explorer.tasks.base import Example
from explorer.tasks.seen import sound_key
from explorer.training.evaluation import TIMED, comparable, evaluate
from explorer.training.held_out import HeldOut

SWEEPS = {"mask-predict": ("passes", (1, 2, 3, 5, 10)), "beam": ("width", (1, 2, 4, 8))}
BESIDE_OTHERS = ("greedy", "nat-length", "ctc")  # with several models, all the decoders would crowd the plots


@dataclass(frozen=True)
class Entrant:
    name: str
    engine: Engine
    test: HeldOut
    off: Sequence[Head] = ()


@dataclass(frozen=True)
class Entry:
    """One model with one decoder."""

    model: int  # its place among the entrants
    decoder: Decoder
    score: Score
    texts: list[str]
    times: list[tuple[int, float]]  # output tokens, milliseconds


@dataclass
class Comparison:
    models: list[str]
    examples: list[Example]
    swept: str  # the decoder whose option is swept, if any
    entries: list[Entry] = field(default_factory=list)  # the first is the first model's greedy decoding
    notes: list[Message] = field(default_factory=list)
    right_repeats: float = 0.0


def key_of(example: Example) -> Any:
    return sound_key(example.source) if isinstance(example.source, np.ndarray) else example.source


def unseen_by_all(entrants: Sequence[Entrant]) -> list[Example]:
    examples = entrants[0].test.dataset.held_out()
    for other in entrants[1:]:
        unseen = set(map(key_of, other.test.dataset.held_out()))
        examples = [example for example in examples if key_of(example) in unseen]
    if not examples:
        raise ExplorerError("error.nothing_in_common")
    return examples


def decoders_for(engine: Engine, swept: str, alone: bool) -> list[Decoder]:
    if not swept:
        return [engine.decoder(name) for name in comparable(engine) if alone or name in BESIDE_OTHERS]
    option, values = SWEEPS[swept]
    chosen: list[Mapping[str, Any]] = [{option: value} for value in values if swept in engine.decoders]
    return [engine.decoder("greedy"), *(engine.decoder(swept, **options) for options in chosen)]


def compare(
    entrants: Sequence[Entrant],
    swept: str,
    metrics: Sequence[str],
    count: int,
    on_progress: Callable[[int, int, Comparison], object] = lambda *_: None,
) -> Comparison:
    examples = [replace(example, group="") for example in unseen_by_all(entrants)[:count]]
    found = Comparison([it.name for it in entrants], examples, swept, notes=entrants[0].test.notes)
    work = [
        (place, entrant, decoder)
        for place, entrant in enumerate(entrants)
        for decoder in decoders_for(entrant.engine, swept, alone=len(entrants) == 1)
    ]
    read = {it.engine.processor.audio: it.engine.processor for it in entrants}  # sound is made into features only once
    heard = {audio: [replace(e, source=it.read(e.source)) for e in examples] for audio, it in read.items() if audio}
    for done, (place, entrant, decoder) in enumerate(work):
        on_progress(done, len(work), replace(found, entries=list(found.entries)))
        audio = entrant.engine.processor.audio
        try:
            one = evaluate(
                entrant.engine, heard[audio] if audio else examples, [decoder], metrics, TIMED, off=entrant.off
            )
        except CodeError as error:  # one decoder of the user's does not stop the others
            if error.function != getattr(decoder, "own", None):
                raise
            found.notes.append(Message("code.not_compared", {"fault": error.message}))
            continue
        score = replace(one.scores[0], held_out=all(it.test.certain for it in entrants))
        found.entries.append(Entry(place, decoder, score, one.texts[decoder.name], one.times[decoder.name]))
        found.right_repeats = one.right_repeats if place == 0 else found.right_repeats
    return found

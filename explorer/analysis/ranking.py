"""How much each head matters for one output. A bright weight shows where a head looks, not that it is used."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby, islice

import torch
from torch import Tensor

from explorer.analysis.answers import Answer
from explorer.data.tokenizers import BLANK
from explorer.inference.replay import Head, all_heads, encode
from explorer.inference.trace import Trace
from explorer.model.modes import Mode
from explorer.model.probe import Patch, Probe
from explorer.own_code.parts import parts_of

Ranking = list[tuple[Head, float]]


def whole_output(trace: Trace) -> Answer:
    """Teacher-forced for AR, from all blanks for NAT."""
    mode, slots = trace.pick()
    answer = Answer.of(trace).only(at for at, slot in enumerate(slots) if slot.mark != "dropped")
    if mode is Mode.AR:
        return answer
    return replace(answer, written=tuple(each._replace(read=(BLANK,) * len(slots)) for each in answer.written))


@torch.inference_mode()
def log_probability(trace: Trace, off: Iterable[Head]) -> float:
    """Of the trace's output with these heads off."""
    replay, off = trace.replay, set(off)
    probe = Probe(patches=replay.patches_with(off))
    same_memory = all(head.kind != "encoder" for head in off ^ set(replay.off))
    memory = replay.memory if same_memory else encode(replay.network, [replay.source], probe)
    return float(whole_output(trace).measure(memory, probe).sum())


def one_off_in_each_row(heads: list[int], before: Patch | None, x: Tensor) -> Tensor:
    """[1, head, ...] -> [len(heads), head, ...]"""
    x = (before(x) if before else x).repeat(len(heads), 1, 1, 1)
    x[range(len(heads)), heads] = 0
    return x


@torch.inference_mode()
def with_each_off(answer: Answer, heads: list[Head]) -> list[float]:
    """For heads of one attention. The model runs on one row up to there, and on a row for each head from there on."""
    replay, name = answer.replay, f"{heads[0].place}.heads"
    fan_out = partial(one_off_in_each_row, [head.head for head in heads], replay.patches.get(name))
    probe = Probe(patches=replay.patches | {name: fan_out})
    memory = encode(replay.network, [replay.source], probe) if heads[0].kind == "encoder" else replay.memory
    return answer.measure(memory, probe).sum(dim=1).tolist()


def rank_heads(trace: Trace, on_progress: Callable[[int, int, Ranking], object] = lambda *_: None) -> Ranking:
    """Each head that is on, with the output's log-probability when it is switched off too, the most needed first."""
    replay, answer, found = trace.replay, whole_output(trace), Ranking()
    heads = [head for head in all_heads(replay.network.config) if head not in replay.off]
    at_once = 1 if parts_of(replay.network) else answer.at_once  # the user's code may expect equal batches
    for _, group in groupby(reversed(heads), key=lambda head: head.place):  # the last layers are the quickest
        while some := list(islice(group, at_once)):
            on_progress(len(found), len(heads), found)
            found = [*found, *zip(some, with_each_off(answer, some), strict=True)]
            found.sort(key=lambda entry: (entry[1], heads.index(entry[0])))
    return found

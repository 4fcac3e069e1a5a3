"""How much each head matters for one output. A bright weight shows where a head looks, not that it is used."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import torch

from explorer.analysis.answers import Answer
from explorer.data.tokenizers import BLANK
from explorer.inference.replay import Head, all_heads, encode
from explorer.inference.trace import Trace
from explorer.model.modes import Mode
from explorer.model.probe import Probe


@torch.inference_mode()
def log_probability(trace: Trace, off: Iterable[Head]) -> float:
    """Of the trace's output with these heads off: teacher-forced for AR, from all blanks for NAT."""
    replay, (mode, slots), off = trace.replay, trace.pick(), tuple(off)
    probe = Probe(patches=replay.patches_with(off))
    same_memory = {head for head in off if head.kind == "encoder"} == {
        head for head in replay.off if head.kind == "encoder"
    }
    memory = replay.memory if same_memory else encode(replay.network, [replay.source], probe)
    answer = Answer.of(trace).only(at for at, slot in enumerate(slots) if slot.mark != "dropped")
    if mode is not Mode.AR:
        answer = replace(answer, written=tuple(each._replace(read=(BLANK,) * len(slots)) for each in answer.written))
    return float(answer.measure(memory, probe).sum())


def rank_heads(
    trace: Trace, on_progress: Callable[[int, int], object] = lambda done, total: None
) -> list[tuple[Head, float]]:
    """Each head that is on, with the output's log-probability when it is switched off too, the most needed first."""
    off, found = trace.replay.off, []
    heads = [head for head in all_heads(trace.replay.network.config) if head not in off]
    for done, head in enumerate(heads):
        on_progress(done, len(heads))
        found.append((head, log_probability(trace, [*off, head])))
    return sorted(found, key=lambda entry: entry[1])

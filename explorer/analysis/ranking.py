"""How much each head matters for one output. A bright weight shows where a head looks, not that it is used."""

from collections.abc import Callable, Iterable

import torch

from explorer.data.tokenizers import BLANK
from explorer.inference.replay import Head, all_heads, encode, switch_off
from explorer.inference.trace import Trace
from explorer.model.modes import Mode
from explorer.model.probe import Probe
from explorer.own_code.parts import parts_of


@torch.inference_mode()
def log_probability(trace: Trace, off: Iterable[Head]) -> float:
    """Of the trace's output with these heads off: teacher-forced for AR, from all blanks for NAT."""
    replay, (mode, slots), off = trace.replay, trace.pick(), tuple(off)
    network, probe = replay.network, Probe(patches=switch_off(off, replay.network.config))
    same_memory = {head for head in off if head.kind == "encoder"} == {
        head for head in replay.off if head.kind == "encoder"
    }
    memory = replay.memory if same_memory else encode(network, [replay.source], probe)
    read = torch.tensor([[slot.read if mode is Mode.AR else BLANK for slot in slots]], device=memory.states.device)
    if parts_of(network) and not trace.steps[trace.output.winner[0]].all_at_once:  # the user's may see later tokens
        passes = (network.decode(read[:, : last + 1], memory, mode, probe=probe) for last in range(len(slots)))
        states = torch.stack([each[:, -1] for each in passes], dim=1)
    else:
        states = network.decode(read, memory, mode, probe=probe)
    log_probabilities = network.embedding.logits(states)[0].log_softmax(dim=-1)
    counted = [(at, slot.written) for at, slot in enumerate(slots) if slot.mark != "dropped"]
    return float(log_probabilities[[at for at, _ in counted], [token for _, token in counted]].sum())


def rank_heads(
    trace: Trace, on_progress: Callable[[int, int], object] = lambda done, total: None
) -> list[tuple[Head, float]]:
    """Each head with the output's log-probability when it alone is off, the most needed first."""
    heads, found = all_heads(trace.replay.network.config), []
    for done, head in enumerate(heads):
        on_progress(done, len(heads))
        found.append((head, log_probability(trace, [head])))
    return sorted(found, key=lambda entry: entry[1])

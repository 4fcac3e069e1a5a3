"""Some output tokens, held fixed, so that their log-probabilities can be measured again with something changed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.data.tokenizers import BLANK
from explorer.inference.engine import Engine
from explorer.inference.options import as_tokens, blaming
from explorer.inference.replay import Replay
from explorer.inference.trace import Trace
from explorer.model.cache import Memory
from explorer.model.modes import Mode
from explorer.model.probe import Probe

WORK_AT_ONCE = 40_000_000  # numbers in the activations of one batch, roughly


class Written(NamedTuple):
    token: int
    slot: int
    read: tuple[int, ...]  # by the pass that wrote it


@dataclass(frozen=True)
class Answer:
    replay: Replay
    mode: Mode
    written: tuple[Written, ...]

    @classmethod
    def of(cls, trace: Trace, step: int | None = None, hypothesis: int | None = None) -> "Answer":
        """Every slot of a hypothesis, each as it was when its token was written."""
        (mode, slots), (step, hypothesis) = trace.pick(step, hypothesis), trace.locate(step, hypothesis)
        tokens, whole = [slot.written for slot in slots], trace.steps[step].hypotheses[hypothesis].read
        if mode is not Mode.AR:
            reads = [last_blank(trace, step, hypothesis, slot) for slot in range(len(slots))]
        else:
            reads = [whole if trace.steps[step].all_at_once else whole[: slot + 1] for slot in range(len(slots))]
        return cls(trace.replay, mode, tuple(map(Written, tokens, range(len(slots)), reads)))

    def only(self, chosen: Iterable[int]) -> "Answer":
        return replace(self, written=tuple(self.written[index] for index in chosen))

    @property
    def probe(self) -> Probe:
        return Probe(patches=self.replay.patches)

    @property
    def reads(self) -> list[tuple[int, ...]]:
        """For each token. Under the look-ahead mask, one pass serves them all, and need go no further than the last."""
        if self.mode is not Mode.AR or not self.replay.trusts_masks:
            return [each.read for each in self.written]
        last = max(self.written, key=lambda each: each.slot)
        return [last.read[: last.slot + 1]] * len(self.written)

    def states(self, memory: Memory, probe: Probe) -> Tensor:
        """[batch, token, width]: what the decoder makes of each token's slot."""
        network, batch, reads = self.replay.network, len(memory.states), self.reads
        passes = {
            read: network.decode(
                torch.tensor([read] * batch, device=memory.states.device), memory, self.mode, probe=probe
            )
            for read in dict.fromkeys(reads)
        }
        slots = {read: states.unbind(1) for read, states in passes.items()}
        return torch.stack([slots[read][each.slot] for each, read in zip(self.written, reads, strict=True)], dim=1)

    def log_probabilities(self, states: Tensor) -> Tensor:
        """[batch, token]. They are the model's own: no token is struck out."""
        found = self.replay.network.embedding.logits(states).log_softmax(dim=-1)
        return found[:, range(len(self.written)), [each.token for each in self.written]]

    @torch.inference_mode()
    def measure(self, memory: Memory | None = None, probe: Probe | None = None) -> Tensor:
        """[batch, token]: the log-probabilities, by default with nothing changed."""
        return self.log_probabilities(self.states(memory or self.replay.memory, probe or self.probe))

    @property
    def multiplications(self) -> int:
        """In running the model once for these tokens, roughly."""
        network, source = self.replay.network, len(self.replay.source)
        config, slots = network.config, sum(map(len, set(self.reads)))
        encoder = source * (config.size() // 2 + 2 * config.encoder_layers * source * config.width)
        decoder = slots * (config.size() // 2 + 2 * config.decoder_layers * source * config.width)
        return encoder + decoder + len(self.written) * network.embedding.table.numel()

    @property
    def at_once(self) -> int:
        """How many runs go into one batch."""
        network, source = self.replay.network, len(self.replay.source)
        config, positions = network.config, source + sum(map(len, set(self.reads)))
        each = config.feed_forward + 8 * config.width + config.heads * source
        layers = max(config.encoder_layers, config.decoder_layers)
        return max(WORK_AT_ONCE // (layers * positions * each + len(self.written) * len(network.embedding.table)), 1)


def last_blank(trace: Trace, step: int, hypothesis: int, slot: int) -> tuple[int, ...]:
    """What NAT read when it last filled this slot. For a token that the user pinned, the slot is made blank."""
    now = trace.steps[step].hypotheses[hypothesis]
    while now.slots[slot].mark == "kept" and now.parent is not None:
        step -= 1
        now = trace.steps[step].hypotheses[now.parent]
    return (*now.read[:slot], BLANK, *now.read[slot + 1 :])


def score(engine: Engine, replay: Replay, target: object) -> NDArray[np.float32]:
    """The log-probability of each token of the target, and then of END. The model's own prompt is not scored."""
    tokenizer = engine.processor.tokenizer
    prompt = engine.prompt(replay) if tokenizer.prompt_length else []
    with blaming("target"):
        read = (tokenizer.begin, *as_tokens([*prompt, *as_tokens(target, engine.processor)], engine.processor))
    written = [Written(token, slot, read[: slot + 1]) for slot, token in enumerate([*read[1:], tokenizer.end])]
    return Answer(replay, Mode.AR, tuple(written[len(prompt) :])).measure()[0].cpu().numpy()

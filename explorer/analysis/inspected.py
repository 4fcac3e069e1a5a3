"""A trace with the methods that Python users call to look into it. They check their arguments; the work is beside."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.answers import Answer
from explorer.analysis.attribution import attribute
from explorer.analysis.lens import Lens, logit_lens
from explorer.analysis.patching import Patching, differing_slots, patching, second_replay
from explorer.analysis.ranking import log_probability, rank_heads
from explorer.inference.replay import Head
from explorer.inference.trace import Trace
from explorer.messages import ExplorerError, say
from explorer.settings import Checked, Setting, between

OPTION_OF = {"steps": "integrated-gradients", "window": "occlusion"}


@dataclass(frozen=True)
class AttributionOptions(Checked):
    method: Literal["occlusion", "gradient-x-input", "integrated-gradients"]
    steps: int | None = between(1, 4096, default=None)
    window: int | None = between(1, 100_000, default=None)

    def given(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in OPTION_OF if getattr(self, name) is not None}
        for name in found:
            if OPTION_OF[name] != self.method:
                raise ExplorerError("error.method_option", name=name, method=OPTION_OF[name])
        return found


def one_slot(answer: Answer, slot: int) -> Answer:
    count = len(answer.written)
    Setting("slot", int, None, False, (), -count, count - 1).check(int(slot) if isinstance(slot, np.integer) else slot)
    return answer.only([slot])


@dataclass(frozen=True, eq=False, repr=False)
class Inspected(Trace):
    def attribution(
        self,
        method: str = "occlusion",
        *,
        slot: int | None = None,
        steps: int | None = None,
        window: int | None = None,
        step: int | None = None,
        hypothesis: int | None = None,
    ) -> NDArray[np.float32]:
        """[slot, source], like one cross-attention map: what each position adds to each token's log-probability.

        `method` is "occlusion", "gradient-x-input" or "integrated-gradients". With `slot`, only that row is computed.
        """
        options = AttributionOptions(method, steps, window).given()  # type: ignore[arg-type]
        answer = Answer.of(self, step, hypothesis)
        answer = answer if slot is None else one_slot(answer, slot)
        found = attribute(answer, method, **options)
        if off := [str(each.slot) for each, is_off in zip(answer.written, found.is_off, strict=True) if is_off]:
            warnings.warn(say("note.too_few_steps" if steps else "note.unsettled", slots=", ".join(off)), stacklevel=2)
        return found.values if slot is None else found.values[0]

    def patching(self, second: Trace, slot: int | None = None) -> Patching:
        """Swaps in the second trace's input, one vector at a time. By default, at the first slot that it changes."""
        if not isinstance(second, Trace) or second.replay.network is not self.replay.network:
            raise ExplorerError("error.patch_trace")
        answer, replay = Answer.of(self), second_replay(self, second.source)
        differing = differing_slots(self, answer, replay)
        if slot is None and not differing:
            raise ExplorerError("error.patch_same")
        return patching(self, one_slot(answer, differing[0] if slot is None else slot), replay)

    def logit_lens(self, step: int | None = None, hypothesis: int | None = None) -> Lens:
        """What each slot would write if the decoder stopped after each layer."""
        return logit_lens(self, step, hypothesis)

    def rank_heads(self) -> list[tuple[Head, float]]:
        """Each head with the change in the output's log-probability when it is switched off, the most needed first."""
        whole = log_probability(self, self.replay.off)
        return [(head, left - whole) for head, left in rank_heads(self)]

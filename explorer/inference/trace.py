"""What a decoder did, pass by pass. Everything the page shows comes from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.data.processor import Source
from explorer.data.tokenizers import Tokenizer
from explorer.decoding.decoder import Decoder
from explorer.inference.replay import Replay
from explorer.messages import ExplorerError, Message
from explorer.model.ctc import EMPTY
from explorer.model.modes import Mode

Standing = Literal["live", "finished", "pruned"]
Role = Literal[
    "write",  # AR writes one token
    "branch",  # AR extends several outputs
    "teach",  # AR reads a reference
    "check",  # AR checks a draft
    "draft",  # NAT writes one
    "fill",  # NAT fills blank slots
    "refine",  # NAT fills some of them again
    "canvas",  # NAT fills more slots than needed
    "align",  # NAT fills slots that are spread over the source, some with nothing
]
Mark = Literal[
    "",
    "forced",  # the user's choice, not the model's
    "ruled",  # one of a pretrained model's generation settings overruled its first choice
    "unchanged",  # written before the user's choice, and left as it was
    "blanked",  # by the user, and filled again
    "pinned",  # the user's choice, for good
    "kept",  # settled in an earlier pass
    "changed",  # blanked and filled with another token
    "dropped",  # right of the first END
    "nothing",  # CTC's empty token
    "merged",  # into the slot before it, which wrote the same
    "accepted",  # the draft had what AR would write
    "rejected",  # it had something else
    "discarded",  # right of a rejected token, so computed from a wrong prefix
]


class Choice(NamedTuple):
    token: int
    probability: float  # the model's own
    reshaped: float | None = None  # after temperature, top-k and top-p


class Slot(NamedTuple):
    """One position of one decoder pass."""

    read: int
    written: int
    probability: float  # of `written`
    alternatives: tuple[Choice, ...]  # the likeliest few
    mark: Mark = ""
    expected: Choice | None = None  # the reference's or the draft's token here
    loss: float | None = None  # the cross-entropy of `expected`
    rule: str = ""  # the generation setting that overruled the model here


@dataclass(frozen=True)
class Hypothesis:
    slots: tuple[Slot, ...]
    parent: int | None = None  # its place among the previous pass's hypotheses
    score: float | None = None
    status: Standing = "live"

    @property
    def read(self) -> tuple[int, ...]:
        return tuple(slot.read for slot in self.slots)


@dataclass(frozen=True)
class Pass:
    """One run of the decoder stack."""

    mode: Mode
    hypotheses: tuple[Hypothesis, ...]
    role: Role = "write"

    @property
    def all_at_once(self) -> bool:
        """Every slot is computed in this pass, not only the last."""
        return self.role not in ("write", "branch")


@dataclass(frozen=True)
class Output:
    tokens: list[int]  # without END
    passes: int
    cut_off: bool = False  # no END came within the limit
    winner: tuple[int, int] = (-1, 0)  # the pass and the hypothesis that gave it


@dataclass(frozen=True, eq=False)
class Trace:
    source: Source
    decoder: Decoder
    steps: tuple[Pass, ...]
    output: Output
    lengths: tuple[float, ...]  # the length predictor's distribution, if the decoder asked it
    notes: tuple[Message, ...]
    tokenizer: Tokenizer
    replay: Replay

    @property
    def text(self) -> str:
        return self.tokenizer.join(self.output.tokens)

    @property
    def tokens(self) -> list[str]:
        return self.tokenizer.labels(self.output.tokens)

    @property
    def passes(self) -> int:
        return len(self.steps)

    @property
    def likeliest_length(self) -> int:
        """The length predictor's own choice; 0 if it was not asked."""
        return int(np.argmax(self.lengths or [0]))

    @property
    def cut_off(self) -> bool:
        return self.output.cut_off

    def locate(self, step: int | None, hypothesis: int | None) -> tuple[int, int]:
        """Fills in what was left out: the pass and the hypothesis that gave the output, or another pass's first."""
        last, best = self.output.winner
        return last if step is None else step, hypothesis if hypothesis is not None else best if step is None else 0

    def pick(self, step: int | None = None, hypothesis: int | None = None) -> tuple[Mode, tuple[Slot, ...]]:
        """A hypothesis of a pass, both counted from 0. By default, the one that gave the output."""
        number, place = self.locate(step, hypothesis)
        try:
            chosen = self.steps[number]
            slots = chosen.hypotheses[place].slots
        except (IndexError, TypeError):
            raise ExplorerError("error.no_step", step=step, hypothesis=hypothesis, last=self.passes - 1) from None
        if step is None:
            slots = tuple(slot for slot in slots if slot.mark != "discarded")
        return chosen.mode, slots

    def read_labels(self, mode: Mode, read: Sequence[int]) -> list[str]:
        """A slot of CTC reads its own part of the source, and is named after the middle of that."""
        if mode is not Mode.CTC:
            return self.tokenizer.labels(read)
        middles = (np.arange(len(read)) + 0.5) * len(self.source) / len(read)
        if clip := self.source.clip:
            return [f"{time:.2f} s" for time in np.interp(middles, range(len(clip.edges)), clip.edges)]
        return [self.source.tokens.labels[int(middle)] for middle in middles] if self.source.tokens else []

    def written_labels(self, mode: Mode, written: Sequence[int]) -> list[str]:
        labels = zip(written, self.tokenizer.labels(written), strict=True)
        return ["∅" if mode is Mode.CTC and token == EMPTY else label for token, label in labels]

    def attention(self, kind: str, step: int | None = None, hypothesis: int | None = None) -> NDArray[np.float32]:
        """Weights [layer, head, query, key] of the "encoder", "decoder" or "cross" attention."""
        if kind not in ("encoder", "decoder", "cross"):
            raise ExplorerError(
                "error.setting_choice", name="kind", value=repr(kind), choices="encoder, decoder, cross"
            )
        mode, slots = self.pick(step, hypothesis)
        if kind == "encoder":
            return self.replay.encoder_attention().copy()
        return self.replay.decoder_attention(tuple(slot.read for slot in slots), mode)[kind].copy()

    def activations(
        self, *names: str, step: int | None = None, hypothesis: int | None = None
    ) -> dict[str, NDArray[np.float32]]:
        """The intermediate tensors with these names, in which `*` stands for any text. By default, all of them."""
        mode, slots = self.pick(step, hypothesis)
        return self.replay.activations(tuple(slot.read for slot in slots), mode, names or ["*"])

    def __repr__(self) -> str:
        return f"Trace(text={self.text!r}, decoder={self.decoder.name!r}, passes={self.passes})"

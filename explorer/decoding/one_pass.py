"""Non-autoregressive decoding: every slot is filled in the same pass. The two decoders differ in how many slots."""

from dataclasses import dataclass

import torch
from torch import Tensor

from explorer.data.tokenizers import BLANK, END, PAD
from explorer.decoding.decoder import Decoder, Log, describe, likeliest
from explorer.decoding.reader import Reader
from explorer.decoding.trace import Hypothesis, Output, Pass
from explorer.model.transformer import Mode
from explorer.settings import between


def blank_slots(lengths: list[int]) -> Tensor:
    """[row, slot]: so many blanks in each row, then padding."""
    return torch.where(torch.arange(max(lengths)) < torch.tensor(lengths)[:, None], BLANK, PAD)


def fill(reader: Reader, lengths: list[int], mode: Mode) -> tuple[list[list[int]], Tensor]:
    """Each slot takes its own likeliest token, without knowing what the others take."""
    scores = reader.every_slot(blank_slots(lengths), mode)
    return [row[:length] for row, length in zip(likeliest(scores), lengths, strict=True)], scores


@dataclass(frozen=True)
class NatLength(Decoder):
    """Asks the length predictor how many slots there should be."""

    name = "nat-length"
    needs_nat = asks_length = takes_likeliest = True
    length: int | None = between(1, 1024, default=None)  # overrides the predictor

    def run(self, reader: Reader, log: Log) -> list[Output]:
        lengths = [self.length] * len(reader.rows) if self.length else likeliest(reader.lengths())
        rows, scores = fill(reader, lengths, Mode.EXACT)
        if log is not None:
            log.append(Pass(Mode.EXACT, (Hypothesis(tuple(describe([BLANK] * lengths[0], rows[0], scores[0]))),)))
        return [Output(tokens, passes=1) for tokens in rows]


@dataclass(frozen=True)
class NatEnd(Decoder):
    """Offers more slots than needed and keeps what stands left of the first END."""

    name = "nat-end"
    needs_nat = takes_likeliest = True
    slots: int | None = between(1, 1024, default=None)  # by default, a few more than such a source ever needed

    def run(self, reader: Reader, log: Log) -> list[Output]:
        rows, scores = fill(reader, [self.slots or row.slots for row in reader.rows], Mode.CANVAS)
        outputs = [Output(row[: row.index(END)], 1) if END in row else Output(row, 1, cut_off=True) for row in rows]
        if log is not None:
            slots, kept = describe([BLANK] * len(rows[0]), rows[0], scores[0]), len(outputs[0].tokens) + 1
            dropped = [slot._replace(mark="dropped") for slot in slots[kept:]]
            log.append(Pass(Mode.CANVAS, (Hypothesis((*slots[:kept], *dropped)),)))
        return outputs

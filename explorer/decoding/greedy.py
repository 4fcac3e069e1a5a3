"""Autoregressive decoding: read what has been written so far, write one more token, repeat until END."""

from dataclasses import dataclass

import torch
from torch import Tensor

from explorer.decoding.decoder import Decoder, Log, describe
from explorer.decoding.reader import Reader, Row
from explorer.decoding.trace import Hypothesis, Output, Pass, Slot
from explorer.model.transformer import Mode


@dataclass(frozen=True)
class Greedy(Decoder):
    """Always takes the likeliest token."""

    name = "greedy"
    prefix: tuple[int, ...] = ()  # tokens to write first, whatever the model thinks of them

    def choose(self, scores: Tensor, rows: list[Row], position: int) -> Tensor:
        return scores.argmax(dim=-1)

    def explain(self, read: int, written: int, scores: Tensor) -> Slot:
        return describe([read], [written], scores)[0]

    def run(self, reader: Reader, log: Log) -> list[Output]:
        order, end = reader.rows, reader.tokenizer.end
        outputs: dict[Row, Output] = {}
        tokens = torch.full((len(order), 1), reader.tokenizer.begin)
        while True:
            position = tokens.size(1) - 1
            scores = reader.next_token(tokens)
            forced = position < len(self.prefix)
            if forced:
                chosen = torch.full((len(tokens),), self.prefix[position])
            else:
                chosen = self.choose(scores, reader.rows, position)
            if log is not None:
                slot = self.explain(int(tokens[0, -1]), int(chosen[0]), scores)
                append(log, slot._replace(mark="forced") if forced else slot)
            tokens = torch.cat([tokens, chosen[:, None]], dim=1)

            going_on = []
            for place, (row, token) in enumerate(zip(reader.rows, chosen.tolist(), strict=True)):
                if token == end:
                    outputs[row] = Output(tokens[place, 1:-1].tolist(), passes=position + 1)
                elif position + 1 >= row.limit:
                    outputs[row] = Output(tokens[place, 1:].tolist(), passes=position + 1, cut_off=True)
                else:
                    going_on.append(place)
            if not going_on:
                return [outputs[row] for row in order]
            if len(going_on) < len(tokens):
                reader, tokens = reader.select(going_on), tokens[going_on]


def append(log: list[Pass], slot: Slot) -> None:
    earlier = log[-1].hypotheses[0].slots if log else ()
    log.append(Pass(Mode.AR, (Hypothesis((*earlier, slot), parent=0 if log else None),)))

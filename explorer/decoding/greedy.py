"""Autoregressive decoding: read what has been written so far, write one more token, repeat until END."""

from dataclasses import dataclass

from torch import Tensor

from explorer.decoding.decoder import Decoder, Log, describe, likeliest
from explorer.decoding.reader import Reader, Row
from explorer.decoding.trace import Hypothesis, Output, Pass, Slot
from explorer.model.transformer import Mode


@dataclass(frozen=True)
class Greedy(Decoder):
    """Always takes the likeliest token."""

    name = "greedy"
    takes_likeliest = True
    prefix: tuple[int, ...] = ()  # tokens to write first, whatever the model thinks of them

    def choose(self, scores: Tensor, rows: list[Row], position: int) -> list[int]:
        return likeliest(scores)

    def explain(self, read: int, written: int, scores: Tensor) -> Slot:
        return describe([read], [written], scores)[0]

    def run(self, reader: Reader, log: Log) -> list[Output]:
        order, end = reader.rows, reader.tokenizer.end
        outputs: dict[Row, Output] = {}
        prefixes = [[reader.tokenizer.begin] for _ in order]
        while True:
            position = len(prefixes[0]) - 1
            scores = reader.next_token(prefixes)
            forced = position < len(self.prefix)
            chosen = [self.prefix[position]] * len(prefixes) if forced else self.choose(scores, reader.rows, position)
            if log is not None:
                slot = self.explain(prefixes[0][-1], chosen[0], scores)
                append(log, slot._replace(mark="forced") if forced else slot)

            going_on = []
            for place, (row, prefix, token) in enumerate(zip(reader.rows, prefixes, chosen, strict=True)):
                prefix.append(token)
                if token == end:
                    outputs[row] = Output(prefix[1:-1], passes=position + 1)
                elif position + 1 >= row.limit:
                    outputs[row] = Output(prefix[1:], passes=position + 1, cut_off=True)
                else:
                    going_on.append(place)
            if not going_on:
                return [outputs[row] for row in order]
            if len(going_on) < len(prefixes):
                reader, prefixes = reader.select(going_on), [prefixes[place] for place in going_on]


def append(log: list[Pass], slot: Slot) -> None:
    earlier = log[-1].hypotheses[0].slots if log else ()
    log.append(Pass(Mode.AR, (Hypothesis((*earlier, slot), parent=0 if log else None),)))

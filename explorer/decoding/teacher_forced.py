"""What training sees: the decoder reads the right answer, shifted by one, and is scored on every next token."""

import math
from dataclasses import dataclass

from explorer.decoding.decoder import Log, OneAtATime, describe, likeliest
from explorer.decoding.reader import Reader
from explorer.decoding.trace import Choice, Hypothesis, Output, Pass
from explorer.messages import ExplorerError
from explorer.model.transformer import Mode


@dataclass(frozen=True)
class TeacherForced(OneAtATime):
    name = "teacher-forced"
    reference: tuple[int, ...] = ()
    prefix: tuple[int, ...] = ()  # tokens to write first; what is read stays the reference

    def run_one(self, reader: Reader, log: Log) -> Output:
        if not self.reference:
            raise ExplorerError("error.needs_reference")
        read = [reader.tokenizer.begin, *self.reference]
        answers = [*self.reference, reader.tokenizer.end]
        scores = reader.read_on([read], 0)[0]  # one pass: the mask hides each answer
        written = [*self.prefix, *likeliest(scores)[len(self.prefix) :]][: len(read)]
        if log is not None:
            losses = (-scores[range(len(answers)), answers]).tolist()
            slots = (
                slot._replace(
                    expected=Choice(answer, math.exp(-loss)),
                    loss=loss,
                    mark="forced" if place < len(self.prefix) else "",
                )
                for place, (slot, answer, loss) in enumerate(
                    zip(describe(read, written, scores), answers, losses, strict=True)
                )
            )
            log.append(Pass(Mode.AR, (Hypothesis(tuple(slots)),)))
        return Output([token for token in written if token != reader.tokenizer.end], passes=1)

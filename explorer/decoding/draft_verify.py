"""Speculative decoding on one model: NAT drafts, and one AR pass checks the whole draft. The text is greedy's."""

import math
from dataclasses import dataclass

from torch import Tensor

from explorer.data.tokenizers import BEGIN, BLANK, END
from explorer.decoding.decoder import Log, OneAtATime, describe, likeliest
from explorer.decoding.one_pass import fill
from explorer.decoding.reader import Reader
from explorer.decoding.trace import Choice, Hypothesis, Mark, Output, Pass, Slot
from explorer.model.transformer import Mode


@dataclass(frozen=True)
class DraftVerify(OneAtATime):
    name = "draft-verify"
    needs_nat = asks_length = True
    prefix: tuple[int, ...] = ()

    def run_one(self, reader: Reader, log: Log) -> Output:
        limit = reader.rows[0].limit
        (draft,), scores = fill(reader, [int(reader.lengths().argmax())], Mode.EXACT)
        if log is not None:
            slots = describe([BLANK] * len(draft), draft, scores[0])
            log.append(Pass(Mode.EXACT, (Hypothesis(tuple(slots)),), "draft"))

        settled = list(self.prefix[: limit - 1])
        draft, passes = [*draft[len(settled) :], END], 1
        start = 0  # the slots before it were settled by earlier checks, and are in the cache
        while END not in settled and len(settled) < limit:
            proposal = [*settled, *draft]
            read = [BEGIN, *up_to_end(proposal)][:limit]
            scores = reader.read_on([read], start)[0]
            written = [*settled, *likeliest(scores[len(settled) - start :])]
            # A prediction is greedy's own as long as everything before it was: up to the first disagreement.
            sure = 1 + next(
                (at for at in range(len(settled), len(read) - 1) if written[at] != proposal[at]), len(read) - 1
            )
            if log is not None:
                slots = [*log[-1].hypotheses[0].slots[:start], *describe(read[start:], written[start:], scores)]
                log.append(record(slots, proposal, scores, len(self.prefix), len(settled), sure))
            # The predictions after it were made from a slightly wrong prefix: a better draft, at no cost.
            settled, draft, start, passes = written[:sure], written[sure:], sure, passes + 1
        return Output(up_to_end(settled), passes, cut_off=END not in settled)


def record(slots: list[Slot], proposal: list[int], scores: Tensor, forced: int, known: int, sure: int) -> Pass:
    """`scores` are those of the last slots, which this check read."""
    table = scores.numpy()
    for at, slot in enumerate(slots):
        drafted = None
        if known <= at < len(proposal):
            drafted = Choice(proposal[at], math.exp(table[at - len(slots), proposal[at]]))
        mark: Mark = ""
        if at < known:
            mark = "forced" if at < forced else "kept"
        elif at >= sure:
            mark = "discarded"
        elif drafted:
            mark = "accepted" if drafted.token == slot.written else "rejected"
        slots[at] = slot._replace(mark=mark, expected=drafted)
    return Pass(Mode.AR, (Hypothesis(tuple(slots), parent=0),), "check")


def up_to_end(tokens: list[int]) -> list[int]:
    return tokens[: tokens.index(END)] if END in tokens else tokens

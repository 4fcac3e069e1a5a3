"""Beam search: keep the few best prefixes instead of one."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from explorer.decoding.decoder import Log, OneAtATime, describe
from explorer.decoding.reader import Reader
from explorer.decoding.trace import Hypothesis, Output, Pass
from explorer.model.transformer import Mode
from explorer.settings import between

PRUNED_SHOWN = 2  # of the many candidates that miss the beam, a trace keeps the best few


class Candidate(NamedTuple):
    tokens: tuple[int, ...]
    total: float  # the sum of its tokens' log-probabilities
    row: int  # the live prefix that it extends
    place: int  # its rank in its pass


@dataclass(frozen=True)
class Beam(OneAtATime):
    name = "beam"
    width: int = between(1, 256, default=4)
    length_penalty: float = between(0, 2, default=0.6)  # 0 favours short outputs; the paper uses 0.6
    prefix: tuple[int, ...] = ()

    def score(self, total: float, length: int) -> float:
        """Every token lowers the total, so longer outputs are forgiven some of it (Wu et al., 2016)."""
        return float(total / ((5 + length) / 6) ** self.length_penalty)

    def final_score(self, candidate: Candidate) -> float:
        return self.score(candidate.total, len(candidate.tokens))

    def expand(self, live: list[Candidate], scores: Tensor) -> list[Candidate]:
        """The best one-token extensions of the live prefixes, best first."""
        totals = scores.double() + torch.tensor([[candidate.total] for candidate in live], dtype=torch.double)
        if (position := len(live[0].tokens)) < len(self.prefix):
            token = self.prefix[position]
            return [Candidate((*live[0].tokens, token), max(float(totals[0, token]), -1e4), 0, 0)]
        best, places = totals.flatten().topk(min(self.width + PRUNED_SHOWN, totals.numel()))
        found = (divmod(place, scores.size(1)) for place in places.tolist())
        return [
            Candidate((*live[row].tokens, token), total, row, rank)
            for rank, (total, (row, token)) in enumerate(zip(best.tolist(), found, strict=True))
            if total > -math.inf
        ]

    def run_one(self, reader: Reader, log: Log) -> Output:
        begin, end, limit = reader.tokenizer.begin, reader.tokenizer.end, reader.rows[0].limit
        live, finished = [Candidate((), 0.0, 0, 0)], list[Candidate]()
        for passes in range(1, limit + 1):  # noqa: B007 - the count is used after the loop
            scores = reader.next_token([(begin, *candidate.tokens) for candidate in live])
            candidates = self.expand(live, scores)
            if log is not None:
                log.append(self.record(candidates, live, scores, log, reader))
            finished += [candidate for candidate in candidates[: self.width] if candidate.tokens[-1] == end]
            live = [candidate for candidate in candidates[: self.width] if candidate.tokens[-1] != end]
            # At best, a live prefix goes on to the limit with certain tokens only.
            if not live or (finished and max(map(self.final_score, finished)) >= self.score(live[0].total, limit)):
                break
            reader = reader.select([candidate.row for candidate in live])
        best = max(finished or live, key=self.final_score)
        tokens = list(best.tokens[:-1] if finished else best.tokens)
        return Output(tokens, passes, cut_off=not finished, winner=(len(best.tokens) - 1, best.place))

    def record(
        self, candidates: list[Candidate], live: list[Candidate], scores: Tensor, log: list[Pass], reader: Reader
    ) -> Pass:
        read = [(reader.tokenizer.begin, *candidate.tokens)[-2] for candidate in candidates]
        slots = describe(read, [c.tokens[-1] for c in candidates], scores[[c.row for c in candidates]])
        hypotheses = []
        for candidate, slot in zip(candidates, slots, strict=True):
            parent = live[candidate.row].place if log else None
            earlier = () if parent is None else log[-1].hypotheses[parent].slots
            status: Literal["live", "finished", "pruned"] = (
                "pruned"
                if candidate.place >= self.width
                else "finished"
                if slot.written == reader.tokenizer.end
                else "live"
            )
            last = slot._replace(mark="forced") if len(log) < len(self.prefix) else slot
            hypotheses.append(Hypothesis((*earlier, last), parent, self.final_score(candidate), status))
        return Pass(Mode.AR, tuple(hypotheses))

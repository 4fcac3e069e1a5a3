"""Greedy decoding, beam search and Mask-Predict, on made-up models whose answers are seeded random numbers."""

import math
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explorer.data.tokenizers import END, SPECIALS
from explorer.decoding.beam import Beam
from explorer.decoding.greedy import Greedy
from explorer.decoding.mask_predict import MaskPredict
from explorer.decoding.model import Model, Tokens
from explorer.exercises.quiz import Answer, Case, Mistakes, Quiz
from explorer.messages import Message
from explorer.model.modes import Mode
from explorer.own_code.decoder import Bounds, own_decoder
from explorer.own_code.function import OwnFunction
from explorer.settings import settings_of

VOCABULARY, MODELS = len(SPECIALS) + 6, 24


@cache
def made_up(seed: int, tokens: tuple[int, ...], mode: Mode) -> Tensor:
    """END grows likelier with each token.

    The model of seed 0 never writes it. That of seed 1 has it as its second choice once, and then never again.
    """
    logits = 1.2 * np.random.default_rng([seed, mode, len(tokens), *tokens]).normal(size=(len(tokens), VOCABULARY))
    ending = logits[:, END] + 1.5 * (len(tokens) - 5) if seed and mode is Mode.AR else -math.inf
    if seed == 1 and mode is Mode.AR:
        logits[:, -1] += 12
        ending = logits[:, -1] - 3 if len(tokens) == 3 else -math.inf
    logits[:, : len(SPECIALS)] = -math.inf
    logits[:, END] = ending
    return torch.from_numpy(logits).float().log_softmax(dim=-1)


class MadeUpModel(Model):
    bounds = Bounds(VOCABULARY, 24, (Mode.AR, Mode.EXACT))

    def __init__(self, seed: int) -> None:
        self.seed, self.limit, self.canvas = seed, 14, 14

    def run(self, tokens: Tokens, mode: Mode) -> Tensor:
        return made_up(self.seed, tuple(tokens), mode)

    def lengths(self) -> Tensor:
        return (-(torch.arange(16.0) - 6 - self.seed % 7).abs()).log_softmax(dim=0)


class DecoderQuiz(Quiz):
    """A case is a model, and the value of the one option that the exercise has."""

    option = ""
    values: tuple[int, ...] = (0,)

    def cases(self) -> list[Case]:
        return [(MadeUpModel(seed), self.values[seed % len(self.values)]) for seed in reversed(range(MODELS))]

    def answer(self, own: OwnFunction, case: Case) -> Answer:
        kind = own_decoder(own, own.name)
        if self.option and self.option not in settings_of(kind):
            raise own.fault(Message("hint.needs_option", {"name": self.option}))
        return (torch.tensor(kind(**({self.option: case[1]} if self.option else {})).decode(case[0])),)

    def difference(self, own: OwnFunction, case: Case, found: Answer, wanted: Answer) -> Message:
        given = f" ({self.option}={case[1]})" if self.option else ""
        return Message("hint.other_tokens", {"given": given, "found": found[0].tolist(), "wanted": wanted[0].tolist()})


class GreedySearch(DecoderQuiz):
    name = "greedy"
    mistakes = (("least_likely",), ("reads_nothing", "reads_last"), ("one_too_many", "one_too_few"))

    def right(self, model: Model, _: int) -> Tensor:
        return torch.tensor(Greedy().decode(model))

    def mistaken(self, mistakes: Mistakes, model: Model, _: int) -> Tensor:
        tokens: list[int] = []
        while len(tokens) < model.limit + ("one_too_many" in mistakes) - ("one_too_few" in mistakes):
            read = [] if "reads_nothing" in mistakes else tokens[-1:] if "reads_last" in mistakes else tokens
            answer = model.next_token(read)
            if (token := int(answer.argmin() if "least_likely" in mistakes else answer.argmax())) == model.end:
                break
            tokens.append(token)
        return torch.tensor(tokens)


class BeamSearch(DecoderQuiz):
    name = "beam_search"
    option, values = "width", (2, 3, 5)
    mistakes = (
        ("greedy", "fixed_width", "one_a_branch"),
        ("last_token",),
        ("first_finished", "last_finished", "by_mean", "live_wins"),
    )

    def right(self, model: Model, width: int) -> Tensor:
        return torch.tensor(Beam(width=width, length_penalty=0).decode(model))

    def mistaken(self, mistakes: Mistakes, model: Model, width: int) -> Tensor:
        width = 1 if "greedy" in mistakes else 4 if "fixed_width" in mistakes else width
        live: list[tuple[float, list[int]]] = [(0.0, [])]
        finished: list[tuple[float, list[int]]] = []
        while live and len(live[0][1]) < model.limit and not (finished and "first_finished" in mistakes):
            extended = []
            for total, tokens in live:
                each = 1 if "one_a_branch" in mistakes and tokens else width
                values, ids = (x.tolist() for x in model.next_token(tokens).topk(each))
                before = 0 if "last_token" in mistakes else total
                extended += [(before + value, [*tokens, token]) for value, token in zip(values, ids, strict=True)]
            best = sorted(extended, reverse=True)[:width]
            ended = [(total, tokens[:-1]) for total, tokens in best if tokens[-1] == model.end]
            finished = ended if ended and "last_finished" in mistakes else finished + ended
            live = [branch for branch in best if branch[1][-1] != model.end]
        finished += live * ("live_wins" in mistakes)
        winner = max(finished or live, key=lambda it: it[0] / (len(it[1]) + 1 if "by_mean" in mistakes else 1))
        return torch.tensor(winner[1])


class MaskPredicting(DecoderQuiz):
    name = "mask_predict"
    option, values = "passes", (4, 2, 1, 15, 3)
    mistakes = (
        ("one_pass", "extra_pass", "late_pass", "fixed_passes"),
        ("most_sure",),
        ("rising", "none_blanked"),
        ("overwrites",),
        ("rescored", "never_rescored"),
    )

    def right(self, model: Model, passes: int) -> Tensor:
        return torch.tensor(MaskPredict(passes=passes, candidates=1).decode(model))

    def mistaken(self, mistakes: Mistakes, model: Model, passes: int) -> Tensor:
        counts: dict[str, Any] = {"one_pass": 1, "extra_pass": passes + 1, "fixed_passes": 4}
        passes, length = next((counts[m] for m in mistakes if m in counts), passes), int(model.lengths().argmax())
        confidence, tokens = model.fill([model.blank] * length).max(dim=-1)
        for done in range(1, passes + ("late_pass" in mistakes)):
            count = length * (done if "rising" in mistakes else passes - done) // passes
            count = count if "none_blanked" in mistakes else max(count, 1)
            tokens[confidence.topk(count, largest="most_sure" in mistakes).indices] = model.blank
            blank, (sure, likeliest) = tokens == model.blank, model.fill(tokens.tolist()).max(dim=-1)
            tokens = likeliest if "overwrites" in mistakes else likeliest.where(blank, tokens)
            if "never_rescored" not in mistakes:
                confidence = sure if "rescored" in mistakes else sure.where(blank, confidence)
        return tokens

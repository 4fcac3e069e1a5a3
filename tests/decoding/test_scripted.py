"""The decoders on models whose probabilities are written out, so that the right result is known."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from explorer.data.tokenizers import BEGIN, BLANK, END
from explorer.decoding import Beam, DraftVerify, Greedy, MaskPredict, NatEnd, NatLength, Sample, TeacherForced
from explorer.decoding.mask_predict import Edit
from explorer.inference.batches import decode_together
from explorer.inference.recorders import recorder_for
from explorer.inference.session import Session
from explorer.model.modes import Mode

A, B, C = 5, 6, 7


def logs(chances):
    return torch.tensor([chances.get(token, 0.0) for token in range(8)]).log().numpy()


@dataclass
class Script:
    """Stands in for the network. `after(prefix)` and `fill(slots, place)` give {token: probability}."""

    after: Any = None
    fill: Any = None
    length: Any = None

    trusts_masks = True

    def answer(self, questions):
        def row(question, read, at):
            if at >= len(read):
                return logs({})
            return logs(self.after(read[1 : at + 1]) if question.mode is Mode.AR else self.fill(list(read), at))

        return [
            np.array([[row(q, read, at) for at in range(q.start, max(map(len, q.reads)))] for read in q.reads])
            for q in questions
        ]

    def session(self, decoder, index=0):
        lengths, prefix = lambda: [logs(self.length)] * (index + 1), getattr(decoder, "prefix", ())
        sizes = {
            "row": index,
            "index": index,
            "canvas": 5,
            "limit": 5,
            "stretched": 6,
            "prefix": prefix,
            "bounds": None,
        }
        return Session(ask=lambda q: self.answer([q])[0], ask_lengths=lengths, begin=BEGIN, end=END, **sizes)


def table(entries):
    return lambda prefix: entries.get(prefix, {END: 1.0})


def random_script(seed):
    def chances(key, tokens):
        rng = Random(f"{seed} {key}")
        weights = [rng.random() ** 2 for _ in tokens]
        return {token: weight / sum(weights) for token, weight in zip(tokens, weights, strict=True)}

    return Script(
        lambda prefix: chances(prefix, [END, A, B]),
        lambda row, place: chances((row, place), [A, B]),
        chances("", [1, 2, 3, 4, 6]),
    )


def decode(decoder, script, unchanged=()):
    session = script.session(decoder)
    session.recorder = recorder_for(decoder, END, unchanged)
    output, log = session.decode_with(decoder), session.recorder.passes
    assert script.session(decoder).decode_with(decoder) == replace(output, winner=(-1, 0))
    assert output.passes == len(log)
    return output, log


TRAP = Script(table({(): {A: 0.6, B: 0.4}, (A,): {A: 0.34, B: 0.33, C: 0.33}, (B,): {C: 0.9, END: 0.1}}))


def test_greedy_takes_the_likeliest_token_each_pass():
    output, log = decode(Greedy(), TRAP)
    slots = log[-1].hypotheses[0].slots
    assert (output.tokens, output.cut_off) == ([A, A], False)
    assert [(slot.read, slot.written, round(slot.probability, 2)) for slot in slots] == [
        (BEGIN, A, 0.6),
        (A, A, 0.34),
        (A, END, 1),
    ]
    assert [choice.token for choice in slots[0].alternatives] == [A, B]


@pytest.mark.parametrize("decoder", [Greedy, Sample, Beam])
def test_one_wrong_step_is_continued_from(decoder):
    output, log = decode(decoder(prefix=(B,)), Script(table({(): {A: 0.9, B: 0.1}, (B,): {C: 1.0}})))
    first = log[-1].hypotheses[0].slots[0]
    assert (output.tokens, first.mark, first.probability) == ([B, C], "forced", pytest.approx(0.1))


@pytest.mark.parametrize("decoder", [Greedy, Sample, Beam, DraftVerify])
def test_the_marks_are_what_the_user_did_whatever_the_model_would_have_done(decoder):
    script = Script(table({(): {A: 0.9, B: 0.1}, (B,): {C: 0.9, A: 0.1}}), lambda row, at: {A: 1.0}, {2: 1.0})
    output, log = decode(decoder(prefix=(B, C)), script, unchanged=[0])
    slots = log[output.winner[0]].hypotheses[output.winner[1]].slots
    assert [(slot.written, slot.mark) for slot in slots[:2]] == [(B, "unchanged"), (C, "forced")]


def test_end_forced_first_is_shown_with_its_own_probability():
    script = Script(table({(): {A: 0.97, END: 0.03}}), lambda row, at: {A: 1.0}, {2: 1.0})
    output, log = decode(DraftVerify(prefix=(END,)), script)
    first = log[output.winner[0]].hypotheses[0].slots[0]
    assert (output.tokens, first.written, first.mark, first.probability) == ([], END, "forced", pytest.approx(0.03))


def test_beam_escapes_greedys_trap_and_records_its_tree():
    output, log = decode(Beam(width=2, length_penalty=0), TRAP)
    assert output.tokens == [B, C]
    assert [(h.parent, h.status, round(math.exp(h.score), 3)) for h in log[1].hypotheses] == [
        (1, "live", 0.36),
        (0, "live", 0.204),
        (0, "pruned", 0.198),
        (0, "pruned", 0.198),
    ]


@given(st.integers(0, 10_000), st.sampled_from([0, 0.6, 2]))
def test_beam_of_one_is_greedy_and_a_very_wide_one_is_exhaustive(seed, penalty):
    script = random_script(seed)
    assert decode(Beam(width=1, length_penalty=penalty), script)[0].tokens == decode(Greedy(), script)[0].tokens

    def score(tokens):
        total = sum(math.log(script.after(tokens[:at])[token]) for at, token in enumerate((*tokens, END)))
        return total / ((6 + len(tokens)) / 6) ** penalty

    everything = [tokens for length in range(5) for tokens in itertools.product([A, B], repeat=length)]
    assert tuple(decode(Beam(width=100, length_penalty=penalty), script)[0].tokens) == max(everything, key=score)


def test_beam_goes_on_while_a_live_branch_can_still_win():
    script = Script(table({(): {END: 0.55, A: 0.45}, (A,): {A: 1.0}, (A, A): {A: 1.0}}))
    assert decode(Beam(width=2, length_penalty=1), script)[0].tokens == [A, A, A]
    assert decode(Beam(width=2, length_penalty=0), script)[0].passes == 1


@pytest.mark.parametrize("decoder", [Greedy(), Sample(), Beam(), DraftVerify()])
def test_an_output_that_never_ends_is_flagged(decoder):
    output, _ = decode(decoder, Script(lambda prefix: {A: 1.0}, lambda row, place: {A: 1.0}, {2: 1.0}))
    assert (output.tokens, output.cut_off) == ([A] * 5, True)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.5, 0.3, 0.2]),
        ({"temperature": 0.5}, [25 / 38, 9 / 38, 4 / 38]),
        ({"top_k": 2}, [0.625, 0.375, 0]),
        ({"top_p": 0.7}, [0.625, 0.375, 0]),
        ({"top_p": 0.4}, [1, 0, 0]),
    ],
)
def test_sampling_draws_from_the_reshaped_distribution_that_it_shows(options, expected):
    script = Script(table({(): {A: 0.5, B: 0.3, C: 0.2}}))
    shown = decode(Sample(**options), script)[1][0].hypotheses[0].slots[0].alternatives
    assert [choice.reshaped for choice in shown] == pytest.approx(expected)
    assert [choice.probability for choice in shown] == pytest.approx([0.5, 0.3, 0.2])
    sessions = [script.session(Sample(), index) for index in range(3000)]
    drawn = Counter(output.tokens[0] for output in decode_together(Sample(**options), sessions, script))
    assert [drawn[token] / 3000 for token in (A, B, C)] == pytest.approx(expected, abs=0.03)


def test_the_seed_decides_the_sample():
    outputs = [tuple(decode(Sample(seed=seed), random_script(1))[0].tokens) for seed in [*range(12), 0]]
    assert outputs[0] == outputs[-1] and len(set(outputs)) > 2


def test_teacher_forcing_reads_the_reference_whatever_it_writes():
    _, (step,) = decode(TeacherForced(reference=(B, C), prefix=(C,)), TRAP)
    slots = step.hypotheses[0].slots
    assert [(slot.read, slot.written, slot.expected.token) for slot in slots] == [
        (BEGIN, C, B),
        (B, C, C),
        (C, END, END),
    ]
    assert [slot.loss for slot in slots] == pytest.approx([-math.log(0.4), -math.log(0.9), 0])


def test_nat_length_follows_the_predictor_or_the_user():
    script = Script(fill=lambda row, place: {[A, B, C][place % 3]: 1.0}, length={2: 0.7, 3: 0.3})
    assert decode(NatLength(), script)[0].tokens == [A, B]
    assert decode(NatLength(length=4), script)[0].tokens == [A, B, C, A]


@pytest.mark.parametrize(
    ("canvas", "tokens", "cut_off", "dropped"),
    [([A, B, END, C, END], [A, B], False, 2), ([A] * 5, [A] * 5, True, 0), ([END, A, A, A, A], [], False, 4)],
)
def test_nat_end_keeps_what_is_left_of_the_first_end(canvas, tokens, cut_off, dropped):
    output, (step,) = decode(NatEnd(), Script(fill=lambda row, place: {canvas[place]: 1.0}))
    assert (output.tokens, output.cut_off) == (tokens, cut_off)
    assert [slot.mark for slot in step.hypotheses[0].slots].count("dropped") == dropped


def agreeing(row, place):
    """Alone, the slots disagree; a slot that sees its neighbour copies it."""
    other = row[1 - place]
    return {other: 0.99} if other != BLANK else [{A: 0.6, B: 0.4}, {A: 0.45, B: 0.55}][place]


def test_mask_predict_repairs_what_one_pass_mixes():
    script = Script(fill=agreeing, length={2: 1.0})
    output, log = decode(MaskPredict(passes=2), script)
    assert (decode(NatLength(), script)[0].tokens, output.tokens) == ([A, B], [A, A])
    assert [(slot.read, slot.mark) for slot in log[1].hypotheses[0].slots] == [(A, "kept"), (BLANK, "changed")]


def test_mask_predict_keeps_a_pin_and_refills_a_blank():
    script = Script(fill=agreeing, length={2: 1.0})
    assert decode(MaskPredict(passes=4, edits=(Edit(1, 1, C),)), script)[0].tokens == [C, C]
    _, log = decode(MaskPredict(passes=1, edits=(Edit(1, 0),)), script)
    assert [(slot.written, slot.mark) for slot in log[-1].hypotheses[0].slots] == [(B, "blanked"), (B, "kept")]


@given(st.integers(0, 10_000), st.integers(1, 6))
def test_mask_predict_rewrites_only_the_least_sure_slots_and_the_best_mean_wins(seed, passes):
    output, log = decode(MaskPredict(passes=passes, candidates=3), random_script(seed))
    assert all(slot.read == BLANK for hypothesis in log[0].hypotheses for slot in hypothesis.slots)
    for done, (earlier, later) in enumerate(itertools.pairwise(log), start=1):
        for before, after in zip(earlier.hypotheses, later.hypotheses, strict=True):
            count = max(len(before.slots) * (passes - done) // passes, 1)
            weakest = sorted(range(len(before.slots)), key=lambda at: before.slots[at].probability)[:count]
            assert [at for at, slot in enumerate(after.slots) if slot.read == BLANK] == sorted(weakest)
            assert all(
                old.written == new.written
                for old, new in zip(before.slots, after.slots, strict=True)
                if new.read != BLANK
            )
    best = max(log[-1].hypotheses, key=lambda h: sum(math.log(slot.probability) for slot in h.slots) / len(h.slots))
    assert output.tokens == [slot.written for slot in best.slots]


@given(st.integers(0, 100_000), st.sampled_from([(), (A,), (B, A)]))
def test_draft_verify_always_gives_greedys_text(seed, prefix):
    script = random_script(seed)
    checked, greedy = decode(DraftVerify(prefix=prefix), script)[0], decode(Greedy(prefix=prefix), script)[0]
    assert (checked.tokens, checked.cut_off) == (greedy.tokens, greedy.cut_off)


def test_draft_verify_marks_what_it_accepts_and_rejects():
    script = Script(
        table({(): {A: 1.0}, (A,): {B: 1.0}, (A, B): {C: 1.0}, (A, A): {C: 1.0}}),
        lambda row, at: {[A, A, C][at]: 1.0},
        {3: 1.0},
    )
    output, log = decode(DraftVerify(), script)
    assert [step.role for step in log] == ["draft", "check", "check"] and output.tokens == [A, B, C]
    assert [slot.mark for slot in log[1].hypotheses[0].slots] == ["accepted", "rejected", "discarded", "discarded"]
    assert [slot.mark for slot in log[2].hypotheses[0].slots] == ["kept", "kept", "accepted", "accepted"]

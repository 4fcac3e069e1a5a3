"""The teacher-forcing batch, and its loss."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from explorer.data.processor import Source
from explorer.data.tokenizers import BEGIN, END, PAD
from explorer.exercises.quiz import Answer, Case, Mistakes, Quiz, randoms
from explorer.inference.engine import TrainingRange
from explorer.messages import Message
from explorer.model.config import ModelConfig
from explorer.model.loss import Loss
from explorer.model.modes import Mode
from explorer.model.transformer import Transformer
from explorer.own_code.function import OwnFunction
from explorer.training.batches import make_batch


class TeacherForcing(Quiz):
    name = "teacher_forcing"
    results = ("reads", "answers")

    def cases(self) -> list[Case]:
        rng = np.random.default_rng(0)
        batches = ([rng.integers(5, 20, length).tolist() for length in lengths] for lengths in ([3, 1], [5], [2, 6, 4]))
        specials = [(BEGIN, END, PAD), (BEGIN, END, PAD), (21, 23, 22)]
        return [(targets, *ids) for targets, ids in zip(batches, specials, strict=True)]

    def right(self, targets: list[list[int]], begin: int, end: int, pad: int) -> Answer:
        pairs = [(Source(torch.tensor([END])), target) for target in targets]
        batch = make_batch(pairs, Mode.EXACT, TrainingRange(), 128, np.random.default_rng(0))
        ids = torch.arange(20)
        ids[[BEGIN, END, PAD]] = torch.tensor([begin, end, pad])
        return ids[batch.ar_read], ids[batch.ar_answers]

    def read(self, own: OwnFunction, value: Any, what: str) -> Tensor:
        """Lists of lists will do."""
        if isinstance(value, list):
            try:
                value = torch.tensor(value)
            except (TypeError, ValueError, RuntimeError):
                raise own.fault(self.hint("not_padded")) from None
        return super().read(own, value, what)

    def answer(self, own: OwnFunction, case: Case) -> Answer:
        """A slot that is not scored may read END, as it does if both are cut from one padded row."""
        reads, answers = super().answer(own, case)
        if reads.is_floating_point() or answers.is_floating_point():
            raise own.fault(self.hint("not_whole"))
        _, _, end, pad = case
        if reads.shape == answers.shape:
            reads = reads.masked_fill((reads == end) & (answers == pad), pad)
        return reads, answers

    def explain(self, case: Case, found: Answer, wanted: Answer) -> list[Message]:
        reads, answers = found
        if case[1:] != (BEGIN, END, PAD):  # the cases with the usual ids have passed
            return [self.hint("fixed_ids")]
        if not (reads.dim() == answers.dim() == 2 and len(reads) == len(answers) == len(wanted[0]) and reads.numel()):
            return []
        lengths, common = [len(target) for target in case[0]], min(reads.size(1), answers.size(1), 2)
        faults = {
            "swapped": reads.equal(wanted[1]) and (answers[:, :1] == BEGIN).all(),
            "not_shifted": reads[:, :common].equal(answers[:, :common]),
            "padded_in_front": (reads[:, 0] == PAD).any(),
            "no_begin": (reads[:, 0] != BEGIN).any(),
            "no_end": not (answers == END).any(dim=1).all(),
            "late_end": any(END not in row[: length + 2] for row, length in zip(answers, lengths, strict=True)),
            "padded_with_end": ((answers == END).sum(dim=1) > 1).any(),
        }
        return [self.hint(name) for name, at_fault in faults.items() if at_fault][:1]


class CrossEntropy(Quiz):
    name = "loss"
    mistakes = (
        ("scores_padding", "fixed_pad"),
        ("summed", "over_all_slots", "by_sentence"),
        ("softmax_twice", "no_softmax", "no_log", "over_positions"),
        ("sign",),
        ("shifted_again",),
    )

    def cases(self) -> list[Case]:
        rng, cases = np.random.default_rng(0), []
        for seed, (lengths, vocabulary, pad) in enumerate([([6, 2, 4], 12, PAD), ([3, 5], 20, PAD + 1)]):
            answers = torch.from_numpy(rng.integers(PAD + 2, vocabulary, (len(lengths), max(lengths))))
            answers[torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]] = pad
            cases.append((2 * randoms(seed, (*answers.shape, vocabulary))[0], answers, pad))
        return cases

    def right(self, logits: Tensor, answers: Tensor, pad: int) -> Tensor:
        """With the identity as its embedding, a model's logits are its states."""
        vocabulary = logits.size(-1)
        model = Transformer(ModelConfig(1, 1, width=vocabulary), vocabulary).requires_grad_(False)
        model.embedding.table.copy_(torch.eye(vocabulary))
        return Loss(model).token_loss(logits, answers.where(answers != pad, PAD)) / (answers != pad).sum()

    def read(self, own: OwnFunction, value: Any, what: str) -> Tensor:
        """A plain number will do."""
        found = super().read(own, torch.tensor(value) if isinstance(value, float | np.floating) else value, what)
        return found.reshape(()) if found.numel() == 1 else found

    def mistaken(self, mistakes: Mistakes, logits: Tensor, answers: Tensor, pad: int) -> Tensor:
        if "shifted_again" in mistakes:
            logits, answers = logits[:, :-1], answers[:, 1:]
        ways = {
            "softmax_twice": logits.softmax(-1).log_softmax(-1),
            "no_softmax": logits,
            "no_log": logits.softmax(-1),
            "over_positions": logits.log_softmax(1),
        }
        table = next((ways[m] for m in mistakes if m in ways), logits.log_softmax(-1))
        counted = (answers != (PAD if "fixed_pad" in mistakes else pad)) | ("scores_padding" in mistakes)
        losses = table.gather(-1, answers[..., None])[..., 0] * counted * (1 if "sign" in mistakes else -1)
        if "by_sentence" in mistakes:
            return (losses.sum(dim=1) / counted.sum(dim=1)).mean()
        return losses.sum() / (
            1 if "summed" in mistakes else losses.numel() if "over_all_slots" in mistakes else counted.sum()
        )

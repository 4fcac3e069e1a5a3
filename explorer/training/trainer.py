"""A training run. `Run.train` is a generator: its caller decides when to look, to save and to stop."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from explorer.data.corpora import columns_of
from explorer.data.processor import Processor
from explorer.inference.engine import Engine
from explorer.inference.threads import at_most, threads_for_training
from explorer.messages import ExplorerError, Message
from explorer.model.transformer import Transformer
from explorer.own_code.parts import with_parts
from explorer.storage.checkpoint import Checkpoint, History, Score, Start, Status, Training, Weights, build_network
from explorer.tasks import find_task
from explorer.tasks.base import Dataset
from explorer.tasks.seen import Seen
from explorer.training.ahead import prepared_from, workers_for
from explorer.training.batches import counts
from explorer.training.devices import describe_device, generator_of, place_in_group
from explorer.training.evaluation import evaluate
from explorer.training.feed import Feed, Prepared
from explorer.training.fine_tuning import freeze_absent, freeze_encoder, take_over
from explorer.training.hearing import heard_as
from explorer.training.peak import check_peak
from explorer.training.plan import Plan
from explorer.training.step import EagerStep, GraphedStep, TakeStep

REPORT_SECONDS = 0.25
LARGE, STEPS_BETWEEN_COPIES = 30_000_000, 20
HISTORY_POINTS = 200
COMPARED = 100  # held-out examples, at the least, before and after fine-tuning
SNAPSHOT_WEIGHTS = 24_000_000  # in all snapshots together
SNAPSHOT_SHARES = (0, 0.2, 0.05, 0.5, 0.1, 0.3, 0.025, 0.15, 0.7)  # of the run, the most telling first


def room_for(plan: Plan) -> int:
    """About the bytes of its folder while it is unfinished: the weights twice, the optimizer and the snapshots."""
    tokens = 0 if find_task(plan.task).generated else plan.options.vocabulary
    weights = plan.model.size(plan.init.start.tokens if plan.init else tokens)
    return 16 * weights + 2 * min(len(SNAPSHOT_SHARES) * weights, SNAPSHOT_WEIGHTS)


class MeanLosses(NamedTuple):
    ar: float
    nat: float
    length: float


@dataclass(frozen=True)
class Progress:
    step: int
    steps: int
    losses: MeanLosses
    tokens_per_second: float
    seconds: float
    seconds_left: float


class Run:
    def __init__(self, plan: Plan, dataset: Dataset, device: torch.device, earlier: Engine | None = None) -> None:
        """A resumed run passes the model so far."""
        plan = plan.for_rows(dataset.rows)
        self.plan, self.recipe, self.device = plan, plan.recipe, device
        self.digest = dataset.digest()
        self.notes: list[Message] = []
        self.start: Start | None = None
        self.original: Mapping[str, bytes] = {}
        known = plan.init.checkpoint.engine if plan.init else None
        if plan.init and known:
            dataset = heard_as(known.processor.audio, dataset, plan.init.start.name)
            processor, self.start, self.original, self.notes = plan.init.adapted(dataset, plan.model)
        elif earlier:
            processor = earlier.processor
        else:
            processor = Processor(dataset.learn_tokenizer(), plan.model.max_length, dataset.audio)
        self.dataset, prompt = dataset, self.start.prompt if self.start else ()
        self.size = plan.model.size(len(processor.tokenizer))
        dataset.keep_fitting(replace(processor, max_length=processor.max_length - len(prompt)))
        self.seen = self.hold_out()
        self.rank, self.processes = place_in_group()
        if self.processes > self.recipe.batch_size:
            raise ExplorerError("error.batch_small", count=self.processes)
        if plan.teacher:
            plan.teacher.check_fits(processor)
        self.graphed = device.type == "cuda" and self.processes == 1 and not plan.using
        usual = known.training_range if known else None
        self.feed = Feed(dataset, processor, plan.recipe, plan.teacher, self.graphed, usual, prompt)
        check_peak(plan.model, self.feed, device)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.recipe.seed)
            self.network = self.make_network(processor, earlier)
        self.network = with_parts(self.network.to(device), plan.using)
        if self.original:
            freeze_absent(self.network, self.original)
        if self.start and self.recipe.freeze_encoder:
            freeze_encoder(self.network, self.start.tokens)
        self.engine = Engine(
            self.network, processor, self.feed.usual, known.aligned if known else (), tuple(plan.using)
        )
        eager = EagerStep(self.network, plan.recipe, self.start.tokens if self.start else None)
        self.optimizer = eager.optimizer
        self.take_step: TakeStep = GraphedStep(eager) if self.graphed else eager
        self.step, self.seconds = 0, 0.0
        self.status: Status = "running"
        self.interrupted = False  # by Ctrl+C
        self.whole = True  # False while steps are under way, whose weights are not yet known to be good
        self.history = History()
        self.snapshots: dict[int, Weights] = {}
        room = SNAPSHOT_WEIGHTS // self.size
        self.snapshot_steps = {round(share * self.recipe.steps) for share in SNAPSHOT_SHARES[:room]}
        first = min(self.snapshot_steps - {0}, default=0)
        self.early_steps = {2**power for power in range(3, 24) if 2**power < first / 2}  # in case it is stopped early
        self.unplotted: list[list[float]] = []  # the losses since the last point of the history

    def make_network(self, processor: Processor, earlier: Engine | None) -> Transformer:
        if earlier:
            return build_network(self.plan.model, processor, earlier.network.state_dict())
        network = build_network(self.plan.model, processor, ctc=self.recipe.ctc)
        if self.plan.init:
            take_over(network, self.plan.init.checkpoint.engine.network)
        else:
            network.initialise(self.recipe.initial_scale)
        return network

    def hold_out(self) -> Seen:
        """Leaves out of the test what this run trains on, and what the model that it starts from was trained on."""
        dataset, init, seen = self.dataset, self.plan.init, self.dataset.seen()
        dataset.leave_out(seen)
        if init and init.checkpoint.seen:
            seen, left_out = Seen(np.union1d(seen.keys, init.checkpoint.seen.keys)), dataset.trained_on
            try:
                dataset.leave_out(seen)
            except ExplorerError:
                dataset.trained_on = left_out
                self.notes.append(Message("note.init_saw_all", {"name": init.start.name}))
        return seen

    def train(self) -> Iterator[Progress]:
        """Between two yields the model is whole and may be decoded with or saved."""
        if self.start and not self.step and self.rank == 0:
            self.start = replace(self.start, scores=self.scores())
        began = self.step, self.seconds
        good = self.step, self.copy_weights()
        coming = prepared_from(self.step, self.feed, workers_for(self.feed, self.device))
        while self.status == "running":
            # Copying a large model costs a good part of a step, so it has longer to go back.
            due = self.size < LARGE or self.step >= good[0] + STEPS_BETWEEN_COPIES
            before, started = (self.step, self.copy_weights()) if due else good, time.perf_counter()
            self.whole = False
            with at_most(threads_for_training(self.size, self.recipe.batch_size)):
                losses, tokens = self.train_a_while(coming, started)
            elapsed = time.perf_counter() - started
            self.seconds += elapsed
            # A step measures its loss before it changes the weights. So a sane first loss shows that the weights
            # from before these steps were good; of the weights after them, nothing is known yet.
            first = self.history.losses[0][1:] if self.history.losses else losses[0]
            sane = [self.is_sane(loss, first) for loss in losses]
            good = before if sane[0] else good
            if not all(sane):
                self.go_back(*good)
                self.whole = True
                return
            self.note(losses)
            self.whole = True
            if self.step == self.recipe.steps:
                self.status = "finished"
            left = (self.recipe.steps - self.step) * (self.seconds - began[1]) / (self.step - began[0])
            means = MeanLosses(*np.mean(losses, axis=0).tolist())
            yield Progress(self.step, self.recipe.steps, means, tokens / elapsed, self.seconds, left)

    def train_a_while(self, coming: Iterator[Prepared], started: float) -> tuple[list[list[float]], int]:
        losses, tokens = [], 0
        self.network.train()
        with torch.random.fork_rng(devices=[self.device] * (self.device.type == "cuda")), torch.enable_grad():
            for prepared in coming:
                losses.append(self.train_one_step(prepared))
                tokens += prepared.tokens
                # Processes that train together must stop at the same step, which a clock cannot promise.
                if self.step % 20 == 0 if self.processes > 1 else time.perf_counter() - started > REPORT_SECONDS:
                    break
        self.network.eval()
        return torch.stack(losses).tolist(), tokens

    def train_one_step(self, prepared: Prepared) -> Tensor:
        if self.step in self.snapshot_steps or self.step in self.early_steps:
            self.take_snapshot()
        generator_of(self.device).manual_seed(prepared.dropout_seed + self.rank)
        seen, sizes = self.engine.training_range, prepared.source_lengths
        seen = replace(
            seen, shortest_source=min(seen.shortest_source, *sizes), longest_source=max(seen.longest_source, *sizes)
        )
        self.engine = replace(self.engine, training_range=seen)
        self.step += 1
        self.optimizer.rate.fill_(self.recipe.rate(self.step))
        answers = counts(prepared.batch, self.network.pad)
        return self.take_step(prepared.batch, answers, prepared.mode if self.recipe.nat else None)

    def take_snapshot(self) -> None:
        """The early ones make room, oldest first, for those that are spread over the whole run."""
        self.snapshots[self.step] = {name: x.to("cpu", torch.float16) for name, x in self.network.state_dict().items()}
        if len(self.snapshots) > len(self.snapshot_steps):
            del self.snapshots[min(self.snapshots.keys() - self.snapshot_steps)]

    def is_sane(self, losses: list[float], first: list[float]) -> bool:
        """Guessing evenly costs log(vocabulary), and random weights a few more. NaN fails the test too.

        A trained model can be sure of wrong answers, so it is also allowed twice the run's `first` losses.
        """
        if self.start:
            losses = [loss - 2 * began for loss, began in zip(losses, first, strict=True)]
        even = math.log(len(self.engine.processor.tokenizer))
        most, (ar, nat, length) = 3 * even + 2 * math.sqrt(self.plan.model.width), losses
        slots = self.plan.model.max_length if self.recipe.ctc else 1  # CTC pays for all its slots, however few tokens
        return ar < most and nat < most * slots and length < most

    def copy_weights(self) -> Weights:
        return {name: tensor.clone() for name, tensor in self.network.state_dict().items()}

    def go_back(self, step: int, weights: Weights) -> None:
        self.network.load_state_dict(weights)
        self.step, self.status = step, "diverged"
        self.snapshots = {taken: weights for taken, weights in self.snapshots.items() if taken < step}

    def note(self, losses: list[list[float]]) -> None:
        """Points are closer together at first, so that a long run that is stopped early still has a curve."""
        usual = math.ceil(self.recipe.steps / HISTORY_POINTS)
        for step, loss in enumerate(losses, start=self.step - len(losses) + 1):
            self.unplotted.append(loss)
            if step % min(usual, 1 << (step >> 5).bit_length()) == 0 or step == self.recipe.steps:
                self.history.losses.append([step, *(float(f"{x:.4g}") for x in np.mean(self.unplotted, axis=0))])
                self.unplotted = []

    @property
    def affordable(self) -> int:
        """About so many examples decode in a second or two. A brief run of a large model is scored on no more."""
        return max(400_000_000 // self.size, 8)

    def scores(self) -> tuple[Score, ...]:
        """A run that starts from a model is scored on the same examples before and after."""
        trained = self.step * self.recipe.batch_size if self.status == "finished" else 0
        examples = self.dataset.held_out()[: max(self.affordable, COMPARED if self.start else trained)]
        decoders = [self.engine.decoder(name) for name in self.engine.basic_decoders]
        return tuple(evaluate(self.engine, examples, decoders, find_task(self.plan.task).metrics).scores)

    def checkpoint(self, scored: bool = False, status: Status | None = None) -> Checkpoint:
        task = find_task(self.plan.task)
        training = Training(
            self.plan.settings,
            self.plan.command,
            self.digest,
            self.dataset.split,
            describe_device(self.device),
            status or self.status,
            self.step,
            round(self.seconds, 1),
            self.plan.own_task,
            list(self.plan.using),
            self.plan.teacher.digest if self.plan.teacher else "",
            self.start,
        )
        shown, seen = task.examples or tuple(self.dataset.examples()), None if task.generated else self.seen
        return Checkpoint(
            self.engine,
            task.name,
            shown,
            training,
            self.scores() if scored else (),
            self.history,
            self.snapshots,
            seen=seen,
            columns=columns_of(self.dataset.readings),
            original=self.original,
        )

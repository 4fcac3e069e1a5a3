"""`reverse` to 99%, and one training step, beside `nn.Transformer`."""

import math
import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch.nn.functional import cross_entropy

import explorer
from benchmarks.peers import TorchTransformer
from benchmarks.timing import HEADER, THREADS, Rows, race, row, seconds
from explorer.data.processor import Processor, Source
from explorer.inference.engine import TrainingRange
from explorer.model.config import ModelConfig
from explorer.model.loss import Batch
from explorer.model.modes import Mode
from explorer.model.transformer import Transformer
from explorer.options import Recipe
from explorer.tasks import TASKS
from explorer.tasks.base import DataRequest, Dataset, Example
from explorer.training.batches import counts, make_batch
from explorer.training.plan import make_plan
from explorer.training.step import EagerStep, GraphedStep

warnings.filterwarnings("ignore", message=".*nested.tensor")
CONFIG = make_plan("reverse").model
PATIENCE = 40.0  # seconds that the peer gets for the tasks other than `reverse`


@cache
def data_of(task: str) -> tuple[Dataset, Processor]:
    dataset = TASKS[task].load(DataRequest())
    return dataset, Processor(dataset.learn_tokenizer(), 128)


def batch_of(examples: list[Example], processor: Processor) -> Batch:
    pairs = [(processor.read(example.source), processor.tokenizer.encode(example.target)) for example in examples]
    return make_batch(pairs, Mode.EXACT, TrainingRange(), 128, np.random.default_rng(0))


def peer_step(model: TorchTransformer, optimizer: torch.optim.Optimizer, batch: Batch, smoothing: float) -> None:
    device = model.embedding.weight.device
    with torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda"):
        logits = model(batch.source.to(device), batch.ar_read.to(device))
        loss = cross_entropy(
            logits.flatten(0, 1), batch.ar_answers.flatten().to(device), ignore_index=0, label_smoothing=smoothing
        )
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


@torch.no_grad()
def are_right(model: TorchTransformer, test: Batch) -> torch.Tensor:
    """An output is greedy's exactly when every next token is the likeliest."""
    written = model.eval()(test.source, test.ar_read).argmax(dim=-1)
    return ((written == test.ar_answers) | (test.ar_answers == 0)).all(dim=1)


def peer_to_99(task: str, seed: int, patience: float = math.inf) -> tuple[float, float]:
    """The seconds, and the share of right outputs by then. That is checked every 25 steps, off the clock."""
    torch.manual_seed(seed)
    (dataset, processor), config, spent = data_of(task), make_plan(task).model, 0.0
    model, examples = TorchTransformer(config, len(processor.tokenizer), dropout=0.1), dataset.held_out()
    others = [[replace(it, target=it.also[0]) for it in examples]] if examples[0].also else []
    tests = [batch_of(each, processor) for each in (examples, *others)]
    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.98), eps=1e-9, fused=True)
    for step in range(1, 20_000):
        started = time.perf_counter()
        optimizer.param_groups[0]["lr"] = 0.5 * config.width**-0.5 * min(step**-0.5, step * 400**-1.5)
        peer_step(model.train(), optimizer, batch_of(dataset.draw(seed, 80 * step, 80), processor), smoothing=0.1)
        spent += time.perf_counter() - started
        if step % 25 == 0 or spent > patience:
            exact = float(torch.stack([are_right(model, test) for test in tests]).any(dim=0).float().mean())
            if exact >= 0.99 or spent > patience:
                return spent, exact
    raise RuntimeError("the peer never reached 99%")


def our_run(seed: int) -> tuple[float, float]:
    """The whole default run, from the call until the model is scored, and the lower score of AR and NAT."""
    started = time.perf_counter()
    model = explorer.train("reverse", seed=seed, device="cpu", on_progress=lambda _: False)
    return time.perf_counter() - started, min(score.metrics["exact"] for score in model.checkpoint.scores)


def identical_steps(
    config: ModelConfig, vocabulary: int, rows: int, length: int, device: str
) -> list[Callable[[], object]]:
    """Ours and the peer's: the same shape, batch, AR loss and Adam."""
    tokens = torch.randint(5, vocabulary, (rows, length))
    batch = make_batch(
        [(Source(x), x[:-1].tolist()) for x in tokens], Mode.EXACT, TrainingRange(), 128, np.random.default_rng(0)
    )
    ours = EagerStep(Transformer(config, vocabulary).to(device), Recipe(optimizer="adam", nat=False))
    step, sizes = GraphedStep(ours) if device == "cuda" else ours, counts(batch)
    peer = TorchTransformer(config, vocabulary, config.dropout, config.norm == "before").to(device)
    optimizer = torch.optim.Adam(peer.parameters(), lr=0, fused=True)
    return [lambda: step(batch, sizes, None), lambda: peer_step(peer, optimizer, batch, 0)]


def best_threads(work: Callable[[], object]) -> int:
    def time_with(threads: int) -> float:
        torch.set_num_threads(threads)
        return min(seconds(work) for _ in range(8))

    return min(THREADS, key=time_with)


def run() -> Rows:
    dataset, processor = data_of("reverse")
    model = TorchTransformer(CONFIG, len(processor.tokenizer), dropout=0.1)
    optimizer, batch = torch.optim.Adam(model.parameters(), fused=True), batch_of(dataset.draw(0, 0, 80), processor)
    torch.set_num_threads(best_threads(lambda: peer_step(model, optimizer, batch, 0.1)))
    peer = [peer_to_99("reverse", seed)[0] for seed in range(3)]
    ours = []
    for threads in THREADS:
        torch.set_num_threads(threads)
        times, scores = zip(*map(our_run, range(3)), strict=True)
        assert min(scores) >= 99, scores
        ours.append(statistics.median(times))
    step = race(*identical_steps(CONFIG, 15, 32, 13, "cpu"), rounds=40)
    spread = f"`nn.Transformer`, paper's recipe, AR only ({min(peer):.0f} to {max(peer):.0f} s)"
    return [
        HEADER,
        row("`reverse` to 99%, AR and NAT", min(ours), spread, statistics.median(peer), 15),
        row("One identical step", step[0], "`nn.Transformer`, fused Adam", step[1]),
    ]

"""`reverse` to 99%, and one training step, beside `nn.Transformer`."""

import statistics
import time
import warnings
from collections.abc import Callable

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
from explorer.tasks.base import DataRequest, Example
from explorer.training.batches import counts, make_batch
from explorer.training.plan import make_plan
from explorer.training.step import EagerStep, GraphedStep

warnings.filterwarnings("ignore", message=".*nested.tensor")
CONFIG = make_plan("reverse").model
DATASET = TASKS["reverse"].load(DataRequest())
PROCESSOR = Processor(DATASET.learn_tokenizer(), 128)


def batch_of(examples: list[Example]) -> Batch:
    pairs = [(PROCESSOR.read(example.source), PROCESSOR.tokenizer.encode(example.target)) for example in examples]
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


def peer_to_99(seed: int) -> float:
    """Checked every 25 steps, off the clock. An output is greedy's exactly when every next token is the likeliest."""
    torch.manual_seed(seed)
    model, test, spent = (
        TorchTransformer(CONFIG, len(PROCESSOR.tokenizer), dropout=0.1),
        batch_of(DATASET.held_out()),
        0.0,
    )
    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.98), eps=1e-9, fused=True)
    for step in range(1, 20_000):
        started = time.perf_counter()
        optimizer.param_groups[0]["lr"] = 0.5 * CONFIG.width**-0.5 * min(step**-0.5, step * 400**-1.5)
        peer_step(model.train(), optimizer, batch_of(DATASET.draw(seed, 80 * step, 80)), smoothing=0.1)
        spent += time.perf_counter() - started
        if step % 25 == 0:
            with torch.no_grad():
                right = (model.eval()(test.source, test.ar_read).argmax(dim=-1) == test.ar_answers) | (
                    test.ar_answers == 0
                )
            if right.all(dim=1).float().mean() >= 0.99:
                return spent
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
    model = TorchTransformer(CONFIG, len(PROCESSOR.tokenizer), dropout=0.1)
    optimizer, batch = torch.optim.Adam(model.parameters(), fused=True), batch_of(DATASET.draw(0, 0, 80))
    torch.set_num_threads(best_threads(lambda: peer_step(model, optimizer, batch, 0.1)))
    peer = [peer_to_99(seed) for seed in range(3)]
    ours = []
    for threads in THREADS:
        torch.set_num_threads(threads)
        times, scores = zip(*map(our_run, range(3)), strict=True)
        ours.append((statistics.median(times), min(scores)))
    spent, lowest = min(ours)
    step = race(*identical_steps(CONFIG, 15, 32, 13, "cpu"), rounds=40)
    spread = f"`nn.Transformer`, paper's recipe, AR only ({min(peer):.0f} to {max(peer):.0f} s)"
    return [
        HEADER,
        row(f"`reverse`, AR and NAT (lowest score {lowest:.1f}%)", spent, spread, statistics.median(peer), 15),
        row("One identical step", step[0], "`nn.Transformer`, fused Adam", step[1]),
    ]

"""These need neither the audio nor the web libraries, so they run on a bare GPU machine."""

import numpy as np
import pytest
import torch

import explorer
from explorer.model.modes import Mode
from explorer.options import Recipe
from explorer.training.batches import counts
from explorer.training.step import EagerStep, GraphedStep
from tests.helpers import batch_of, network

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_graphed_steps_equal_eager_steps():
    steps = [EagerStep(network().requires_grad_().train().cuda(), Recipe(precision="fp32")) for _ in range(2)]
    graphed = GraphedStep(steps[1])
    for index in range(9):
        mode = [Mode.EXACT, Mode.CANVAS][index % 2]
        batch = batch_of([[5, 6, 5 + index], [7, 8, 9]], mode, index, multiple=16)
        for step in steps:
            step.optimizer.rate.fill_(0.001 * index)
        torch.testing.assert_close(
            steps[0](batch, counts(batch), mode), graphed(batch, counts(batch), mode), atol=1e-3, rtol=1e-3
        )
    assert len(graphed.graphs) == 2


def test_on_cuda_the_seed_reaches_dropout_and_ctc_is_learned():
    runs = [explorer.train("reverse", device="cuda", dropout=0.1, ctc=True, steps=600, seed=seed) for seed in (0, 0, 1)]
    first, again, other = (np.array(run.checkpoint.history.losses)[:10, 1] for run in runs)
    assert first == pytest.approx(again, rel=0.01)
    assert first != pytest.approx(other, rel=0.01)
    assert runs[0].decode("3141592", "ctc").text == "2951413"


def test_the_default_run_learns_on_cuda_and_decodes_there():
    model = explorer.train("reverse", device="cuda")
    assert model.scores[0].metrics["exact"] >= 98 and model.decode("3141592", "beam").attention("cross").shape == (
        2,
        4,
        8,
        8,
    )


@pytest.mark.parametrize("decoder", ["greedy", "beam", "nat-length", "nat-end", "mask-predict", "draft-verify"])
def test_cuda_writes_what_the_cpu_writes(decoder):
    on_cpu, on_cuda = (
        explorer.load("translate", device).decode("Mi hermana perdió su libro.", decoder) for device in ("cpu", "cuda")
    )
    assert on_cpu.text == on_cuda.text
    assert on_cuda.attention("cross") == pytest.approx(on_cpu.attention("cross"), abs=1e-3)

"""How much each part of the input did for each token of the output: three ways to ask.

All three measure the token's log-probability, while the decoder goes on reading what it read then.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.analysis.answers import Answer
from explorer.analysis.gradients import FrozenProducts
from explorer.data.audio import HOP
from explorer.data.processor import Source
from explorer.model.probe import Probe

WINDOW_SECONDS = 0.2  # hidden at a time. One position of sound is too short to be missed.
PIECES, POINTS = 16, 2  # integrated gradients begin with so many pieces of the path, and so many steps in each
MOST_STEPS = 2048
TOLERANCE = 0.01  # of the change in a token's log-probability, or of 1 if that is more
CANCELLING = 10  # the pieces' errors may come to so many times that, as long as they cancel out
NARROW = 2**-13  # of the path


class Attribution(NamedTuple):
    values: NDArray[np.float32]  # [token, source position]
    change: NDArray[np.float32] | None = None  # [token]: what integrated gradients should add up to

    @property
    def is_off(self) -> NDArray[np.bool_]:
        """[token]: whether its row fails to add up."""
        if self.change is None:
            return np.zeros(len(self.values), bool)
        return np.asarray(abs(self.values.sum(axis=1) - self.change) > allowance(self.change))


def allowance(change: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(TOLERANCE * np.maximum(abs(change), 1))


@dataclass(frozen=True)
class Experiment:
    """An answer as a function of the input: of its tokens' embeddings, or of its spectrogram."""

    answer: Answer
    on_batch: Callable[[], object] = lambda: None  # by raising, it can end the work

    @property
    def source(self) -> Source:
        return self.answer.replay.source

    def only(self, tokens: Iterable[int]) -> "Experiment":
        return Experiment(self.answer.only(tokens), self.on_batch)

    @cached_property
    def input(self) -> Tensor:
        """[token, width] or [frame, band]"""
        table = self.answer.replay.network.embedding.table.detach()
        values = self.source.values.to(table.device)
        return values.clone() if self.source.clip else table[values]

    @cached_property
    def baseline(self) -> Tensor:
        """What stands for nothing: the mean of all embeddings, or the clip's quietest level.

        Zeros would not do. A norm makes the faintest embedding as loud as the whole one, so the path would jump.
        """
        table = self.answer.replay.network.embedding.table.detach()
        return (self.input.min() if self.source.clip else table.mean(dim=0)).expand_as(self.input)

    @cached_property
    def positions(self) -> Tensor:
        """The encoder's position for each row of the input. A position is centred on its first frame."""
        rows, stride = torch.arange(len(self.input), device=self.input.device), self.source.stride
        return ((rows + stride // 2) // stride).clamp(max=len(self.source) - 1)

    def states(self, inputs: Tensor, fused: bool = True) -> Tensor:
        """[input, token, width]. Asking for the attention weights keeps the fused kernel out."""
        self.on_batch()
        network, patches = self.answer.replay.network, self.answer.replay.patches
        then = patches.get("encoder.lookup", lambda x: x)
        probe = Probe(() if fused else ("weights",), patches | {"encoder.lookup": lambda _: then(inputs)})
        given = inputs if self.source.clip else self.source.values.to(inputs.device).repeat(len(inputs), 1)
        return self.answer.states(network.encode(given, None, probe), probe)

    @torch.inference_mode()
    def measure(self, inputs: Tensor) -> NDArray[np.float32]:
        """[input, token]: the log-probabilities."""
        states = map(self.states, inputs.split(self.answer.at_once))
        return torch.cat(list(map(self.answer.log_probabilities, states))).cpu().numpy()

    def on_path(self, shares: NDArray[np.float64]) -> Tensor:
        """The inputs at these shares of the way from the baseline to the real one."""
        return self.baseline + self.input.new_tensor(shares)[:, None, None] * (self.input - self.baseline)

    def slopes(self, inputs: Tensor, direction: Tensor) -> NDArray[np.float32]:
        """[input, token, position]: how fast each log-probability rises as each position moves in this direction.

        All tokens share the forward pass and the output projection. Then each has a backward pass of its own,
        and those go `together` as far as there is room. torch cannot batch the fused attention's.
        """
        answer, inputs = self.answer, inputs.detach().requires_grad_()
        found = inputs.new_zeros(len(inputs), len(answer.written), len(self.source))
        together = min(answer.at_once // len(inputs), len(answer.written))
        with FrozenProducts():
            states = self.states(inputs, fused=together < 2)
            last = states.detach().requires_grad_()
            total = answer.log_probabilities(last).sum()
        (pulls,) = torch.autograd.grad(total, last)
        if not states.requires_grad:  # a patch has cut the input off
            return found.cpu().numpy()

        def backward(chosen: Tensor) -> Tensor:
            self.on_batch()
            pull = pulls * chosen[:, None]
            (gradient,) = torch.autograd.grad(states, inputs, pull, retain_graph=True, materialize_grads=True)
            return (gradient * direction).sum(dim=-1)

        each = torch.eye(len(answer.written), device=inputs.device)
        rows = torch.stack([*map(backward, each)]) if together < 2 else torch.vmap(backward, chunk_size=together)(each)
        return found.index_add_(2, self.positions, rows.transpose(0, 1)).cpu().numpy()

    def integrals(self, pieces: NDArray[np.float64], steps: int) -> NDArray[np.float64]:
        """[piece, token, position]: the slopes summed over each (start, stop) of the path, by Gauss and Legendre."""
        points, weights = np.polynomial.legendre.leggauss(steps)
        halves = np.diff(pieces) / 2
        shares, direction = (pieces[:, :1] + halves * (points + 1)).ravel(), self.input - self.baseline
        batches = np.array_split(shares, math.ceil(len(shares) / self.answer.at_once))
        slopes = np.concatenate([self.slopes(self.on_path(batch), direction) for batch in batches])
        return np.asarray(np.einsum("ps,pstx->ptx", halves * weights, slopes.reshape(-1, steps, *slopes.shape[1:])))

    def rises(self, pieces: NDArray[np.float64]) -> NDArray[np.float32]:
        """[piece, token]: how much the log-probabilities truly change over each piece."""
        shares, places = np.unique(pieces, return_inverse=True)
        heights = self.measure(self.on_path(shares))[places.reshape(pieces.shape)]
        return np.asarray(heights[:, 1] - heights[:, 0])


def usual_window(source: Source) -> int:
    return max(round(WINDOW_SECONDS / (source.stride * HOP)), 1) if source.clip else 1


def occlusion(experiment: Experiment, window: int | None = None) -> Attribution:
    """How far the log-probability falls when a window of positions is replaced by the baseline."""
    source, size = experiment.source, experiment.answer.at_once
    window = window or usual_window(source)
    count = math.ceil(source.filled / window)  # Whisper's padding is silent already
    whole = experiment.measure(experiment.input[None])
    falls = np.zeros((len(source), whole.shape[1]), np.float32)
    for first in range(0, count, size):
        windows = torch.arange(first, min(first + size, count), device=experiment.input.device)
        hidden = (experiment.positions // window == windows[:, None]) & (experiment.positions < source.filled)
        left = experiment.measure(torch.where(hidden[..., None], experiment.baseline, experiment.input))
        falls[first : first + len(windows)] = whole - left
    values = falls[np.arange(len(source)) // window].T.copy()
    values[:, source.filled :] = 0
    return Attribution(values)


def gradient_x_input(experiment: Experiment) -> Attribution:
    """The slope at the real input, times the input. A spectrogram's own zero is not silence, so it counts from that."""
    direction = experiment.input - experiment.baseline if experiment.source.clip else experiment.input
    return Attribution(experiment.slopes(experiment.input[None], direction)[0])


def integrated_gradients(experiment: Experiment, steps: int | None = None, most_steps: int = MOST_STEPS) -> Attribution:
    """The slopes, summed along the straight path from the baseline to the input (Sundararajan et al., 2017).

    A model often changes its mind within a very short stretch, which a fixed number of `steps` misses. Without that
    number, the pieces of the path whose sums are furthest from the true change are halved until every row adds up.
    """
    whole = np.array([[0.0, 1.0]])
    (change,) = experiment.rises(whole)
    if steps:
        return Attribution(experiment.integrals(whole, steps)[0].astype(np.float32), change)
    found = np.zeros((len(change), len(experiment.source)), np.float32)
    tokens, new, used = np.arange(len(change)), split(whole, PIECES), 0
    pieces, values, errors = whole[:0], np.zeros((0, *found.shape)), np.zeros((0, len(change)))
    while len(new):
        part, used = experiment.only(tokens), used + POINTS * len(new)
        rises = part.rises(new)
        sums = across_jumps(part.integrals(new, POINTS), rises, new)
        misses = abs(sums.sum(axis=-1) - rises) / allowance(change[tokens])
        pieces, values, errors = map(np.concatenate, ((pieces, new), (values, sums), (errors, misses)))
        found[tokens] = values.sum(axis=0)
        unsettled = Attribution(found, change).is_off[tokens] | (errors.sum(axis=0) > CANCELLING)
        tokens, values, errors = tokens[unsettled], values[:, unsettled], errors[:, unsettled]
        badness = errors.max(axis=1, initial=0)
        worst = np.argsort(-badness)[: min((badness > badness.max() / 3).sum(), (most_steps - used) // (2 * POINTS))]
        new = split(pieces[worst], 2)
        pieces, values, errors = (np.delete(each, worst, axis=0) for each in (pieces, values, errors))
    return Attribution(found, change)


def across_jumps(
    sums: NDArray[np.float64], rises: NDArray[np.float32], pieces: NDArray[np.float64]
) -> NDArray[np.float64]:
    """T5 can jump within a millionth of the path, which 32 bits cannot follow. But so near to a jump, the slopes
    keep their proportions. So a narrow piece's true rise is shared out in those, unless they nearly cancel out.
    """
    totals = sums.sum(axis=-1)
    jumps = (np.diff(pieces) <= NARROW) & (abs(totals) > abs(sums).sum(axis=-1) / 20)
    return np.asarray(sums * np.divide(rises, totals, out=np.ones_like(totals), where=jumps)[..., None])


def split(pieces: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Each (start, stop) as so many equal ones."""
    edges = np.linspace(pieces[:, 0], pieces[:, 1], count + 1, axis=1)
    return np.stack([edges[:, :-1].ravel(), edges[:, 1:].ravel()], axis=1)


METHODS: dict[str, Callable[..., Attribution]] = {
    "occlusion": occlusion,
    "gradient-x-input": gradient_x_input,
    "integrated-gradients": integrated_gradients,
}


@torch.inference_mode(False)
@torch.enable_grad()
def attribute(
    answer: Answer, method: str, on_batch: Callable[[], object] = lambda: None, **options: int | None
) -> Attribution:
    return METHODS[method](Experiment(answer, on_batch), **options)

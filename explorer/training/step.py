"""One training step: forward, backward, update. On CUDA it is recorded once per shape and then replayed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

import torch
from torch import Tensor, distributed, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from explorer.inference.speedups import speed_up
from explorer.model.loss import Batch, Loss, Losses
from explorer.model.modes import Mode
from explorer.model.transformer import Transformer
from explorer.options import Recipe
from explorer.training.devices import has_bf16, place_in_group, trains_in_bf16
from explorer.training.optimizer import Optimizer

TakeStep = Callable[[Batch, Tensor, Mode | None], Tensor]
LOSS_WEIGHTS = {"ar": 1.0, "nat": 1.0, "length": 0.2}
MOST_GRAPHS = 64


@contextmanager
def half_precision(device: torch.device) -> Iterator[None]:
    """On a CPU, the fused attention's backward pass is several times slower in bf16 than the plain one."""
    kernel = sdpa_kernel(SDPBackend.MATH) if device.type == "cpu" else nullcontext()
    with torch.autocast(device.type, torch.bfloat16, cache_enabled=False), kernel:
        yield


class EagerStep:
    """Under `torchrun`, each process takes its share of the rows and the gradients are summed."""

    def __init__(self, network: Transformer, recipe: Recipe, known_tokens: int | None = None) -> None:
        self.device = network.embedding.table.device
        self.bf16 = trains_in_bf16(recipe.precision, network.config.size(len(network.embedding.table)), self.device)
        # Muon's orthogonalising needs few digits, and has no conversions to pay for.
        coarse = self.bf16 or (recipe.precision == "auto" and has_bf16(self.device))
        network.length_predictor.requires_grad_(recipe.nat)
        self.optimizer = Optimizer(network, recipe, torch.bfloat16 if coarse else torch.float32, known_tokens)
        self.loss: nn.Module = speed_up(Loss(network, recipe.label_smoothing))
        self.rank, self.processes = place_in_group()
        if self.processes > 1:
            self.loss = nn.parallel.DistributedDataParallel(self.loss)
        # DistributedDataParallel averages the processes' gradients where their sum is wanted.
        self.weights = (
            torch.tensor([LOSS_WEIGHTS[name] for name in Losses._fields], device=self.device) * self.processes
        )

    def __call__(self, batch: Batch, counts: Tensor, mode: Mode | None) -> Tensor:
        """Returns the three mean losses. Nothing here reads a value back from the device."""
        batch = Batch(*(tensor[self.rank :: self.processes].to(self.device) for tensor in batch))
        with half_precision(self.device) if self.bf16 else nullcontext():
            means = torch.stack(self.loss(batch, mode)) / counts.to(self.device)
        (means * self.weights).sum().backward()
        self.optimizer.step()
        means = means.detach()
        if self.processes > 1:
            distributed.all_reduce(means)
        return means


@dataclass
class GraphedStep:
    """A small model's step is mostly the launching of kernels. A CUDA graph launches them all at once."""

    eager: EagerStep
    seen: set[object] = field(default_factory=set)
    graphs: dict[object, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.pool = torch.cuda.graph_pool_handle()  # graphs never run together, so they can share memory
        self.stream = torch.cuda.Stream(self.eager.device)

    def __call__(self, batch: Batch, counts: Tensor, mode: Mode | None) -> Tensor:
        if mode is Mode.CTC:  # its loss reads the lengths back from the device, which a graph cannot hold
            return self.eager(batch, counts, mode)
        shape = (mode, *(tensor.shape for tensor in batch))
        with torch.cuda.device(self.eager.device):
            if shape not in self.graphs:
                if shape not in self.seen or len(self.graphs) >= MOST_GRAPHS:
                    self.seen.add(shape)
                    return self.warm_up(batch, counts, mode)
                self.graphs[shape] = self.capture(batch, counts, mode)
            graph, inputs, means = self.graphs[shape]
            for place, tensor in zip(inputs, (*batch, counts), strict=True):
                place.copy_(tensor, non_blocking=True)
            graph.replay()
            return means.clone()

    def warm_up(self, batch: Batch, counts: Tensor, mode: Mode | None) -> Tensor:
        """A real step, on the stream that will record: libraries set themselves up, which a graph cannot hold."""
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            means = self.eager(batch, counts, mode)
        torch.cuda.current_stream().wait_stream(self.stream)
        return means

    def capture(
        self, batch: Batch, counts: Tensor, mode: Mode | None
    ) -> tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]:
        inputs = [tensor.to(self.eager.device) for tensor in (*batch, counts)]
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=self.pool, stream=self.stream):  # records; runs nothing
            means = self.eager(Batch(*inputs[:-1]), inputs[-1], mode)
        return graph, inputs, means

"""A model with what is known about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from explorer.data.processor import Processor
from explorer.inference.engine import Engine
from explorer.inference.speedups import speed_up
from explorer.messages import ExplorerError, Message
from explorer.model.config import ModelConfig
from explorer.model.modes import Mode
from explorer.model.transformer import Transformer
from explorer.own_code.parts import parts_of
from explorer.tasks.seen import Seen

Weights = Mapping[str, Tensor]
Status = Literal["running", "stopped", "diverged", "finished"]


@dataclass(frozen=True)
class Score:
    """One decoder on one group of held-out examples."""

    decoder: str
    group: str
    count: int
    metrics: dict[str, float]  # in percent
    passes: float  # the mean
    repeats: float  # percent of tokens equal to the one before
    milliseconds: float | None = None  # the median for one input at a time
    interval: tuple[float, float] | None = None  # of the first metric, at 95%
    held_out: bool = True  # False if the model cannot tell whether it was trained on these examples


@dataclass(frozen=True)
class Start:
    """The trained model that a run started from."""

    name: str
    digest: str  # to recognise it when resuming
    tokens: int  # in its vocabulary; later ones are new
    prompt: Sequence[int] = ()  # what it writes before a text, and so what each target begins with
    scores: tuple[Score, ...] = ()  # before the first step, on the run's held-out examples


@dataclass(frozen=True)
class Training:
    """How a model came to be."""

    settings: dict[str, Any]
    command: str
    data: str  # a digest, to recognise the data when resuming
    split: str  # the key of the sentence that says what was held out
    device: str
    status: Status = "running"
    step: int = 0
    seconds: float = 0.0
    own_task: str = ""  # the name of the user's function that made the data
    own_parts: Sequence[str] = ()  # the parts that were the user's own functions
    teacher: str = ""  # a digest of the model whose outputs were the targets
    start: Start | None = None


@dataclass(frozen=True)
class History:
    losses: list[list[float]] = field(default_factory=list)  # step, then the mean AR, NAT and length losses up to it
    accuracy: list[list[float]] = field(default_factory=list)  # step, then the held-out AR and NAT scores

    @property
    def final_loss(self) -> float:
        """The AR loss, over the last few points."""
        return fmean(point[1] for point in self.losses[-5:])


@dataclass(frozen=True, eq=False)
class Checkpoint:
    engine: Engine
    task: str
    examples: tuple[str, ...] = ()
    training: Training | None = None
    scores: tuple[Score, ...] = ()
    history: History = field(default_factory=History)
    snapshots: Mapping[int, Weights] = field(default_factory=dict)  # earlier weights, by step
    card: str = ""  # README.md, if it is not to be made from the above
    seen: Seen | None = None  # the rows that it was trained on
    columns: tuple[str, ...] = ()  # what its data called the source and the target
    snapshot: int | None = None  # the training step, if these are not the final weights
    damage: tuple[Message, ...] = ()  # files beside the weights that could not be read
    original: Mapping[str, bytes] = field(default_factory=dict)  # a pretrained model's settings and tokenizer files

    def at(self, step: int) -> Engine:
        """The model as it was at a snapshot's step."""
        if step not in self.snapshots:
            raise ExplorerError("error.no_snapshot", step=step, known=", ".join(map(str, self.snapshots)) or "-")
        now = self.engine
        network = build_network(now.network.config, now.processor, self.snapshots[step])
        return replace(now, network=network.to(now.network.embedding.table.device)).using(parts_of(now.network))


class Uninitialised(TorchFunctionMode):
    """Drawing a large model's random weights takes longer than reading those that will replace them."""

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        if function is nn.init.kaiming_uniform_:
            return None
        return (torch.zeros if function is torch.randn else function)(*arguments, **keywords or {})


def empty_network(config: ModelConfig, processor: Processor, modes: int = Mode.CTC) -> Transformer:
    """For the caller to fill with weights."""
    with Uninitialised():
        return new_network(config, processor, modes)


def new_network(config: ModelConfig, processor: Processor, modes: int) -> Transformer:
    audio, tokenizer = processor.audio.shape if processor.audio else None, processor.tokenizer
    return speed_up(Transformer(config, len(tokenizer), audio, modes, tokenizer.pad)).eval()


def build_network(
    config: ModelConfig, processor: Processor, weights: Weights | None = None, ctc: bool = False
) -> Transformer:
    """With as many mode vectors as the weights have, so that a new mode does not stop older models from opening."""
    if weights is None:
        return new_network(config, processor, Mode.CTC + ctc)
    network = empty_network(config, processor, len(weights["modes"]))
    network.load_state_dict(weights)
    return network

"""How to train, and how to read the data. The command line lists these without importing torch."""

from dataclasses import dataclass
from typing import Literal

from explorer.settings import Checked, between


@dataclass(frozen=True)
class Recipe(Checked):
    steps: int = between(1, 10_000_000, default=300)
    batch_size: int = between(1, 4096, default=32)
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: float = between(0, 100, default=0.01)  # at the end of the warm-up
    warmup: int = between(0, 100_000, default=20)
    schedule: Literal["linear", "paper"] = "linear"  # down to 0 at the last step, or as 1 / sqrt(step)
    momentum: float = between(0, 0.99, default=0.9)  # Adam's β₁, and Muon's. A very short run does better with less.
    embedding_rate: float = between(0.01, 10, default=1.0)  # with Muon: times the rate, for all that Adam still trains
    weight_decay: float = between(0, 1, default=0.0)
    initial_scale: float = between(0.01, 1, default=1.0)  # of the embeddings, and of what each sublayer adds
    label_smoothing: float = between(0, 0.5, default=0.0)
    nat: bool = True  # also learn to fill in blanks and to predict the length
    ctc: bool = False  # with `nat`, also learn CTC
    freeze_encoder: bool = False  # when starting from a trained model
    precision: Literal["auto", "fp32", "bf16"] = "auto"  # auto: bf16 where the processor gains by it
    seed: int = between(0, 2**31 - 1, default=0)

    def rate(self, step: int) -> float:
        """The learning rate of a step, counted from 1."""
        warmup = min(self.warmup, self.steps // 2) if self.schedule == "linear" else max(self.warmup, 1)
        if step <= warmup:
            return self.learning_rate * step / warmup
        if self.schedule == "paper":
            return float(self.learning_rate * (warmup / step) ** 0.5)
        return self.learning_rate * (self.steps + 1 - step) / (self.steps - warmup)


@dataclass(frozen=True)
class Layout(Checked):
    """How to read a table, for when the guess is wrong. A column is its name, or its number from 1."""

    encoding: str = "auto"
    separator: Literal["auto", "tab", "semicolon", "comma", "bar", "none"] = "auto"  # none: one text a line
    header: Literal["auto", "yes", "no"] = "auto"
    source_column: str = ""
    target_column: str = ""
    swap: bool = False
    spacing: Literal["auto", "collapse"] = "auto"  # collapse: every text on one line, with single spaces


@dataclass(frozen=True)
class DataOptions(Layout):
    hold_out: Literal["auto", "tenth"] = "auto"  # tenth: even where a file or folder is named `test`
    tokenizer: Literal["auto", "characters", "sentencepiece"] = "auto"
    vocabulary: int = between(16, 32_000, default=8000)  # SentencePiece pieces, at most
    augment: bool = False  # for the translation tasks: careless typing, other names and numbers, and added pairs
    real_voices: bool = False  # download the Free Spoken Digit Dataset

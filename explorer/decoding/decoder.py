"""What all decoding algorithms have in common: their options, a few traits, and one method.

In this folder, a "decoder" is such an algorithm. It uses the Transformer's decoder stack through `model.py`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from explorer.decoding.model import Model
from explorer.model.modes import Mode
from explorer.settings import Checked


@dataclass(frozen=True, kw_only=True)
class Decoder(Checked, ABC):
    """Its fields are its options: they become the command's flags and the page's fields.

    `between(1, 256, default=4, in_page=8)` declares a number from 1 to 256, of which the page allows up to 8.
    """

    name: ClassVar[str]
    modes: ClassVar[tuple[Mode, ...]]  # the jobs that the model must have learned
    random: ClassVar[bool] = False  # its output differs from the other decoders' by design

    @abstractmethod
    def decode(self, model: Model) -> list[int]:
        """The output's tokens, without BEGIN and END."""

    @property
    def breadth(self) -> int:
        """How many outputs it keeps in the running."""
        return 1


@dataclass(frozen=True, kw_only=True)
class Autoregressive(Decoder):
    modes: ClassVar[tuple[Mode, ...]] = (Mode.AR,)
    prefix: tuple[int, ...] = ()  # tokens that the app's user forces; `inference/session.py` offers no others at first

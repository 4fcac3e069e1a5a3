"""Attention treats its input as a set. A position scheme tells the model the order of the tokens.

Each scheme is one file here, named as in `ModelConfig.positions`. The paper's is `sinusoidal.py`.
The other files can wait: they are the schemes of later models.
"""

from importlib import import_module

from explorer.model.config import ModelConfig
from explorer.model.positions.base import Positions


def make_positions(name: str, length: int, config: ModelConfig) -> Positions:
    """The `SCHEME` of the file of that name, such as `Sinusoidal`, for sequences of up to `length` tokens."""
    scheme: type[Positions] = import_module(f"{__name__}.{name}").SCHEME
    return scheme(length, config)

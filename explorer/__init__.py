"""Seq2Seq Explorer: train an encoder-decoder Transformer, step through its decoding, see its attention."""

from typing import TYPE_CHECKING, Any

from explorer.messages import ExplorerError
from explorer.own_code.marks import decoder, part, task

if TYPE_CHECKING:
    from explorer.api import Model, Trace, check, load, train

__all__ = ["ExplorerError", "Model", "Trace", "check", "decoder", "load", "part", "task", "train"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """Import torch on first use, so that `--help` answers at once."""
    if name not in __all__:
        raise AttributeError(name)
    from explorer import api

    return getattr(api, name)

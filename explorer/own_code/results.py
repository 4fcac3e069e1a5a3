"""Checks that what a user's function returned has the right kind and shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explorer.messages import Message
from explorer.own_code.function import OwnFunction


def kind_of(value: Any) -> str:
    return "None" if value is None else type(value).__name__


def as_pair(own: OwnFunction, found: Any, first: str, second: str) -> tuple[Any, Any]:
    if not (isinstance(found, tuple | list) and len(found) == 2):
        raise own.fault(Message("code.not_a_pair", {"first": first, "second": second, "kind": kind_of(found)}))
    return found[0], found[1]


def as_tensor(own: OwnFunction, found: Any, shape: Sequence[int], what: str = "result") -> Tensor:
    named = Message(f"code.the_{what}")
    if not (isinstance(found, Tensor) or (isinstance(found, np.ndarray) and found.dtype.kind in "biuf")):
        raise own.fault(Message("code.not_a_tensor", {"what": named, "kind": kind_of(found)}))
    if tuple(found.shape) != tuple(shape):
        raise own.fault(Message("code.shape", {"what": named, "found": list(found.shape), "wanted": list(shape)}))
    return found if isinstance(found, Tensor) else torch.from_numpy(found.copy())


def as_mask(own: OwnFunction, found: Any, length: int) -> Tensor:
    mask = as_tensor(own, found, (length, length))
    if mask.dtype != torch.bool:
        raise own.fault(Message("code.not_bool", {"kind": str(mask.dtype)}))
    return mask


def refuse_nan(own: OwnFunction, found: Tensor, what: str = "result") -> None:
    if not found.isfinite().all():
        raise own.fault(Message("code.nan", {"what": Message(f"code.the_{what}")}))

"""Which processor to use."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import distributed

from explorer.messages import ExplorerError, say

# In weights. For fewer, converting takes longer than it saves; more have not been measured.
BF16_PAYS_ON_A_CPU = range(1_000_000, 20_000_000)


@cache
def works(kind: str) -> bool:
    """A card can be present and still too old for this build of torch, which only running something shows."""
    try:
        x = torch.ones(2, 2, device=kind)
        return bool((x @ x).softmax(dim=-1).sum().item() == 2)
    except RuntimeError as error:
        name = describe_device(torch.device(kind))
        warnings.warn(say("note.device_unusable", name=name, cause=str(error).partition("\n")[0]), stacklevel=3)
        return False


def choose_device(asked: str | torch.device | None = None) -> torch.device:
    """CUDA if there is one that works, else Apple's MPS, else the CPU."""
    if str(asked) == "cpu":
        return torch.device("cpu")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    available = [*(name for name, there in present.items() if there and works(name)), "cpu"]
    if asked in (None, "auto"):
        return torch.device(available[0])
    kind, _, number = str(asked).partition(":")
    count = torch.cuda.device_count() if kind == "cuda" else 1
    if kind not in available or (number and not (number.isdecimal() and int(number) < count)):
        raise ExplorerError("error.device", name=str(asked), available=", ".join(available))
    return torch.device(str(asked))


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def trains_in_bf16(precision: str, weights: int, device: torch.device) -> bool:
    pays = device.type == "cuda" or weights in BF16_PAYS_ON_A_CPU
    return precision == "bf16" or (precision == "auto" and pays and has_bf16(device))


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} (CUDA)"
    return {"mps": "Apple GPU (MPS)", "cpu": "CPU"}[device.type]


def generator_of(device: torch.device) -> torch.Generator:
    """The source of dropout's random numbers."""
    if device.type == "cuda":
        return torch.cuda.default_generators[torch.cuda.current_device() if device.index is None else device.index]
    return torch.mps._get_default_mps_generator() if device.type == "mps" else torch.default_generator


def place_in_group() -> tuple[int, int]:
    """This process's rank, and how many train together."""
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


@contextmanager
def process_group(device: torch.device) -> Iterator[torch.device]:
    """Joins the other processes that `torchrun` started, if any, and gives this one's device."""
    if "LOCAL_RANK" not in os.environ or int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()

"""Saving a run as it goes, and taking it up again at exactly the same point."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save

from explorer.decoding.engine import Experience
from explorer.messages import ExplorerError
from explorer.storage.checkpoint import Checkpoint, History
from explorer.storage.folder import RESUME, check_free, read_checkpoint, serialise, update_folder, write_folder
from explorer.tasks.base import Dataset
from explorer.training.plan import Plan, make_plan
from explorer.training.trainer import Run


def save_run(run: Run, checkpoint: Checkpoint, folder: Path, first: bool, resumable: bool) -> None:
    """The resume file holds the weights too, so it agrees with itself whenever the process is killed."""
    files = serialise(checkpoint)
    if resumable:
        tensors = {name: x.cpu() for name, x in (run.network.state_dict() | run.optimizer.state()).items()}
        state = [run.step, run.seconds, asdict(run.engine.experience), asdict(run.history), run.unplotted]
        files[RESUME] = save(tensors, {"state": json.dumps(state)})
    (write_folder if first else update_folder)(files, folder)
    if not resumable:
        (folder / RESUME).unlink(missing_ok=True)


def unfinished(plan: Plan, folder: Path) -> tuple[Plan, Checkpoint | None]:
    """The run in `folder` that `plan` would go on with, or None if the folder is free.

    A setting that neither command names keeps the value that it began with, even if its default has changed since.
    """
    if not (folder / RESUME).exists():
        check_free(folder)
        return plan, None
    saved = read_checkpoint(folder)
    before, command = (saved.training.settings, saved.training.command) if saved.training else ({}, "")
    named = {flag.replace("-", "_") for flag in re.findall(r" --(?:no-)?(\S+)", f"{command} {plan.command}")}
    migrated: dict[str, Any] = {}
    if "initial_scale" not in before:  # begun by 0.1.0, where Adam ignored the weight decay
        migrated = {"initial_scale": 1.0} | ({"weight_decay": 0.0} if before.get("optimizer") == "adam" else {})
    changed = ["task"] * (saved.task != plan.task)
    compared = named - migrated.keys()
    changed += [name for name, value in plan.settings.items() if name in compared and before.get(name) != value]
    if changed:
        raise ExplorerError("error.resume_differs", folder=str(folder), changed=", ".join(changed))
    return make_plan(plan.task, plan.data, **before | migrated), saved


def resume_run(plan: Plan, dataset: Dataset, device: torch.device, saved: Checkpoint, folder: Path) -> Run:
    run = Run(plan, dataset, device, saved.engine.codec)
    if saved.training and saved.training.data != run.digest:
        raise ExplorerError("error.resume_differs", folder=str(folder), changed="data")
    with safe_open(folder / RESUME, "pt") as file:
        for name, tensor in (run.network.state_dict() | run.optimizer.state()).items():
            tensor.copy_(file.get_tensor(name))
        run.step, run.seconds, experience, history, run.unplotted = json.loads(file.metadata()["state"])
    run.engine = replace(run.engine, experience=Experience(**experience))
    run.status = "finished" if run.step == plan.recipe.steps else "running"
    run.history, run.snapshots = History(**history), dict(saved.snapshots)
    return run

"""Saving a run as it goes, and taking it up again at exactly the same point."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save

from explorer.decoding.engine import Experience
from explorer.messages import ExplorerError
from explorer.storage.checkpoint import Checkpoint, History
from explorer.storage.folder import RESUME, check_free, read_checkpoint, serialise, update_folder, write_folder
from explorer.tasks.base import Dataset
from explorer.training.plan import Plan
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


def unfinished(plan: Plan, folder: Path) -> Checkpoint | None:
    """The run in `folder` that `plan` would go on with, or None if the folder is free."""
    if not (folder / RESUME).exists():
        check_free(folder)
        return None
    saved = read_checkpoint(folder)
    before = {"task": saved.task, **(saved.training.settings if saved.training else {})}
    changed = [name for name, value in {"task": plan.task, **plan.settings}.items() if before.get(name, value) != value]
    if changed:
        raise ExplorerError("error.resume_differs", folder=str(folder), changed=", ".join(changed))
    return saved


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

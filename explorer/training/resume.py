"""A run's whole state as files, and taking it up again at exactly the same point."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save

from explorer.data.download import OnDownload
from explorer.inference.engine import TrainingRange
from explorer.messages import ExplorerError, Message
from explorer.storage.checkpoint import Checkpoint, History
from explorer.storage.folder import DAMAGE, RESUME, serialise
from explorer.storage.names import for_file
from explorer.tasks.base import Dataset
from explorer.training.earlier import same_data, stored_settings
from explorer.training.fine_tuning import Init
from explorer.training.plan import Plan, make_plan
from explorer.training.trainer import Run


def files_of(run: Run, checkpoint: Checkpoint, resumable: bool) -> dict[str, bytes]:
    """The resume file holds the weights too, so it agrees with itself whenever the process is killed."""
    files = serialise(checkpoint)
    if resumable:
        tensors = {name: x.cpu() for name, x in (run.network.state_dict() | run.optimizer.state()).items()}
        state = [run.step, run.seconds, asdict(run.engine.training_range), asdict(run.history), run.unplotted]
        files[RESUME] = save(for_file(tensors), {"state": json.dumps(state)})
    return files


def resume_run(
    asked: Plan,
    saved: Checkpoint,
    folder: Path,
    device: torch.device,
    on_download: OnDownload,
    data: Dataset | None = None,
) -> Run:
    """Goes on with the settings that the run began with. Those that are named again must agree with them."""
    if saved.training is None:
        raise ExplorerError("error.out_has_model", folder=str(folder))
    start = saved.training.start
    init = Init(saved, start) if start else None
    stored = make_plan(saved.task, asked.data, test=asked.test, init=init, **stored_settings(saved.training.settings))
    stored = replace(stored, using=asked.using, teacher=asked.teacher)
    changed = [name for name in asked.named if asked.settings[name] != stored.settings[name]]
    changed += ["using"] * (list(asked.using) != list(saved.training.own_parts))
    changed += ["teacher"] * ((asked.teacher.digest if asked.teacher else "") != saved.training.teacher)
    changed += ["init"] * bool(asked.init and asked.init.start.digest != (start and start.digest))
    if changed := ["task"] * (saved.task != asked.task) + sorted(changed):
        raise ExplorerError("error.resume_differs", folder=str(folder), changed=", ".join(changed))
    is_read = data and data.digest() == saved.training.data
    if not (
        found := (data, stored.options)
        if data and is_read
        else same_data(saved, stored.request(on_download), strict=True)
    ):
        raise ExplorerError("error.resume_differs", folder=str(folder), changed="data")
    dataset, options = found
    run = Run(replace(stored, options=options), dataset, device, saved.engine)
    run.snapshots, run.notes = dict(saved.snapshots), list(saved.damage)
    try:
        restore(run, folder / RESUME)
    except DAMAGE:  # the saved model still has the weights; only the optimizer has to find its pace again
        run.step, run.seconds, run.history = saved.training.step, saved.training.seconds, saved.history
        run.engine = replace(run.engine, training_range=saved.engine.training_range)
        run.notes.append(Message("note.resume_damaged", {"file": RESUME}))
    run.status = "finished" if run.step >= stored.recipe.steps else "running"
    return run


def restore(run: Run, path: Path) -> None:
    state = for_file(run.network.state_dict() | run.optimizer.state())
    with safe_open(path, "pt") as file:
        stored = {name: file.get_tensor(name).view_as(tensor) for name, tensor in state.items()}
        run.step, run.seconds, training_range, history, run.unplotted = json.loads(file.metadata()["state"])
    for name, tensor in state.items():
        tensor.copy_(stored[name])
    run.engine, run.history = replace(run.engine, training_range=TrainingRange(**training_range)), History(**history)

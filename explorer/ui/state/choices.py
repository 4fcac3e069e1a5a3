"""The run that the Train tab's form describes."""

from dataclasses import replace
from typing import Any

from explorer.messages import ExplorerError
from explorer.options import DataOptions
from explorer.own_code.function import OwnFunction
from explorer.settings import settings_of
from explorer.tasks import OWN_TASK, find_task
from explorer.tasks.base import Task
from explorer.training.plan import Plan, make_plan
from explorer.ui.state.visit import Visit
from explorer.ui.state.visitors import DataSet

OWN_PREFIX = "code:"  # in the task picker, before the name of one of the user's functions
GROUPS = {
    "train.model": (
        "encoder_layers decoder_layers width heads feed_forward dropout "
        "norm residuals positions scale_scores causal_mask max_length"
    ),
    "train.recipe": "steps batch_size optimizer learning_rate warmup label_smoothing nat ctc seed",
}
DATA_SETTINGS = tuple(settings_of(DataOptions))
OFFERED = {*" ".join(GROUPS.values()).split(), *DATA_SETTINGS}


def chosen_settings(visit: Visit) -> dict[str, Any]:
    return {name: value for name, value in visit.scene.train.settings.items() if name in OFFERED and value is not None}


def chosen_task(visit: Visit) -> Task:
    return OWN_TASK if visit.scene.train.task.startswith(OWN_PREFIX) else find_task(visit.scene.train.task)


def chosen_function(visit: Visit) -> OwnFunction:
    """For a task of the user's own."""
    name, tasks = visit.scene.train.task.removeprefix(OWN_PREFIX), visit.code.marked("task")
    if name not in tasks:
        raise ExplorerError("code.task_gone", name=name)
    return tasks[name]


def chosen_data(visit: Visit) -> DataSet:
    task = chosen_task(visit)
    return DataSet() if task.generated or task is OWN_TASK else visit.visitor.data_set(visit.scene.train.data)


def chosen_teacher(visit: Visit) -> str:
    """One that is gone, or is of another task, counts as none."""
    name = str(visit.scene.train.settings.get("teacher") or "")
    return name if name and name in visit.models_of(chosen_task(visit).name) else ""


def chosen_plan(visit: Visit) -> Plan:
    choice, found = visit.scene.train, chosen_data(visit)
    data, test = ([file.path for file in files] for files in (found.data, found.test))
    plan = make_plan(chosen_task(visit).name, data, choice.preset, test, **chosen_settings(visit))
    return replace(plan, using=visit.parts_for(plan.model), teacher=visit.teacher(chosen_teacher(visit)))

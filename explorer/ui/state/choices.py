"""The run that the Train tab's form describes."""

from dataclasses import replace
from typing import Any

from explorer.messages import ExplorerError, Voice
from explorer.options import DataOptions
from explorer.own_code.function import OwnFunction
from explorer.settings import settings_of
from explorer.storage.folder import listens
from explorer.tasks import OWN_TASK, find_task
from explorer.tasks.base import Task
from explorer.training.fine_tuning import Init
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
OFFERED = {*" ".join(GROUPS.values()).split(), *DATA_SETTINGS, "freeze_encoder"}


def chosen_settings(visit: Visit) -> dict[str, Any]:
    """Those that do not apply to the chosen start stay in the form, for when it is changed back."""
    offered = OFFERED - (fixed_settings(visit) or {"freeze_encoder"})
    return {name: value for name, value in visit.scene.train.settings.items() if name in offered and value is not None}


def fixed_settings(visit: Visit) -> set[str]:
    return set(init.fixed) if (init := chosen_init(visit)) else set()


def usual_settings(visit: Visit) -> dict[str, Any]:
    return make_plan(chosen_task(visit).name, preset=chosen_preset(visit), init=chosen_init(visit)).settings


def chosen_preset(visit: Visit) -> str:
    """A preset is a size, which a model to start from has already."""
    return "default" if chosen_start(visit) else visit.scene.train.preset


def starting_models(visit: Visit) -> dict[str, dict[str, str]]:
    """Those that take the task's kind of input, with their titles, in groups. None too large for a shared app."""
    site, say, task = visit.site, visit.say, chosen_task(visit)
    own = {it.id: it.title(say) for it in visit.own_models() if it.path and listens(it.path) == task.listens}
    bundled = {name: say(f"task.{name}") for name in site.bundled if find_task(name).listens == task.listens}
    fits = not site.limits.shared and (task.name == "recordings" or not task.listens)
    pretrained = {name: name for name, hears in site.pretrained.items() if fits and hears == task.listens}
    return {"picker.own": own, "picker.bundled": bundled, "picker.pretrained": pretrained}


def chosen_start(visit: Visit) -> str:
    """One that is gone, or is not on offer, counts as none."""
    name = str(visit.scene.train.settings.get("init") or "")
    return name if name and any(name in group for group in starting_models(visit).values()) else ""


def init_named(visit: Visit, name: str) -> Init | None:
    if not name:
        return None
    (path, checkpoint), own = visit.open(name), visit.find_own(name)
    return Init.of(checkpoint, own.name(Voice()) if own else name, path)


def chosen_init(visit: Visit) -> Init | None:
    """One that cannot be opened counts as none here, so that the form can be shown. `chosen_plan` says why."""
    try:
        return init_named(visit, chosen_start(visit))
    except ExplorerError:
        return None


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
    found, init = chosen_data(visit), init_named(visit, chosen_start(visit))
    data, test = ([file.path for file in files] for files in (found.data, found.test))
    plan = make_plan(chosen_task(visit).name, data, chosen_preset(visit), test, init=init, **chosen_settings(visit))
    return replace(plan, using=visit.parts_for(plan.model), teacher=visit.teacher(chosen_teacher(visit)))

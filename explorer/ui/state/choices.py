"""The run that the Train tab's form describes."""

from typing import Any

from explorer.options import DataOptions
from explorer.settings import settings_of
from explorer.tasks import find_task
from explorer.training.plan import Plan, make_plan
from explorer.ui.state.visit import Visit
from explorer.ui.state.visitors import DataSet

GROUPS = {
    "train.model": (
        "encoder_layers decoder_layers width heads feed_forward dropout "
        "norm residuals positions scale_scores causal_mask max_length"
    ),
    "train.recipe": "steps batch_size optimizer learning_rate warmup label_smoothing nat seed",
}
DATA_SETTINGS = tuple(settings_of(DataOptions))
OFFERED = {*" ".join(GROUPS.values()).split(), *DATA_SETTINGS}


def chosen_settings(visit: Visit) -> dict[str, Any]:
    return {name: value for name, value in visit.scene.train.settings.items() if name in OFFERED and value is not None}


def chosen_data(visit: Visit) -> DataSet:
    task = find_task(visit.scene.train.task)
    return DataSet() if task.generated else visit.visitor.data_set(visit.scene.train.data)


def chosen_plan(visit: Visit) -> Plan:
    choice, found = visit.scene.train, chosen_data(visit)
    data, test = ([file.path for file in files] for files in (found.data, found.test))
    return make_plan(choice.task, data, choice.preset, test, **chosen_settings(visit))

"""The settings and the data of a run that was begun earlier, perhaps by an earlier release."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from explorer.messages import ExplorerError
from explorer.options import DataOptions
from explorer.storage.checkpoint import Checkpoint, Training
from explorer.tasks import find_task
from explorer.tasks.base import DataRequest, Dataset


def stored_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A setting that did not exist yet gets the value that does what was done then."""
    settings = {"ctc": False, "augment": False, "momentum": 0.9, "embedding_rate": 1.0, **stored}
    if "initial_scale" not in settings:  # at that time, Adam ignored the weight decay
        settings |= {"initial_scale": 1.0} | ({"weight_decay": 0.0} if settings.get("optimizer") == "adam" else {})
    return settings


def ways_to_read(training: Training, options: DataOptions) -> list[DataOptions]:
    """Before `spacing` existed, white space was collapsed, and fewer headers and test parts were recognised."""
    if "spacing" in training.settings:
        return [options]
    ways = product(("auto", "collapse"), (options.header, "no"), ("auto", "tenth"))
    return list(dict.fromkeys(replace(options, spacing=way[0], header=way[1], hold_out=way[2]) for way in ways))  # type: ignore[arg-type]


def same_data(checkpoint: Checkpoint, request: DataRequest, strict: bool = False) -> tuple[Dataset, DataOptions] | None:
    """The data as the run read it, if this is its data. `strict` passes on why it cannot be read at all."""
    assert checkpoint.training
    errors, ways = [], ways_to_read(checkpoint.training, request.options)
    for options in ways if request.data else ways[:1]:
        try:
            dataset = find_task(checkpoint.task).load(replace(request, options=options))
        except ExplorerError as error:
            errors.append(error)
            continue
        # The Mandarin voices have grown since then. A run from before goes on with them all.
        fewer_voices = checkpoint.task == "speech-mandarin" and "augment" not in checkpoint.training.settings
        if dataset.digest() == checkpoint.training.data or (strict and fewer_voices):
            return dataset, options
    if strict and len(errors) == (len(ways) if request.data else 1):
        raise errors[0]
    return None

"""The examples on which a model may be scored: those that it was not trained on."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

from explorer.data.corpora import Data
from explorer.data.tokenizers import Tokenizer
from explorer.messages import ExplorerError, Message
from explorer.options import DataOptions, Recipe
from explorer.settings import refuse_unknown, settings_of
from explorer.storage.checkpoint import Checkpoint
from explorer.tasks import OWN_TASK, TASKS
from explorer.tasks.base import DataRequest, Dataset, Task
from explorer.training.earlier import same_data
from explorer.training.hearing import heard_as


@dataclass(frozen=True)
class HeldOut:
    dataset: Dataset
    certain: bool  # the model is known not to have been trained on any of it

    @property
    def notes(self) -> list[Message]:
        """What is scored."""
        if not self.certain:
            return [Message("note.cannot_tell")]
        left_out = self.dataset.trained_on
        return [Message(self.dataset.split), *[Message("note.trained_on", {"count": left_out})] * bool(left_out)]


@dataclass(frozen=True)
class Drawn:
    """The inputs that a generated task drew in training, however they are typed."""

    tokenizer: Tokenizer
    inputs: set[tuple[int, ...]]

    def __contains__(self, source: object) -> bool:
        return tuple(self.tokenizer.encode(str(source))) in self.inputs


def task_of(checkpoint: Checkpoint) -> Task:
    """A pretrained model is judged as one of the user's own would be."""
    usual = TASKS["recordings" if checkpoint.engine.processor.audio else "pairs"]
    return OWN_TASK if checkpoint.task == OWN_TASK.name else TASKS.get(checkpoint.task, usual)


def drawn_again(checkpoint: Checkpoint) -> Drawn | None:
    """A generated task needs no record: the seed gives the same examples again."""
    training, tokenizer = checkpoint.training, checkpoint.engine.processor.tokenizer
    if not (training and (found := same_data(checkpoint, DataRequest()))):
        return None
    recipe = Recipe(seed=training.settings["seed"], batch_size=training.settings["batch_size"])
    batches = (found[0].draw(recipe.seed, step * recipe.batch_size, recipe.batch_size) for step in range(training.step))
    sources = {str(example.source) for batch in batches for example in batch}
    return Drawn(tokenizer, {tuple(tokenizer.encode(source)) for source in sources})


def read_for_testing(task: Task, request: DataRequest, given: dict[str, Any]) -> Dataset:
    """With the columns and the separator that training used, if they fit this file too."""
    try:
        return task.load(replace(request, options=replace(request.options, **{"encoding": "auto", **given})))
    except ExplorerError:
        if request.options == DataOptions(**given):
            raise
        return task.load(replace(request, options=DataOptions(**{"swap": request.options.swap, **given})))


def held_out_data(checkpoint: Checkpoint, data: Sequence[Data], **layout: Any) -> HeldOut:
    """The rows of `data` that the model was not trained on; of its test part, if it has one."""
    refuse_unknown(layout, list(settings_of(DataOptions)))
    task, training, processor = task_of(checkpoint), checkpoint.training, checkpoint.engine.processor
    if task is OWN_TASK and not data:
        raise ExplorerError("code.needs_task")
    trained_with = {
        name: x for name, x in (training.settings if training else {}).items() if name in settings_of(DataOptions)
    }
    request = DataRequest(data, DataOptions(**{**trained_with, "real_voices": False, **layout}))
    seen: Container[Any] | None = checkpoint.seen
    # Without a record, the very data of the run still tells. An encoding that was chosen holds for that data alone.
    needs_same_reading = seen is None or request.options.encoding != "auto"
    if data and task.generated:
        task, seen = TASKS["pairs"], drawn_again(checkpoint)
    elif data and training and needs_same_reading and (found := same_data(checkpoint, request)):
        dataset = heard_as(processor.audio, found[0], checkpoint.task)
        dataset.keep_fitting(processor)
        dataset.leave_out(dataset.seen())
        return HeldOut(dataset, certain=True)
    columns = () if layout.keys() & {"source_column", "target_column", "swap"} else checkpoint.columns
    dataset = read_for_testing(task, replace(request, all_for_testing=True, columns=columns), layout)
    dataset = heard_as(processor.audio, dataset, checkpoint.task)
    if seen is not None:
        dataset.leave_out(seen)
    dataset.keep_fitting(processor)
    return HeldOut(dataset, certain=seen is not None or not dataset.from_files)

"""The Python API: `load` or `train` a model, then `decode`, `predict`, `evaluate`, `save` or `publish`."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from torch.nn import Module

from explorer.analysis.answers import score
from explorer.analysis.inspected import Inspected
from explorer.data.corpora import Data, Given, PathLike, as_data
from explorer.data.pairs import Skipped
from explorer.data.processor import Input
from explorer.exercises.verdicts import Verdicts
from explorer.inference.engine import Engine
from explorer.inference.replay import as_heads
from explorer.messages import ExplorerError, Message, say
from explorer.options import DataOptions
from explorer.own_code.function import OwnFunction
from explorer.own_code.parts import as_parts, parts_of
from explorer.settings import refuse_unknown, settings_of
from explorer.storage import hub
from explorer.storage.checkpoint import Checkpoint, History, Score
from explorer.storage.destination import save
from explorer.storage.folder import serialise
from explorer.storage.sources import open_model
from explorer.terminal import download_bar, training_bar
from explorer.training.devices import choose_device
from explorer.training.driver import destination, drive, start
from explorer.training.evaluation import assess
from explorer.training.held_out import held_out_data
from explorer.training.plan import make_plan, pairs_from
from explorer.training.teaching import Teacher
from explorer.training.trainer import Progress

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

DecoderChoice = str | Callable[..., Any]  # a name, or the user's own function


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Inspected):
    """One decoding, pass by pass. It draws itself in a notebook."""

    model: str
    snapshot: int | None

    def save_html(self, path: PathLike, beside: "Trace | None" = None, language: str = "en") -> None:
        """One offline file with the Overview, the player and every head. `beside` fills the second lane."""
        from explorer.views.page import standalone_page

        page = standalone_page([self, beside] if beside else [self], self.model, self.snapshot, language)
        try:
            Path(path).write_text(page, encoding="utf-8")
        except OSError as error:
            raise ExplorerError("error.cannot_save", folder=str(path), cause=error.strerror) from None

    def figure(
        self,
        kind: str = "cross",
        layer: int | None = None,
        head: int | str | None = None,
        numbers: bool = False,
        language: str = "en",
    ) -> "Figure":
        """A labelled Plotly heatmap of one head, or of their "mean". By default, the head that the page opens on."""
        from explorer.views.figure import attention_figure

        model = self.model if self.snapshot is None else f"{self.model}, step {self.snapshot}"
        return attention_figure(self, model, kind, layer, head, numbers, language)

    def _repr_html_(self) -> str:
        from explorer.views.page import notebook_cell

        return notebook_cell(self, self.model, self.snapshot)


@dataclass(frozen=True, repr=False)
class Model:
    checkpoint: Checkpoint
    loaded_as: str = ""
    task_pairs: tuple[Data, ...] = ()  # if it was trained just now on a function's
    altered: bool = False  # `using` has changed its parts

    @property
    def name(self) -> str:
        """For exported pages."""
        return self.loaded_as or self.checkpoint.task

    @property
    def decoders(self) -> list[str]:
        return self.checkpoint.engine.decoders

    @property
    def scores(self) -> tuple[Score, ...]:
        """Measured on held-out examples when the model was made. They do not hold for other parts than it had then."""
        engine = self.checkpoint.engine
        as_trained = not self.altered and tuple(parts_of(engine.network)) == engine.trained_with
        return self.checkpoint.scores if as_trained else ()

    def using(self, **parts: Callable[..., Any] | None) -> "Model":
        """A new model on the same weights, with these functions in place of its parts. None gives the built-in one."""
        engine = self.checkpoint.engine
        changed = engine.using(as_parts({**parts_of(engine.network), **parts}, engine.network.config))
        return replace(
            self, checkpoint=replace(self.checkpoint, engine=changed), altered=bool(parts_of(changed.network))
        )

    def _offering(self, decoders: Sequence[DecoderChoice]) -> tuple[Engine, list[str]]:
        """The engine with those that are functions among its decoders, and the name of each."""
        functions = [OwnFunction.of(given, "decoder") for given in decoders if not isinstance(given, str)]
        engine = self.checkpoint.engine.offering(functions) if functions else self.checkpoint.engine
        own_names = iter(engine.own_decoders)
        return engine, [given if isinstance(given, str) else next(own_names) for given in decoders]

    def decode(
        self,
        source: Input,
        decoder: DecoderChoice = "greedy",
        off: Iterable[tuple[str, int, int]] = (),
        patch: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Trace:
        """`source` is a str, or a `pathlib.Path` for audio. `off` lists heads to switch off: (kind, layer, head).

        `patch` replaces the tensors that it names, each by an array or by what a function makes of it.
        """
        engine, (name,) = self._offering([decoder])
        with engine.on_few_threads():
            encoded = engine.encode(engine.prompted(options).processor.read(source), as_heads(off), patch)
            trace = engine.decode(encoded, name, options)
        return Trace(**vars(trace), model=self.name, snapshot=self.checkpoint.snapshot)

    def score(
        self,
        source: Input,
        target: str | Sequence[int],
        off: Iterable[tuple[str, int, int]] = (),
        patch: Mapping[str, Any] | None = None,
        **prompt: str,
    ) -> NDArray[np.float32]:
        """The log-probability of each of the target's tokens, and then of END, under teacher forcing."""
        refuse_unknown(prompt, list(self.checkpoint.engine.processor.tokenizer.prompts()))
        engine = self.checkpoint.engine.prompted(prompt)
        return score(engine, engine.encode(engine.processor.read(source), as_heads(off), patch), target)

    def predict(self, sources: Iterable[Input], decoder: DecoderChoice = "greedy", **options: Any) -> list[str]:
        """Batched, and records nothing. What a trace would note about an input is given as a warning."""
        if isinstance(sources, str | Path):
            raise ExplorerError("error.wants_list")
        engine, (name,) = self._offering([decoder])
        engine, chosen = engine.configure(name, None, **options)
        read = [engine.processor.read(source) for source in sources]
        outputs = engine.predict(read, chosen)
        notes = [
            (index, note) for index, pair in enumerate(zip(read, outputs, strict=True)) for note in engine.notes(*pair)
        ]
        for key in dict.fromkeys(note.key for _, note in notes):
            (index, note), *others = [found for found in notes if found[1].key == key]
            warnings.warn(say("note.in_batch", index=index, note=note, others=len(others)), stacklevel=2)
        return [engine.processor.tokenizer.join(output.tokens) for output in outputs]

    def evaluate(
        self,
        data: Given | Callable[..., Any] = None,
        decoders: Sequence[DecoderChoice] | None = None,
        limit: int | None = None,
        **options: Any,
    ) -> list[Score]:
        """Scores each decoder on examples that the model was not trained on, `limit` of them at most.

        `options` say how to read the data, or go to each decoder that has them.
        """
        layout = {name: options.pop(name) for name in options.keys() & settings_of(DataOptions).keys()}
        given = pairs_from(data) if callable(data) else as_data(data) or self.task_pairs
        test = held_out_data(self.checkpoint, given, **layout)
        warn([*skipped_note(test.dataset.skipped), *([] if test.certain else test.notes)])
        engine, names = self._offering(decoders or ())
        return assess(replace(self.checkpoint, engine=engine), test, names, limit, options=options)

    @property
    def snapshots(self) -> list[int]:
        """The training steps that `at` can go back to."""
        return list(self.checkpoint.snapshots)

    def at(self, step: int) -> "Model":
        now = self.checkpoint
        engine, training = now.at(step), now.training
        later: dict[str, Any] = {"scores": (), "history": History(), "snapshots": {}, "card": ""}  # of the final model
        if training:
            seconds = round(training.seconds * step / max(training.step, 1), 1)
            training = replace(training, status="stopped", step=step, seconds=seconds)
        return replace(self, checkpoint=replace(now, engine=engine, training=training, snapshot=step, **later))

    @property
    def scores_before(self) -> tuple[Score, ...]:
        """Those of the model that it was fine-tuned from, on the same examples as `scores`."""
        training = self.checkpoint.training
        return training.start.scores if training and training.start else ()

    def save(self, folder: PathLike, overwrite: bool = False, half: bool = False, format: str = "explorer") -> None:
        """`half` stores 16-bit weights, in half the room. `format="transformers"` is for pretrained models."""
        save(self.checkpoint, Path(folder).expanduser(), overwrite, half, format)

    def publish(self, name: str, private: bool = True, token: str | None = None, overwrite: bool = False) -> str:
        """Uploads the model and its card to the Hub. Returns the id that `load` takes."""
        return hub.publish(serialise(replace(self.checkpoint, snapshots={})), name, private, token, overwrite)

    def __repr__(self) -> str:
        network, training = self.checkpoint.engine.network, self.checkpoint.training
        task, using = (training and training.own_task) or self.checkpoint.task, list(parts_of(network))
        return f"Model(task={task!r}, device='{network.embedding.table.device}'{f', using={using}' * bool(using)})"


def load(name: PathLike | Module, device: str | None = None, *, tokenizer: Any = None) -> Model:
    """A bundled name, a folder, a zip of one, a Hub id, or a `transformers` model with its `tokenizer`."""
    where = choose_device(device)
    checkpoint, loaded_as = open_model(name, tokenizer)
    warn(checkpoint.damage)
    checkpoint.engine.move(where, insisted=device not in (None, "auto"))
    return Model(checkpoint, loaded_as)


def train(
    task: str | Callable[[Random], tuple[str, str]],
    data: Given = None,
    *,
    test: Given = None,
    preset: str = "default",
    using: Mapping[str, Callable[..., Any]] | None = None,
    init: Model | PathLike | None = None,
    teacher: Model | PathLike | None = None,
    device: str | None = None,
    out: PathLike | None = None,
    on_progress: Callable[[Progress], bool | None] | None = None,
    **settings: Any,
) -> Model:
    """With `out`, saves as it goes, and takes up an unfinished run there. `on_progress` returns True to stop."""
    plan, where = make_plan(task, data, preset, test, using, init, **settings), choose_device(device)
    plan = replace(plan, teacher=as_teacher(teacher, device))
    with destination(Path(out).expanduser() if out else None) as keeper:
        with download_bar() as on_download:
            run = start(plan, where, keeper.out, on_download)
        warn([*skipped_note(run.dataset.skipped), *run.notes])
        try:
            with training_bar(run, shown=on_progress is None) as show:
                checkpoint = drive(run, keeper, on_progress or show)
        finally:
            warn([keeper.note] if keeper.note else [])
    if run.interrupted:
        raise KeyboardInterrupt
    if run.status == "diverged":
        warn([Message("run.diverged", {"step": run.step})])
    return Model(checkpoint, plan.own_task, plan.data if plan.own_task else ())


def as_teacher(given: Model | PathLike | None, device: str | None) -> Teacher | None:
    if not isinstance(given, Model | str | os.PathLike | None):
        raise ExplorerError("error.teacher_kind")
    model = given if isinstance(given, Model | None) else load(given, str(choose_device(device)))
    return Teacher(model.checkpoint.engine, model.name) if model else None


def check(*functions: Callable[..., Any], language: str = "en") -> Verdicts:
    """Tests functions that are named after exercises. The result is true if all pass, and says what is wrong if not."""
    from explorer.exercises.checking import check_functions

    return check_functions([OwnFunction.of(function, "check") for function in functions], language)


def skipped_note(skipped: Sequence[Skipped]) -> list[Message]:
    return [Message("note.skipped", {"count": len(skipped), **first._asdict()}) for first in skipped[:1]]


def warn(notes: Iterable[Message]) -> None:
    for note in notes:
        warnings.warn(say(note), stacklevel=3)

"""One request of one visitor: their scene, and the model, input and traces that follow from it."""

import copy
import json
import zipfile
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import torch

from explorer.data.audio import Samples
from explorer.data.corpora import only_paths
from explorer.data.files import unpacked_size
from explorer.data.processor import Processor, Source
from explorer.decoding import DECODERS
from explorer.inference.engine import Engine
from explorer.inference.replay import Head
from explorer.messages import ExplorerError, Message, Voice
from explorer.model.config import ModelConfig
from explorer.own_code.decoder import OwnDecoder, counterpart
from explorer.own_code.files import Code
from explorer.own_code.function import CodeError
from explorer.own_code.marks import PART_NAMES
from explorer.own_code.parts import Parts, fitting
from explorer.settings import settings_of
from explorer.storage.checkpoint import Checkpoint
from explorer.tasks.speech import spoken_example
from explorer.training.plan import Plan
from explorer.training.teaching import Teacher
from explorer.training.trainer import room_for
from explorer.ui.scene import LaneChoice, Scene
from explorer.ui.state.caches import Cache
from explorer.ui.state.own_models import OwnModel
from explorer.ui.state.site import Site, version_of
from explorer.ui.state.visitors import Upload, Visitor
from explorer.views.lanes import Lane
from explorer.views.maps import Maps

T = TypeVar("T")


@dataclass
class Visit:
    site: Site
    secret: str
    scene: Scene

    def __post_init__(self) -> None:
        """Any request counts as a visit."""
        self.visitor, self.shelf = self.site.visitors.find(self.secret), self.site.store.shelf(self.secret)
        self.failed: dict[int, Message] = {}  # by lane: why the user's decoder is not shown there

    @property
    def say(self) -> Voice:
        return Voice(self.scene.language)

    def uploader(self) -> Visitor:
        """The visitor, who is about to upload something."""
        self.visitor = self.site.visitors.keep(self.secret)
        return self.visitor

    def own_models(self) -> list[OwnModel]:
        return [OwnModel.of(stored, self.site.jobs.followed.get(stored)) for stored in self.shelf.all()]

    def find_own(self, name: object) -> OwnModel | None:
        stored = self.shelf.find(name)
        return OwnModel.of(stored, self.site.jobs.followed.get(stored)) if stored else None

    def own(self, name: object) -> OwnModel:
        if (found := self.find_own(name)) is None:
            raise ExplorerError("error.model_gone")
        return found

    def models_of(self, task: str) -> dict[str, str]:
        """The bundled model of this task and the visitor's own, with their titles."""
        own = {it.id: it.title(self.say) for it in self.own_models() if it.path and it.record.task == task}
        return ({task: self.say(f"task.{task}")} if task in self.site.bundled else {}) | own

    def teacher(self, name: str) -> Teacher | None:
        if not name:
            return None
        (path, checkpoint), own = self.open(name), self.find_own(name)
        return Teacher(checkpoint.engine, own.name(Voice()) if own else name, path)

    @property
    def owner(self) -> str:
        """Whose turn a run takes. In a private app, all browsers are one user's."""
        return self.shelf.folder.name

    def check_room(self, new_models: int, runs: Sequence[Plan] = (), size: int = 0) -> None:
        """For so many more models, these runs and `size` more bytes."""
        own, limits = self.own_models(), self.site.limits
        limits.check("models", len(own) + new_models)
        if runs:
            limits.check("waiting", sum(model.going for model in own) + len(runs))
            self.site.jobs.check_room(len(runs))
        for plan in runs:
            limits.check_plan(plan)
            size += sum(path.stat().st_size for path in only_paths([*plan.data, *plan.test])) + room_for(plan)
        self.site.store.check_room(size)

    def receive(self, given: Any) -> Upload:
        """Moves an upload to where only this visitor can reach it."""
        path, limit = self.site.received(given), self.site.limits.upload_megabytes
        if zipfile.is_zipfile(path):
            try:
                with zipfile.ZipFile(path) as archive:
                    unpacked_size(archive, path.name, limit=8 * limit << 20)
            except zipfile.BadZipFile:
                raise ExplorerError("error.zip_broken", name=path.name) from None
        return Upload.of(path)

    @property
    def model_name(self) -> str:
        return self.scene.model or self.site.bundled[0]

    def open(self, name: str) -> tuple[Path, Checkpoint]:
        if path := self.site.locate(name):
            return path, self.site.checkpoint(path, name)
        own = self.own(name)
        if (path := own.path) is None:
            raise ExplorerError("error.model_busy" if own.going else "error.model_gone")
        return path, self.site.checkpoint(path, own.name(self.say))

    @cached_property
    def opened(self) -> tuple[Path, Checkpoint]:
        return self.open(self.model_name)

    @property
    def model_key(self) -> object:
        return version_of(self.opened[0])

    @property
    def model_title(self) -> str:
        if own := self.find_own(self.model_name):
            return own.title(self.say)
        return self.say(f"task.{self.model_name}") if self.model_name in self.site.bundled else self.model_name

    @property
    def model_caption(self) -> str:
        """With what has been done to it, for a figure that leaves the page."""
        step, off = self.scene.snapshot, len(self.off)
        altered = [self.say("note.snapshot", step=step)] * (step is not None)
        return " · ".join([self.model_title, *altered, *[self.say("note.heads_off", count=off)] * bool(off)])

    @cached_property
    def checkpoint(self) -> Checkpoint:
        checkpoint = self.opened[1]
        alone = not (self.site.limits.shared or self.site.jobs.running)
        torch.set_num_threads(self.site.cores if alone and not checkpoint.engine.small else 1)
        return checkpoint

    @cached_property
    def code(self) -> Code:
        return self.site.code.current()

    @property
    def chosen_parts(self) -> Parts:
        parts = self.code.marked("part")
        return {name: parts[name] for name in PART_NAMES if name in parts and self.scene.own_parts.get(name, True)}

    def parts_for(self, config: ModelConfig) -> Parts:
        return fitting(self.chosen_parts, config)

    @property
    def parts(self) -> Parts:
        return self.parts_for(self.checkpoint.engine.network.config)

    @property
    def code_key(self) -> tuple[str, ...]:
        """Stands in the caches for the user's code, and which of its parts are in use."""
        return self.code.version, *self.parts

    def engine(self, snapshot: int | None) -> Engine:
        """With the user's own decoders and parts."""
        usual, decoders = self.built_in_engine(snapshot), self.code.marked("decoder").values()
        if not (decoders or self.parts):
            return usual
        key = self.model_key, snapshot, self.code_key
        return self.remembering_faults(self.site.engines, key, lambda: usual.using(self.parts).offering(decoders))

    def remembering_faults(self, cache: Cache, key: Hashable, make: Callable[[], T]) -> T:
        if fault := self.site.faults.find(key):
            raise copy.copy(fault)
        try:
            return cache.get(key, make)
        except CodeError as error:
            self.site.faults.get(key, partial(copy.copy, error))  # less its traceback, which holds the user's tensors
            raise

    def built_in_engine(self, snapshot: int | None) -> Engine:
        if snapshot is None:
            return self.checkpoint.engine
        return self.site.models.get(
            (self.model_key, snapshot), lambda: Checkpoint(self.checkpoint.at(snapshot), "")
        ).engine

    @cached_property
    def examples(self) -> dict[str, str]:
        """The inputs on offer, with their labels. For a model that listens, they name recordings."""
        if self.checkpoint.engine.processor.audio is None:
            return {text: text for text in self.checkpoint.examples}
        own = self.find_own(self.model_name)
        held_out = own.report.get("clips", []) if own and own.stored.clip(0).exists() else []
        spoken = {name: " ".join(name.partition(":")[2]) for name in self.checkpoint.examples}
        return spoken or {f"held-out:{number}": said for number, said in enumerate(held_out)}

    @property
    def text(self) -> str:
        """The input; for a model that listens, the name of an example."""
        return next(iter(self.examples), "") if self.scene.source is None else self.scene.source

    @property
    def clip(self) -> Path | None:
        """The visitor's recording. It stays in the scene while a model that reads is chosen, but plays no part."""
        return (
            self.visitor.clip(self.scene.clip) if self.scene.clip and self.checkpoint.engine.processor.audio else None
        )

    @cached_property
    def processor(self) -> Processor:
        return self.checkpoint.engine.prompted(self.scene.prompt).processor

    def read_source(self) -> Source:
        processor = self.processor
        if processor.audio is None:
            source = processor.read(self.text)
            if len(source) > self.site.limits.max_length:
                raise ExplorerError("error.text_long", count=len(source) - 1, limit=self.site.limits.max_length - 1)
            return source
        sound: Path | Samples | None = self.clip or spoken_example(self.text, processor.audio.rate)
        if sound is None and self.text in self.examples:
            sound = self.own(self.model_name).stored.clip(list(self.examples).index(self.text))
        if sound is None:
            raise ExplorerError("error.needs_clip")
        return processor.read(sound)

    def maps(
        self, decoder: str, options: dict[str, Any], off: tuple[Head, ...], snapshot: int | None, built_in: bool = False
    ) -> Maps:
        """Whose model and whose clip it is, is checked before any cache is asked."""
        engine = self.built_in_engine(snapshot) if built_in else self.engine(snapshot)
        key = (
            self.model_key,
            snapshot,
            self.clip or self.text,
            self.processor.tokenizer.source_prompt,
            off,
            self.code_key if self.parts and not built_in else (),
        )
        encoded = self.remembering_faults(self.site.encodings, key, lambda: engine.encode(self.read_source(), off))

        def decode() -> Maps:
            given = self.scene.prompt | {name: value for name, value in options.items() if name != "unchanged"}
            return Maps(engine.decode(encoded, decoder, given, options.get("unchanged", ())))

        asked = engine.decoder_classes.get(decoder), json.dumps([options, self.scene.prompt], sort_keys=True)
        return self.remembering_faults(self.site.lanes, (key, *asked), decode)

    def as_token(self, typed: Any) -> Any:
        """What the user typed may be one of the page's own labels."""
        token = self.checkpoint.engine.processor.tokenizer.find_label(typed.strip()) if isinstance(typed, str) else None
        return typed if token is None else token

    def choice(self, index: int) -> tuple[str, dict[str, Any]]:
        """A lane's decoder and options. One that this model lacks, or that fails, gives way to the lane's usual one."""
        chosen, known = self.scene.lanes[index], self.engine(None).decoder_classes
        chosen = LaneChoice() if index in self.failed else chosen
        usual = "greedy" if index == 0 else "nat-length" if "nat-length" in known else "sample"
        decoder = chosen.decoder if chosen.decoder in known else usual
        given = {name: value for name, value in (chosen.options | chosen.per_input).items() if value not in (None, "")}
        if "edits" in given and "held" in given:
            given.setdefault("length", given["held"])
        settings = settings_of(known[decoder])
        options: dict[str, Any] = {name: given[name] for name in settings if name in given}
        for name, value in options.items():
            if settings[name].in_page:
                replace(settings[name], high=settings[name].in_page).check(value)
        if isinstance(options.get("prefix"), list):
            options["prefix"] = list(map(self.as_token, options["prefix"]))
        if "prefix" in options and isinstance(given.get("unchanged"), list):
            options["unchanged"] = given["unchanged"]
        if isinstance(options.get("edits"), list):
            options["edits"] = [[*edit[:2], *map(self.as_token, edit[2:])] for edit in options["edits"]]
        if "reference" in settings and "reference" not in options:
            greedy = self.maps("greedy", {}, (), self.scene.snapshot, built_in=True).trace.output.tokens
            options["reference"] = greedy[: self.checkpoint.engine.processor.max_length - 1]
        return decoder, options

    @property
    def off(self) -> tuple[Head, ...]:
        return tuple(sorted({Head(*head) for head in self.scene.off}))

    def lane(self, index: int) -> Lane:
        decoder, options = self.choice(index)
        untouched = {name: value for name, value in options.items() if name not in ("prefix", "unchanged", "edits")}
        try:
            maps = self.maps(decoder, options, self.off, self.scene.snapshot)
        except CodeError as error:
            if error.function not in self.code.marked("decoder").values():
                raise
            self.failed[index] = error.message
            return self.lane(index)
        edited = self.off or untouched != options or self.parts or decoder not in DECODERS
        if isinstance(own := maps.trace.decoder, OwnDecoder):
            decoder, untouched = counterpart(own, maps.trace.steps[0].mode)
        return Lane(maps, self.maps(decoder, untouched, (), self.scene.snapshot, built_in=True) if edited else None)

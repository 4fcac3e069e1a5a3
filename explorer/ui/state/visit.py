"""One request of one visitor: their scene, and the model, input and traces that follow from it."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from explorer.data.audio import Samples
from explorer.data.codec import Source
from explorer.data.corpora import only_paths
from explorer.data.files import unpacked_size
from explorer.decoding import DECODERS
from explorer.decoding.engine import Engine
from explorer.decoding.replay import Head, Replay
from explorer.messages import ExplorerError, Voice
from explorer.settings import Setting, settings_of
from explorer.storage.checkpoint import Checkpoint
from explorer.tasks.speech import spoken_example
from explorer.training.plan import Plan
from explorer.training.trainer import room_for
from explorer.ui.scene import Scene
from explorer.ui.state.own_models import OwnModel
from explorer.ui.state.site import Site, version_of
from explorer.ui.state.visitors import Upload, Visitor
from explorer.views.lanes import PAGE_LIMITS, Lane
from explorer.views.maps import Maps
from explorer.views.nodes import Node


@dataclass
class Reply:
    nodes: list[Node] | None = None
    set: dict[str, Any] = field(default_factory=dict)  # changes to the scene
    data: Any = None
    again: int = 0  # milliseconds after which to ask again
    download: str = ""
    play: str = ""  # a sound, as a data address
    notice: str = ""
    error: str = ""


@dataclass
class Visit:
    site: Site
    secret: str
    scene: Scene

    def __post_init__(self) -> None:
        """Any request counts as a visit."""
        self.visitor, self.shelf = self.site.visitors.find(self.secret), self.site.store.shelf(self.secret)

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

    @cached_property
    def checkpoint(self) -> Checkpoint:
        checkpoint = self.opened[1]
        torch.set_num_threads(1 if checkpoint.engine.small or self.site.jobs.current else self.site.cores)
        return checkpoint

    def engine(self, snapshot: int | None) -> Engine:
        if snapshot is None:
            return self.checkpoint.engine
        return self.site.models.get(
            (self.model_key, snapshot), lambda: Checkpoint(self.checkpoint.at(snapshot), "")
        ).engine

    @property
    def text(self) -> str:
        """The input; for a model that listens, the name of an example."""
        return next(iter(self.checkpoint.examples), "") if self.scene.source is None else self.scene.source

    def read_source(self) -> Source:
        codec = self.checkpoint.engine.codec
        if codec.audio is None:
            source = codec.read(self.text)
            if len(source) > self.site.limits.max_length:
                raise ExplorerError("error.text_long", count=len(source) - 1, limit=self.site.limits.max_length - 1)
            return source
        sound: Path | Samples | None = (
            self.visitor.clip(self.scene.clip) if self.scene.clip else spoken_example(self.text, codec.audio.rate)
        )
        if sound is None:
            raise ExplorerError("error.needs_clip")
        return codec.read(sound)

    def encoded(self, off: tuple[Head, ...], snapshot: int | None) -> tuple[object, Replay]:
        """Whose model and whose clip it is, is checked before any cache is asked."""
        engine = self.engine(snapshot)
        clip = self.scene.clip and self.visitor.clip(self.scene.clip)
        key = (self.model_key, snapshot, clip or self.text, off)
        return key, self.site.encodings.get(key, lambda: engine.encode(self.read_source(), off))

    def maps(self, decoder: str, options: dict[str, Any], off: tuple[Head, ...], snapshot: int | None) -> Maps:
        key, encoded = self.encoded(off, snapshot)

        def decode() -> Maps:
            engine, chosen = self.engine(snapshot).configure(decoder, encoded, **self.scene.prompt, **options)
            return Maps(engine.trace(encoded, chosen))

        return self.site.lanes.get((key, decoder, json.dumps([options, self.scene.prompt], sort_keys=True)), decode)

    def choice(self, index: int) -> tuple[str, dict[str, Any]]:
        """A lane's decoder and options. One that this model lacks gives way to the lane's usual one."""
        chosen, known = self.scene.lanes[index], self.checkpoint.engine.decoders
        usual = "greedy" if index == 0 else "nat-length" if "nat-length" in known else "sample"
        decoder = chosen.decoder if chosen.decoder in known else usual
        options = {name: value for name, value in (chosen.options | chosen.hand).items() if value not in (None, "")}
        options = {name: options[name] for name in settings_of(DECODERS[decoder]) if name in options}
        for name in PAGE_LIMITS.keys() & options.keys():
            Setting(name, int, None, False, (), 1, PAGE_LIMITS[name]).check(options[name])
        if decoder == "teacher-forced" and "reference" not in options:
            greedy = self.maps("greedy", {}, (), self.scene.snapshot).trace.output.tokens
            options["reference"] = greedy[: self.checkpoint.engine.codec.max_length - 1]
        return decoder, options

    @property
    def off(self) -> tuple[Head, ...]:
        return tuple(sorted({Head(*head) for head in self.scene.off}))

    def lane(self, index: int) -> Lane:
        decoder, options = self.choice(index)
        untouched = {name: value for name, value in options.items() if name not in ("prefix", "edits")}
        maps = self.maps(decoder, options, self.off, self.scene.snapshot)
        edited = self.off or untouched != options
        return Lane(maps, self.maps(decoder, untouched, (), self.scene.snapshot).trace if edited else None)

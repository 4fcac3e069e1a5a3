"""One request of one visitor: their scene, and the model, input and traces that follow from it."""

import json
import shutil
import zipfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from explorer.data.audio import Samples
from explorer.data.codec import Source
from explorer.data.files import unpacked_size
from explorer.decoding import DECODERS
from explorer.decoding.engine import Engine
from explorer.decoding.replay import Head, Replay
from explorer.messages import ExplorerError, Message, Voice
from explorer.settings import Setting, settings_of
from explorer.storage.checkpoint import Checkpoint
from explorer.tasks.speech import spoken_example
from explorer.ui.scene import Scene
from explorer.ui.site import Site
from explorer.ui.visitors import Owned, Scratch, Visitor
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
    notice: str = ""
    error: str = ""


@dataclass
class Visit:
    site: Site
    secret: str
    scene: Scene

    @property
    def say(self) -> Voice:
        return Voice(self.scene.language)

    @cached_property
    def visitor(self) -> Visitor:
        return self.site.visitors.find(self.secret)

    def owner(self) -> Visitor:
        """The visitor, who is about to own something."""
        self.visitor = self.site.visitors.keep(self.secret)
        return self.visitor

    def title(self, owned: Owned) -> str:
        return f"{owned.number}. {self.say(owned.title) if isinstance(owned.title, Message) else owned.title}"

    def receive(self, given: Any) -> Owned:
        """Copies an upload to where only this visitor can reach it."""
        path, scratch, limit = self.site.received(given), Scratch(), self.site.limits.upload_megabytes
        if zipfile.is_zipfile(path):
            try:
                with zipfile.ZipFile(path) as archive:
                    unpacked_size(archive, path.name, limit=8 * limit << 20)
            except zipfile.BadZipFile:
                raise ExplorerError("error.zip_broken", name=path.name) from None
        return Owned(path.name, scratch, Path(shutil.copy(path, scratch.path)))

    @property
    def model_name(self) -> str:
        return self.scene.model or self.site.bundled[0]

    @cached_property
    def checkpoint(self) -> Checkpoint:
        checkpoint = self.site.checkpoint(self.model_name, self.visitor)
        torch.set_num_threads(1 if checkpoint.engine.small or self.site.jobs.current else self.site.cores)
        return checkpoint

    def engine(self, snapshot: int | None) -> Engine:
        if snapshot is None:
            return self.checkpoint.engine
        return self.site.models.get(
            (self.model_name, snapshot), lambda: Checkpoint(self.checkpoint.at(snapshot), "")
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
            self.visitor.upload(self.scene.clip) if self.scene.clip else spoken_example(self.text, codec.audio.rate)
        )
        if sound is None:
            raise ExplorerError("error.needs_clip")
        return codec.read(sound)

    def encoded(self, off: tuple[Head, ...], snapshot: int | None) -> tuple[object, Replay]:
        """Whose model and whose clip it is, is checked before any cache is asked."""
        engine = self.engine(snapshot)
        clip = self.scene.clip and self.visitor.upload(self.scene.clip)
        key = (self.model_name, snapshot, clip or self.text, off)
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

"""Sequence-level distillation (Kim and Rush, 2016): train on what another model writes, not on the data's own targets.

Where the data has several right answers to one input, a teacher always gives the same. That is what NAT needs, since
its slots cannot agree on an answer among themselves.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import torch
from cachetools import LRUCache

from explorer.data.processor import Processor
from explorer.inference.engine import Engine
from explorer.messages import ExplorerError
from explorer.storage.folder import read_checkpoint
from explorer.tasks.base import Example

MOST_REMEMBERED = 1_000_000  # texts, so that later epochs need not ask again


@dataclass(frozen=True)
class Teacher:
    engine: Engine = field(compare=False)
    name: str
    path: Path | None = None  # of its checkpoint, for another process to open
    outputs: LRUCache[object, str] = field(default_factory=lambda: LRUCache(MOST_REMEMBERED), compare=False, repr=False)

    @classmethod
    def at(cls, path: Path, name: str, device: torch.device | str = "cpu") -> "Teacher":
        engine = read_checkpoint(path, name).engine
        engine.network.to(device)
        return cls(engine, name, path)

    @cached_property
    def digest(self) -> str:
        """Recognises this teacher again, when a run goes on."""
        return hashlib.sha256(self.engine.network.embedding.table.detach().cpu().numpy().tobytes()).hexdigest()[:16]

    def check_fits(self, student: Processor) -> None:
        """Training makes sound into the student's own features, which the teacher must be able to hear."""
        if self.engine.processor.audio != student.audio:
            raise ExplorerError("error.teacher_input", name=self.name)

    def write(self, examples: Sequence[Example]) -> list[str]:
        """Its greedy outputs. One that it could not end is empty."""
        engine, keys = self.engine, [(e.source, e.language) if isinstance(e.source, str) else e for e in examples]
        known = {key: self.outputs[key] for key in keys if key in self.outputs}
        new = {key: example for key, example in zip(keys, examples, strict=True) if key not in known}
        try:
            sources = [example.read_by(engine.processor) for example in new.values()]
        except ExplorerError as error:
            raise ExplorerError("error.teacher_cannot_read", name=self.name, cause=error.message) from None
        for key, output in zip(new, engine.predict(sources, engine.decoder("greedy")), strict=True):
            known[key] = "" if output.cut_off else engine.processor.tokenizer.join(output.tokens)
        self.outputs.update({key: known[key] for key in new if isinstance(key, tuple)})
        return [known[key] for key in keys]

    def targets(self, examples: Sequence[Example], student: Processor) -> list[list[int]]:
        """Where the student could not write the teacher's output, the data's own target stays."""
        encode, targets = student.tokenizer.encode, []
        for example, text in zip(examples, self.write(examples), strict=True):
            tokens = encode(text)
            fits = 0 < len(tokens) < student.max_length - student.tokenizer.prompt_length
            fits = fits and not student.tokenizer.split(text).unknown
            targets.append(tokens if fits else encode(example.target))
        return targets

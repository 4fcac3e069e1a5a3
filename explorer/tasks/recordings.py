"""Audio with transcripts, in the Hub's AudioFolder layout: the files, and a `metadata.csv` that names them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from explorer.data.audio import AudioConfig, Samples, power_spectrum, read_audio
from explorer.data.augment import augment
from explorer.data.codec import Codec
from explorer.data.files import unpack
from explorer.data.pairs import Skipped, read_pairs
from explorer.data.tokenizers import Tokenizer
from explorer.messages import ExplorerError, Message
from explorer.options import DataOptions, Layout
from explorer.tasks.base import Dataset, Example, Request, fingerprint
from explorer.tasks.corpus import hold_out, learn_tokenizer, stream

AUDIO = AudioConfig(rate=16_000, bands=64)
MAX_HOURS = 10
METADATA = {"metadata.csv", "metadata.tsv", "metadata.jsonl", "metadata.xlsx"}


class Recording(NamedTuple):
    name: str  # its path within the folder
    samples: Samples
    text: str
    line: int = 0

    @property
    def is_test(self) -> bool:
        return "test" in self.name.lower().split("/")[:-1]


@contextmanager
def folder_at(path: Path) -> Iterator[Path]:
    """A folder as it is, a zip unpacked for the time being, or the folder of a metadata file."""
    if path.is_dir() or path.name.lower() in METADATA:
        yield path if path.is_dir() else path.parent
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield unpack(path, Path(scratch))


def read_recordings(root: Path, config: AudioConfig, layout: Layout) -> tuple[list[Recording], list[Skipped]]:
    """Only files found inside `root` are read, whatever the metadata names."""
    files = {path.relative_to(root).as_posix(): path for path in sorted(root.rglob("*")) if path.is_file()}
    folded = {name.casefold(): name for name in files}
    recordings, skipped, seconds = [], [], 0.0
    for table in (name for name, path in files.items() if path.name.lower() in METADATA):
        rows = read_pairs(files[table], layout)
        skipped += rows.skipped
        for file_name, text, line in rows.pairs:
            name = (Path(table).parent / file_name.replace("\\", "/")).as_posix()
            name = name if name in files else folded.get(name.casefold(), name)
            try:
                if name not in files:
                    raise ExplorerError("error.no_file", name=file_name)
                samples = read_audio(files[name], file_name, config.rate, config.max_seconds)
                if len(samples) < 0.1 * config.rate or not samples.any():
                    raise ExplorerError("error.audio_silent")
            except ExplorerError as error:
                skipped.append(Skipped(line, error.message, file_name))
                continue
            recordings.append(Recording(name, samples, text, line))
            if (seconds := seconds + len(samples) / config.rate) > MAX_HOURS * 3600:
                raise ExplorerError("error.recordings_long", limit=MAX_HOURS)
    return recordings, skipped


@dataclass
class Recordings(Dataset):
    training: list[Recording]
    testing: list[Recording]
    options: DataOptions
    skipped: list[Skipped] = field(default_factory=list)
    audio: AudioConfig = AUDIO
    split: str = "card.split_recordings"

    def pool(self, batch_size: int) -> int:
        return min(max(len(self.training) // (8 * batch_size), 1), 8)

    def learn_tokenizer(self) -> Tokenizer:
        return learn_tokenizer([recording.text for recording in self.training], self.options)

    def keep_fitting(self, codec: Codec) -> None:
        reason = Message("skip.too_long", {"limit": codec.max_length - 1})
        for part in filter(None, (self.training, self.testing)):
            too_long = {r.name: r.line for r in part if len(codec.tokenizer.encode(r.text)) >= codec.max_length}
            self.skipped += [Skipped(line, reason, name) for name, line in too_long.items()]
            part[:] = [recording for recording in part if recording.name not in too_long]
            if not part:
                raise ExplorerError("error.all_too_long", limit=codec.max_length - 1)

    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        rng = np.random.default_rng([seed, start])
        return [
            Example(augment(power_spectrum(recording.samples, self.audio), self.audio, rng), recording.text)
            for recording in stream(self.training, seed, start, count)
        ]

    def held_out(self) -> list[Example]:
        return [Example(r.samples, r.text) for r in sorted(self.testing, key=lambda r: fingerprint(r.name))]


def load_recordings(request: Request) -> Recordings:
    """What lies in a folder named `test` is held out; without one, a tenth of the files."""
    if not request.paths:
        raise ExplorerError("error.needs_recordings")
    recordings: list[Recording] = []
    skipped: list[Skipped] = []
    for path in request.paths:
        with folder_at(path) as root:
            found, left_out = read_recordings(root, AUDIO, request.options)
        if not found and left_out:
            raise ExplorerError(
                "error.no_usable_recordings", name=path.name, line=left_out[0].line, reason=left_out[0].reason
            )
        if not found:
            raise ExplorerError("error.no_metadata", name=path.name)
        recordings, skipped = recordings + found, skipped + left_out
    held = {recording.name for recording in recordings if recording.is_test}
    if not 0 < len(held) < len(recordings):
        names = [recording.name for recording in recordings]
        held = set(names) if request.all_for_testing else hold_out(names)
    training, testing = ([r for r in recordings if (r.name in held) == side] for side in (False, True))
    return Recordings(
        training, testing, request.options, skipped, split="card.split_recordings" if training else "card.split_all"
    )

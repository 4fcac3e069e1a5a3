"""The user's recordings with their transcripts."""

from collections.abc import Container, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.data.audio import AudioConfig, Samples, power_spectrum, read_audio, stated_seconds
from explorer.data.augment import augment
from explorer.data.budget import BUDGET
from explorer.data.corpora import Data, only_paths, short_names
from explorer.data.files import unpacked
from explorer.data.names import Part, part_named
from explorer.data.pairs import Pair, Reading, Skipped
from explorer.data.processor import Processor
from explorer.data.tables import SUFFIXES, suffix_of
from explorer.data.tokenizers import Tokenizer
from explorer.data.transcripts import Transcripts, read_transcripts
from explorer.messages import ExplorerError, Message
from explorer.options import DataOptions, Layout
from explorer.tasks.base import DataRequest, Dataset, Example, fingerprint
from explorer.tasks.corpus import learn_tokenizer, stream
from explorer.tasks.seen import Seen, sound_key
from explorer.tasks.split import divide

AUDIO = AudioConfig(rate=16_000, bands=64)
ENOUGH_TO_ESTIMATE = 200  # recordings


class Recording(NamedTuple):
    name: str  # its path within the folder
    stored: NDArray[Any]
    row: Pair
    part: Part
    key: bytes

    @property
    def samples(self) -> Samples:
        return self.stored.astype(np.float32, copy=False)

    @property
    def text(self) -> str:
        return self.row.target


def check_hours(seconds: float) -> None:
    if seconds > 3600 * BUDGET.get().hours:
        raise ExplorerError("error.recordings_long", limit=BUDGET.get().hours)


def listen(found: Transcripts, config: AudioConfig, dtype: type) -> list[Recording]:
    """Reads the sound, unless a sample of the headers shows that it is far too much. An unusable file is skipped."""
    recordings, seconds, count = [], 0.0, len(found.utterances)
    if count * config.max_seconds > 3600 * BUDGET.get().hours:
        sample = found.utterances[:: max(count // ENOUGH_TO_ESTIMATE, 1)]
        check_hours(0.8 * count * fmean(min(stated_seconds(it.path), config.max_seconds) for it in sample))
    for utterance in found.utterances:
        row = utterance.row
        try:
            samples = read_audio(utterance.path, row.source, config.rate, config.max_seconds)
            if len(samples) < 0.1 * config.rate or not samples.any():
                raise ExplorerError("error.audio_silent")
        except ExplorerError as error:
            found.skipped.append(Skipped(row.line, error.message, row.source, row.file))
            continue
        recordings.append(
            Recording(utterance.name, samples.astype(dtype, copy=False), row, utterance.part, sound_key(samples))
        )
        check_hours(seconds := seconds + len(samples) / config.rate)
    found.skipped.sort(key=lambda row: (row.file, row.line))
    return recordings


def read_recordings(path: Path, layout: Layout) -> tuple[list[Recording], Transcripts]:
    """From a folder, a zip, or a table of transcripts with the sound files beside or below it."""
    table = path.name if path.is_file() and suffix_of(path.name) in (*SUFFIXES, ".txt") else ""
    with nullcontext(path.parent) if table else unpacked(path) as root:
        found = read_transcripts(root, layout, table)
        recordings = listen(found, AUDIO, np.float16)  # finer than the spectrogram can tell, in half the memory
    if not recordings and found.skipped:
        first = found.skipped[0]
        raise ExplorerError("error.no_usable_recordings", name=path.name, line=first.line, reason=first.reason)
    if not recordings:
        raise ExplorerError("error.no_metadata", name=path.name)
    return recordings, found


@dataclass
class Recordings(Dataset):
    training: list[Recording]
    testing: list[Recording]
    options: DataOptions
    skipped: list[Skipped] = field(default_factory=list)
    split: str = "card.split_recordings"
    readings: Sequence[Reading] = ()
    first: Sequence[Recording] = ()  # as they stand in the transcripts
    audio: AudioConfig = AUDIO

    @property
    def rows(self) -> int:
        return len(self.training)

    def learn_tokenizer(self) -> Tokenizer:
        return learn_tokenizer([recording.text for recording in self.training], self.options)

    def keep_fitting(self, processor: Processor) -> None:
        reason = Message("skip.too_long", {"limit": processor.max_length - 1})
        for part in filter(None, (self.training, self.testing)):
            too_long = {r.row for r in part if len(processor.tokenizer.encode(r.text)) >= processor.max_length}
            self.skipped += [Skipped(row.line, reason, row.source, row.file) for row in sorted(too_long)]
            part[:] = [recording for recording in part if recording.row not in too_long]
            if not part:
                raise ExplorerError("error.all_too_long", limit=processor.max_length - 1)

    def longest(self) -> list[Example]:
        sound, text = (max(self.training, key=size) for size in (lambda r: len(r.stored), lambda r: len(r.text)))
        return [Example(sound.samples, text.text)]

    def seen(self) -> Seen:
        return Seen.of(recording.key for recording in self.training)

    def leave_out(self, seen: Container[Any]) -> None:
        self.testing = self.only_unseen(self.testing, lambda recording: recording.key in seen)

    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        rng = np.random.default_rng([seed, start])
        return [
            Example(augment(power_spectrum(recording.samples, self.audio), self.audio, rng), recording.text)
            for recording in stream(self.training, seed, start, count)
        ]

    def held_out(self) -> list[Example]:
        return [Example(r.samples, r.text) for r in sorted(self.testing, key=lambda r: fingerprint(r.name))]


def parts_of(paths: list[Path]) -> list[Part]:
    """What the names of several paths say, as in `--data set/train --data set/test`."""
    return [part_named(name) if len(paths) > 1 else "" for name in short_names(paths)]


def load_recordings(request: DataRequest) -> Recordings:
    if not request.data:
        raise ExplorerError("error.needs_recordings")
    dataset, heard = Recordings([], [], request.options), list[int]()

    def read(data: Sequence[Data]) -> list[tuple[Part, Recording]]:
        rows, paths = [], only_paths(data)
        for path, part in zip(paths, parts_of(paths), strict=True):
            recordings, found = read_recordings(path, request.options)
            rows += [(recording.part or part, recording) for recording in recordings]
            heard.extend(len(recording.stored) for recording in recordings)
            check_hours(sum(heard) / AUDIO.rate)
            dataset.skipped += found.skipped
            dataset.readings = [*dataset.readings, *found.readings]
        return rows

    rows, given_test = read(request.data), [recording for _, recording in read(request.test)]
    dataset.first = [recording for _, recording in rows[:5]]
    dataset.training, dataset.testing, dataset.split = divide(
        rows, given_test, lambda r: r.name, request, dataset.split
    )
    return dataset

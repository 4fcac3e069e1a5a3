"""Recordings as a trained model hears them: at its own rate, and with its own spectrogram."""

from dataclasses import dataclass, replace

from explorer.data.audio import AudioConfig, resample
from explorer.messages import ExplorerError
from explorer.tasks.base import Dataset, Example
from explorer.tasks.corpus import stream
from explorer.tasks.recordings import Recording, Recordings


@dataclass
class AsRecorded(Recordings):
    """For a pretrained model, which makes its own features of the sound."""

    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        return [Example(it.samples, it.text) for it in stream(self.training, seed, start, count)]


def heard_as(audio: AudioConfig | None, dataset: Dataset, name: str) -> Dataset:
    if dataset.audio == audio:
        return dataset
    if not (audio and isinstance(dataset, Recordings)):
        raise ExplorerError("error.init_sound", name=name)
    recorded = dataset.audio.rate

    def converted(recordings: list[Recording]) -> list[Recording]:
        if recorded == audio.rate:
            return recordings
        return [it._replace(stored=resample(it.samples, recorded, audio.rate)) for it in recordings]

    heard = replace(dataset, training=converted(dataset.training), testing=converted(dataset.testing), audio=audio)
    return AsRecorded(**vars(heard)) if audio.padded else heard

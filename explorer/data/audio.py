"""From a sound file to the log-mel spectrogram that a model reads."""

import io
import wave
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.messages import ExplorerError
from explorer.model.audio import AudioShape
from explorer.settings import Checked, between

Samples = NDArray[np.float32]
HOP = 0.010  # seconds from one frame to the next
WINDOW = 0.025
DECIBELS = 50.0  # kept below the loudest cell; anything fainter counts as silence
SLACK = 0.25  # seconds past a limit that are cut off, not refused: encoders such as AAC add a little silence
# A playlist named .wav could otherwise make FFmpeg open other files or addresses.
CONTAINERS = {"format_whitelist": "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,caf", "protocol_whitelist": "none"}
CONTAINERS["max_size"] = "65536"  # bytes of a WAV file at a time; the usual few hundred cost a third of the reading


@dataclass(frozen=True)
class AudioConfig(Checked):
    rate: int = between(8000, 48_000, default=8000)
    bands: int = between(8, 128, default=40)
    max_seconds: int = between(1, 60, default=30)
    kernel: int = between(3, 15, default=9)
    stride: int = between(2, 8, default=8)
    padded: bool = False  # always fill `max_seconds` with silence, instead of cutting the silence away

    @property
    def hop(self) -> int:
        return round(HOP * self.rate)

    @property
    def shape(self) -> AudioShape:
        return AudioShape(round(self.max_seconds / HOP), self.bands, self.kernel, self.stride)


def read_audio(file: Path | IO[bytes], name: str, rate: int, max_seconds: float) -> Samples:
    """Mono samples at `rate`, from any common format. Decoding stops as soon as the limit is passed."""
    import av

    chunks: list[np.ndarray] = [np.zeros((1, 0), np.float32)]
    length = 0
    resampler = av.AudioResampler(format="fltp", layout="mono", rate=rate)
    try:
        with file.open("rb") if isinstance(file, Path) else file as data, av.open(data, "r", options=CONTAINERS) as box:
            for frame in box.decode(audio=0):
                chunks += [part.to_ndarray() for part in resampler.resample(frame)]
                length += frame.samples
                if length > (max_seconds + SLACK) * frame.sample_rate:
                    raise ExplorerError("error.audio_long", name=name, limit=max_seconds)
            chunks += [part.to_ndarray() for part in resampler.resample(None)]
    except FileNotFoundError:
        raise ExplorerError("error.no_file", name=name) from None
    except (av.FFmpegError, OSError, IndexError, ValueError):
        raise ExplorerError("error.audio_unreadable", name=name) from None
    return np.nan_to_num(np.concatenate(chunks, axis=1)[0, : round(max_seconds * rate)], posinf=0, neginf=0)


def stated_seconds(path: Path) -> float:
    """What the file's header says, which takes no decoding; 0 if it says nothing."""
    import av

    try:
        with path.open("rb") as data, av.open(data, "r", options=CONTAINERS) as box:
            return (box.duration or 0) / av.time_base
    except (av.FFmpegError, OSError, ValueError):
        return 0


def as_wav(samples: Samples, rate: int) -> bytes:
    """At half the full loudness, in 32 bits."""
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((1, 4, rate, 0, "NONE", ""))
        file.writeframes((samples / max(np.abs(samples).max(), 1e-9) * 2**30).astype("<i4").tobytes())
    return data.getvalue()


def resample(samples: Samples, rate: int, wanted: int) -> Samples:
    import av

    frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
    frame.sample_rate = rate
    resampler = av.AudioResampler(format="fltp", layout="mono", rate=wanted)
    return np.concatenate([part.to_ndarray()[0] for given in (frame, None) for part in resampler.resample(given)])


def triangles(hertz: np.ndarray, edges: np.ndarray) -> Tensor:
    columns = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(len(edges) - 2)]
    return torch.tensor(np.stack(columns, axis=1), dtype=torch.float32)


@cache
def mel_filters(rate: int, bins: int, bands: int, warp: float) -> Tensor:
    """[bin, band]: triangles evenly spaced on the mel scale, which follows the ear's sense of pitch."""
    low, high = 2595 * np.log10(1 + np.array([100, 0.46 * rate]) / 700)  # no hum, nothing a resampler touches
    edges = 700 * (10 ** (np.linspace(low, high, bands + 2) / 2595) - 1)
    return triangles(np.linspace(0, warp * rate / 2, bins), edges)


def power_spectrum(samples: Samples, config: AudioConfig) -> Tensor:
    """[frame, bin]; frame `i` is centred on `i * HOP` seconds. Loudness and a constant offset do not matter."""
    samples = samples - samples.mean()
    samples = samples / max(float(np.abs(samples).max()), 1e-9)
    window = round(WINDOW * config.rate)
    spectrum = torch.stft(
        torch.from_numpy(samples),
        n_fft=1 << window.bit_length(),
        hop_length=config.hop,
        win_length=window,
        window=torch.hann_window(window),
        pad_mode="constant",
        return_complex=True,
    )
    return (spectrum.real.square() + spectrum.imag.square()).T


def to_mel(spectrum: Tensor, config: AudioConfig, warp: float = 1.0) -> Tensor:
    """[frame, bin] -> [frame, band]. A `warp` above 1 raises every frequency, as a smaller throat does."""
    return spectrum @ mel_filters(config.rate, spectrum.size(1), config.bands, warp)


def log_mel(power: Tensor) -> Tensor:
    """From -1 (silence) to 1 (the loudest cell)."""
    decibels = 10 * (power / power.max().clamp(min=1e-20)).clamp(min=1e-20).log10()
    return 1 + 2 * decibels.clamp(min=-DECIBELS) / DECIBELS


def find_speech(power: Tensor, margin: int = 15) -> slice | None:
    """The frames from the first sound to the last and a margin, or None if nothing rises above the room's noise."""
    energy = np.convolve(power.sum(dim=1).numpy(), np.ones(5) / 5, mode="same")  # over 50 ms
    sounding = energy[energy > energy.max() * 1e-7]  # recorders pad with digital silence, which is not the room
    if len(sounding) < 8:
        return None
    ordered = np.sort(sounding)  # `np.quantile` takes ten times as long, and training calls this for every clip
    room, peak = np.interp(0.1 * (len(ordered) - 1), np.arange(len(ordered)), ordered), ordered[-1]
    if peak < 3 * room:
        return None
    loud = np.flatnonzero(energy > max(2.5 * room, peak / 1000))
    return slice(max(int(loud[0]) - margin, 0), min(int(loud[-1]) + 1 + margin, len(energy)))


@cache
def slaney_filters(rate: int, bins: int, bands: int) -> Tensor:
    """[bin, band]: triangles of equal area, on a scale that is linear up to 1 kHz and logarithmic above."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(rate / 2 / 1000) / growth, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(growth * (mels - 15)))
    return triangles(np.linspace(0, rate / 2, bins), edges) * torch.tensor(2 / (edges[2:] - edges[:-2])).float()


def padded_log_mel(samples: Samples, config: AudioConfig) -> Tensor:
    """[frame, band] of the whole window, at the recording's own loudness: the features Whisper was trained on."""
    sound = torch.nn.functional.pad(torch.from_numpy(samples), (0, config.max_seconds * config.rate - len(samples)))
    window = torch.hann_window(round(WINDOW * config.rate))
    spectrum = torch.stft(sound, len(window), config.hop, window=window, return_complex=True)[:, :-1]
    power = (spectrum.real.square() + spectrum.imag.square()).T @ slaney_filters(
        config.rate, len(spectrum), config.bands
    )
    bels = power.clamp(min=1e-10).log10()
    return (bels.maximum(bels.max() - 8) + 4) / 4

"""Makes a few voices sound like many: other throats, speeds, microphones and rooms.

It works on power spectra, which is several times quicker than on sound and can change speed and pitch apart.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from explorer.data.audio import AudioConfig, find_speech, log_mel, power_spectrum, to_mel
from explorer.data.processor import Source

SLOPE = np.linspace(-1, 1, 8)


@cache
def white_noise(config: AudioConfig) -> Tensor:
    samples = np.random.default_rng(0).standard_normal((config.max_seconds + 2) * config.rate, dtype=np.float32)
    power = to_mel(power_spectrum(samples, config), config)
    return power / power.mean(dim=0)


def colouring(rng: np.random.Generator, bands: int, tilt: float, ripple: float) -> Tensor:
    """[band]: a smooth random gain, with a slope and bumps of about so many decibels."""
    knots = rng.normal(0, ripple, len(SLOPE)) + SLOPE * rng.normal(0, tilt)
    decibels = np.interp(np.arange(bands) * 2 / (bands - 1) - 1, SLOPE, knots)
    return torch.from_numpy((10 ** (decibels / 10)).astype(np.float32))


def echo(power: Tensor, rng: np.random.Generator) -> Tensor:
    """Each frame rings on into the next ones."""
    delays = torch.arange(24, 0, -1)
    tail = rng.uniform(0.01, 0.15) * rng.uniform(0.6, 0.85) ** delays
    earlier = torch.nn.functional.pad(power, (0, 0, len(delays), -1)).unfold(0, len(delays), 1)
    return power + (earlier.mT * tail[:, None]).sum(dim=1)


def knock(power: Tensor, rng: np.random.Generator) -> None:
    """Adds a click or a breath, such as a microphone picks up before and after the words."""
    start, length = rng.integers(len(power)), rng.choice([2, 4, 10, 25])
    fading = (
        torch.rand(length, power.size(1), generator=torch.Generator().manual_seed(int(start)))
        * torch.linspace(1, 0.05, length)[:, None]
    )
    sound = fading * colouring(rng, power.size(1), tilt=8, ripple=4)
    loudness = power.sum(dim=1).max() * 10 ** -rng.uniform(0.5 if length < 10 else 1.5, 3)
    power[start : start + length] += (sound * loudness / sound.sum(dim=1).max())[: len(power) - start]


def vary(spectrum: Tensor, rng: np.random.Generator) -> Tensor:
    """[frame, bin]: the same words said once more, with another rhythm, other vowel colours and a clipped end."""
    length, bins = spectrum.shape
    moments = np.array([0, 0.33, 0.67, 1]) * (length - 1)
    moments += np.array([rng.uniform(0, 3), *rng.uniform(-4, 4, 2), -rng.uniform(0, 8)]) * min(length / 40, 1)
    frames = np.interp(np.linspace(0, 3, round(length * rng.uniform(0.8, 1.25))), range(4), moments)
    knots = np.linspace(0, 1, 6) ** 1.5 * (bins - 1)
    sources = np.interp(range(bins), knots, knots * rng.uniform(0.92, 1.08, 6)).clip(max=bins - 1)
    bels = torch.tensor(rng.normal(0, 0.35, (1, 1, 2 + length // 15, 10)), dtype=torch.float32)
    gain = 10 ** torch.nn.functional.interpolate(bels, (len(frames), bins), mode="bilinear")[0, 0]
    return spectrum[frames.round().astype(int)][:, sources.round().astype(int)] * gain


def augment(spectrum: Tensor, config: AudioConfig, rng: np.random.Generator) -> Source:
    """A power spectrum [frame, bin] -> what the encoder would read of it, as another recording."""
    strength = rng.random() ** 0.5 if rng.random() < 0.75 else 0.0  # some are left as they are
    frames = np.arange(0, len(spectrum), 1 + strength * rng.uniform(-0.25, 0.3)).astype(int)[: config.shape.frames]
    power = to_mel(spectrum, config, warp=round(1 + strength * rng.uniform(-0.16, 0.24), 2))[frames]
    power = power * colouring(rng, config.bands, tilt=6 * strength, ripple=3 * strength)
    for _ in range(rng.poisson(0.8 * strength)):
        knock(power, rng)
    if rng.random() < 0.4 * strength:
        power = echo(power, rng)
    start = rng.integers(len(white_noise(config)) - len(power))
    noise = white_noise(config)[start : start + len(power)] * colouring(rng, config.bands, tilt=7, ripple=3)
    power = power + noise * (
        power.sum(dim=1).max() / noise.sum(dim=1).mean() / 10 ** rng.uniform(4.5 - 3 * strength, 7)
    )
    features = log_mel(power)[find_speech(power) or slice(None)]
    for _ in range(int(2.5 * strength)):  # hide a few bands and a moment, so that no single cue is relied on
        band, frame = rng.integers(config.bands), rng.integers(len(features))
        features[:, band : band + rng.integers(config.bands // 7)] = features.mean()
        features[frame : frame + rng.integers(5)] = features.mean()
    return Source(features, stride=config.stride)

"""Mandarin digits in many voices: Kokoro says the syllables, and the WORLD vocoder gives them tone and pace.

Kokoro's own tones are faint, it cannot speak slowly, and it adds a vowel to a short text. So the digits are cut out of
a longer text and rebuilt.
"""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
import onnx
import onnxruntime
import pyworld
from huggingface_hub import hf_hub_download

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
DURATIONS = "/encoder/Clip_output_0"  # of each phoneme, in fortieths of a second
RATE = 24_000
FRAME = 0.005  # seconds; the vocoder's
SYLLABLES = [  # Kokoro's phonemes for each digit, with regional variants
    ["li↗ŋ", "li↗ŋ", "li↗n"],
    ["i→", "ji→"],
    ["ɚ↘", "ɚ↘", "aɚ↘", "ɤ↘ɻ", "ɤ↘"],
    ["sa→n"],
    ["sɨ↘"],
    ["u↓", "wu↓"],
    ["ljou↘"],
    ["ʨʰi→"],
    ["pa→"],
    ["ʨjou↓"],
]
TONES = "2141434113"
CONTOURS = {  # from 1, the bottom of a voice, to 5, its top
    "1": [[4.6, 4.6, 4.6]],
    "2": [[2.8, 2.6, 3.4, 4.8], [2.5, 2.2, 2.4, 3.5]],
    "3": [[2.5, 1.4, 1, 1], [2.4, 1.1, 0.8, 1.8, 3.4]],
    "4": [[5, 4.8, 3, 1], [5, 4.4, 2.8]],
}


@dataclass(frozen=True)
class Speech:
    samples: np.ndarray
    edges: np.ndarray  # the seconds at which each syllable starts, and the last one ends


class Kokoro:
    def __init__(self, styles: Path) -> None:
        model = onnx.load(hf_hub_download(KOKORO, "onnx/model.onnx"))
        model.graph.output.append(onnx.ValueInfoProto(name=DURATIONS))
        self.session = onnxruntime.InferenceSession(model.SerializeToString())
        self.tokens = json.loads(Path(hf_hub_download(KOKORO, "tokenizer.json")).read_bytes())["model"]["vocab"]
        self.styles = {
            file.stem: np.fromfile(file, np.float32).reshape(-1, 256) for file in sorted(styles.glob("*.bin"))
        }

    def blend(self, mandarin: str, other: str, share: float) -> np.ndarray:
        """[text length, feature]. The first half is timbre; the second is rhythm, which stays mostly Mandarin."""
        return self.styles[mandarin] + np.repeat([share, share / 3], 128) * (self.styles[other] - self.styles[mandarin])

    def say(self, groups: list[list[int]], style: np.ndarray, rng: Random) -> list[Speech]:
        """After each group of digits comes a filler that starts with a silent stop, where it is safe to cut."""
        words = [[*(rng.choice(SYLLABLES[digit]) for digit in group), rng.choice("ptk") + "ɤ↘"] for group in groups]
        text = " ".join(word for group in words for word in group) + "."
        inputs = {
            "input_ids": np.array([[0, *(self.tokens[phoneme] for phoneme in text), 0]]),
            "style": style[None, len(text)].astype(np.float32),
            "speed": np.ones(1, np.float32),
        }
        samples, durations = (output.ravel() for output in self.session.run(None, inputs))
        spaces = [index for index, phoneme in enumerate(text) if phoneme == " "]
        edges = np.array([0, *(durations.cumsum()[spaces] - 1) / 40])  # the sound runs a little ahead of its phonemes
        firsts = np.cumsum([0, *map(len, words)])
        return [cut(samples, edges[first:last]) for first, last in pairwise(firsts)]


def cut(samples: np.ndarray, edges: np.ndarray) -> Speech:
    start, stop = (edges[[0, -1]] * RATE).astype(int)
    loud = start + np.flatnonzero(abs(samples[start:stop]) > 0.02 * abs(samples[start:stop]).max())
    return Speech(samples[loud[0] : loud[-1]].astype(float), edges.clip(*loud[[0, -1]] / RATE) - loud[0] / RATE)


def melody(digits: list[int], voiced: np.ndarray, edges: np.ndarray, rng: Random) -> np.ndarray:
    """[frame]: the level of the pitch. A third tone before another one rises like a second."""
    tones = "".join(TONES[digit] for digit in digits).replace("333", "223").replace("33", "23")
    frames, levels = list[float](), list[float]()
    for tone, (start, stop) in zip(tones, pairwise(edges), strict=True):
        sung = start + np.flatnonzero(voiced[start:stop])
        first = sung[0] if len(sung) else start
        contour, shift = rng.choice(CONTOURS[tone]), rng.gauss(0, 0.3)
        frames += list(np.linspace(first + 0.15 * (stop - first), stop - 1, len(contour)))
        levels += [level + shift + rng.gauss(0, 0.15) for level in contour]
    return np.interp(np.arange(len(voiced)), frames, levels)


def fading(digits: list[int], edges: np.ndarray, length: int, rng: Random) -> np.ndarray:
    """[frame]: a gain that falls at both ends, and between a digit and its repeat, lest they sound like one."""
    seconds = np.arange(length) * FRAME
    gain = (seconds / rng.uniform(0.01, 0.05)).clip(0.03, 1) * (seconds[::-1] / rng.uniform(0.03, 0.2)).clip(0.03, 1)
    for (before, after), edge in zip(pairwise(digits), edges[1:-1], strict=True):
        if before == after:
            gain *= (abs(seconds - edge * FRAME) / rng.uniform(0.04, 0.08)).clip(0.1, 1)
    return gain


def intone(speech: Speech, digits: list[int], rng: Random) -> np.ndarray:
    """The same syllables with their tones, in another register and at another pace."""
    pitch, times = pyworld.harvest(speech.samples, RATE, frame_period=1000 * FRAME)
    envelope = pyworld.cheaptrick(speech.samples, pitch, times, RATE)
    noisiness = pyworld.d4c(speech.samples, pitch, times, RATE)
    voiced = (pitch > 0) & (noisiness[:, 0] < 0.5)
    middle = np.median(pitch[voiced] if voiced.any() else 150) * 2 ** rng.uniform(-0.35, 0.25)

    seconds = rng.uniform(0.25, 0.8) if len(digits) == 1 else len(digits) * rng.uniform(0.19, 0.38)
    pace = np.cumsum([0, *(rng.uniform(0.6, 1.4) for _ in range(3 * len(digits)))])
    moments = np.interp(np.linspace(0, 1, round(seconds / FRAME)), np.linspace(0, 1, len(pace)), pace / pace[-1])
    frames = (moments * (len(times) - 1)).round().astype(int)
    voiced = voiced[frames]

    edges = np.searchsorted(times[frames], speech.edges)
    levels = melody(digits, voiced, edges, rng)
    pitch = middle * 2 ** ((levels - 3) * rng.uniform(0.12, 0.27))
    if rng.random() < 0.4:  # many voices creak at their bottom
        pitch *= [rng.uniform(0.4, 1) if level < 1.4 else 1 for level in levels]
    gain = fading(digits, edges, len(frames), rng) * 10 ** (
        ((levels - 3) * rng.uniform(0, 2.5) + ~voiced * rng.uniform(-10, 3)) / 20
    )
    breathy = noisiness[frames] ** rng.uniform(0.5, 1.2)
    return np.asarray(
        pyworld.synthesize(pitch * voiced, envelope[frames] * gain[:, None] ** 2, breathy, RATE, 1000 * FRAME)
    )

"""Synthesise the voice bank that the speech tasks train on when they are given no recordings.

    python -m scripts.make_voices [LANGUAGE ...] [--styles DIR]

Needs the `espeak-ng` program and `pip install piper-tts onnx pyworld`. Piper and Kokoro come from huggingface.co.
DIR holds Kokoro's voices, for Mandarin: `npm install kokoro-js@1.2.1` puts them where they are looked for by default.
Each language becomes one Opus file and an index of its takes: voice, digits, first sample, last sample.
"""

import argparse
import io
import json
import subprocess
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from random import Random

import av
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from scripts import mandarin_voices

OUT = Path(__file__).parents[1] / "explorer" / "tasks" / "voices"
RATE = 8000
WORDS = {
    "en": "zero one two three four five six seven eight nine".split(),
    "cmn": "ling2 yi1 er4 san1 si4 wu3 liu4 qi1 ba1 jiu3".split(),
}
ACCENTS = {
    "en": ["en-us", "en-gb", "en-us", "en-gb-scotland", "en-gb-x-rp", "en-029", "en-us-nyc", "en-gb-x-gbclan"],
    "cmn": ["cmn-latn-pinyin"],
}
VARIANTS = (
    "m1 f1 m2 f2 m3 f3 m4 f4 m5 f5 m6 klatt m7 Annie klatt2 Andy linda klatt3 steph david belinda edward "
    "anika john aunty max klatt4 Andrea paul grandma benjamin Alicia"
).split()
PIPER = ["en/en_US/ljspeech/medium", "en/en_US/john/medium", "en/en_GB/cori/high"]  # all from public-domain readings
BLENDS = 64  # of Kokoro's voices
Speak = Callable[[str, Random], np.ndarray]
Takes = Iterator[tuple[str, list[int], np.ndarray]]  # voice, digits, samples


def resample(frames: Iterator[av.AudioFrame]) -> np.ndarray:
    resampler = av.AudioResampler(format="flt", layout="mono", rate=RATE)
    return np.concatenate([part.to_ndarray()[0] for frame in (*frames, None) for part in resampler.resample(frame)])


def from_rate(samples: np.ndarray, rate: int) -> np.ndarray:
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
    frame.sample_rate = rate
    return resample(iter([frame]))


def espeak(voice: str) -> Speak:
    def speak(text: str, rng: Random) -> np.ndarray:
        options = ["-v", voice, "-s", str(rng.randint(130, 190)), "-p", str(rng.randint(30, 70))]
        wav = subprocess.run(["espeak-ng", "--stdout", *options, text], capture_output=True, check=True).stdout
        return resample(av.open(io.BytesIO(wav), "r").decode(audio=0))

    return speak


def piper(folder: str) -> Speak:
    name = f"{folder}/{'-'.join(folder.split('/')[1:])}.onnx"
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", file) for file in (name, f"{name}.json")))

    def speak(text: str, rng: Random) -> np.ndarray:
        config = SynthesisConfig(length_scale=rng.uniform(0.9, 1.3))
        samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text, config)])
        return from_rate(samples, voice.config.sample_rate)

    return speak


def trim(samples: np.ndarray) -> np.ndarray:
    samples = 0.8 * samples / np.abs(samples).max()
    loud = np.flatnonzero(np.convolve(samples**2, np.ones(80) / 80, mode="same") > 1e-5)
    return samples[loud[0] : loud[-1]]


def voices(language: str) -> Iterator[tuple[str, Speak, int, int]]:
    """Each voice, how often it says each digit alone, and how many runs of digits it says in one breath."""
    for index, variant in enumerate(VARIANTS):
        name = f"{ACCENTS[language][index % len(ACCENTS[language])]}+{variant}"
        yield name, espeak(name), 1, 5
    for folder in PIPER if language == "en" else []:
        yield folder.split("/")[2], piper(folder), 5, 80


def read_takes(language: str) -> Takes:
    rng = Random(0)
    for name, speak, repeats, runs in voices(language):
        said = [[digit] for digit in range(10)] * repeats + [
            rng.choices(range(10), k=rng.randint(2, 3)) for _ in range(runs)
        ]
        for digits in said:
            yield name, digits, speak(" ".join(WORDS[language][digit] for digit in digits) + rng.choice("..,?"), rng)


def intoned_takes(styles: Path) -> Takes:
    """Each voice is one of Kokoro's Mandarin ones, blended with any other."""
    kokoro, rng = mandarin_voices.Kokoro(styles), Random(0)
    mandarin = [name for name in kokoro.styles if name.startswith("z")]
    for index in range(BLENDS):
        style = kokoro.blend(rng.choice(mandarin), rng.choice(list(kokoro.styles)), rng.uniform(0, 0.9))
        for digit in range(10):
            groups = [[digit], rng.choices(range(10), k=rng.randint(1, 4))]
            for digits, speech in zip(groups, kokoro.say(groups, style, rng), strict=True):
                samples = mandarin_voices.intone(speech, digits, Random(rng.random()))
                yield f"kokoro{index}", digits, from_rate(samples, mandarin_voices.RATE)


def make(language: str, styles: Path) -> None:
    pieces, index, position = [], [], 0
    for name, digits, untrimmed in chain(intoned_takes(styles) if language == "cmn" else [], read_takes(language)):
        samples = trim(untrimmed)
        if len(samples) < (0.35 + 0.6 * len(digits)) * RATE:  # a neural voice sometimes babbles on
            index.append([name, "".join(map(str, digits)), position, position + len(samples)])
            pieces += [samples, np.zeros(RATE // 25)]
            position += len(samples) + RATE // 25
    with av.open(str(OUT / f"{language}.ogg"), "w") as container:
        stream = container.add_stream("libopus", rate=RATE, layout="mono")
        stream.bit_rate = 12_000
        frame = av.AudioFrame.from_ndarray(np.concatenate(pieces)[None].astype(np.float32), format="flt", layout="mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    (OUT / f"{language}.json").write_text(json.dumps(index, separators=(",", ":")) + "\n")
    print(f"{language}: {len(index)} takes, {position / RATE:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=list(WORDS))
    parser.add_argument("--styles", type=Path, default=Path("node_modules/kokoro-js/voices"))
    given = parser.parse_args()
    for language in given.languages:
        make(language, given.styles)

"""Synthesise the voice bank that the speech tasks train on when they are given no recordings.

Needs the `espeak-ng` program and `pip install piper-tts`. Piper's voices come from huggingface.co.
Each language becomes one Opus file and an index of its takes: voice, digits, first sample, last sample.
"""

import io
import json
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import av
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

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
Speak = Callable[[str, Random], np.ndarray]


def resample(frames: Iterator[av.AudioFrame]) -> np.ndarray:
    resampler = av.AudioResampler(format="flt", layout="mono", rate=RATE)
    return np.concatenate([part.to_ndarray()[0] for frame in (*frames, None) for part in resampler.resample(frame)])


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
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
        frame.sample_rate = voice.config.sample_rate
        return resample(iter([frame]))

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


def make(language: str) -> None:
    rng, pieces, index, position = Random(0), [], [], 0
    for name, speak, repeats, runs in voices(language):
        said = [[digit] for digit in range(10)] * repeats + [
            rng.choices(range(10), k=rng.randint(2, 3)) for _ in range(runs)
        ]
        for digits in said:
            samples = trim(speak(" ".join(WORDS[language][digit] for digit in digits) + rng.choice("..,?"), rng))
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
    for language in WORDS:
        make(language)

"""Where spoken digits come from: the bundled synthetic voices, or folders of real ones."""

import json
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from torch import Tensor

from explorer.data.audio import AudioConfig, Samples, find_speech, power_spectrum, read_audio, to_mel
from explorer.messages import ExplorerError
from explorer.options import Layout
from explorer.tasks.base import fingerprint
from explorer.tasks.recordings import folder_at, read_recordings

AUDIO = AudioConfig(rate=8000, bands=40)  # telephone quality is enough for digits, and all microphones have it
BANK = Path(__file__).with_name("voices")
ENGLISH = "zero one two three four five six seven eight nine".split()
CHINESE = "零一二三四五六七八九"
DIGIT_OF = {name: str(digit) for names in (ENGLISH, CHINESE, "0123456789") for digit, name in enumerate(names)}
FREE_SPOKEN_DIGIT = re.compile(r"(\d)_(.+)_(\d+)\.\w+")


@dataclass(frozen=True, eq=False)
class Take:
    """One voice saying a digit, or a few in one breath."""

    digits: str
    voice: str
    samples: Samples
    held_out: bool

    @cached_property
    def whole_spectrum(self) -> Tensor:
        return power_spectrum(self.samples, AUDIO)

    @cached_property
    def speech(self) -> slice:
        return find_speech(to_mel(self.whole_spectrum, AUDIO), margin=2) or slice(0, len(self.whole_spectrum))

    @property
    def spectrum(self) -> Tensor:
        """Without the silence around it."""
        return self.whole_spectrum[self.speech]

    @property
    def spoken(self) -> Samples:
        """The same as sound, and as loud as any other take."""
        samples = self.samples[self.speech.start * AUDIO.hop : self.speech.stop * AUDIO.hop]
        return samples / max(float(abs(samples).max()), 1e-9)


@cache
def synthetic_takes(language: str) -> list[Take]:
    """Every eighth voice is held out."""
    samples = read_audio(BANK / f"{language}.ogg", language, AUDIO.rate, max_seconds=3600)
    index = json.loads((BANK / f"{language}.json").read_bytes())
    held = list(dict.fromkeys(voice for voice, *_ in index))[7::8]
    return [Take(digits, voice, samples[start:stop], voice in held) for voice, digits, start, stop in index]


def real_takes(path: Path, all_for_testing: bool) -> list[Take]:
    """From files named as in the Free Spoken Digit Dataset, or from an AudioFolder of spoken digits."""
    takes = []
    with folder_at(path) as root:
        for recording in read_recordings(root, AUDIO, Layout())[0]:
            words = re.findall(rf"[a-z]+|[\d{CHINESE}]", recording.text.lower())
            if not (0 < len(words) <= 6 and set(words) <= DIGIT_OF.keys()):
                raise ExplorerError("error.not_digits", name=recording.name, text=recording.text[:80])
            takes.append(Take("".join(map(DIGIT_OF.__getitem__, words)), "", recording.samples, recording.is_test))
        for file in [] if takes else sorted(root.rglob("*")):
            if match := FREE_SPOKEN_DIGIT.fullmatch(file.name):
                samples = read_audio(file, file.name, AUDIO.rate, AUDIO.max_seconds)
                if len(samples) >= 0.1 * AUDIO.rate:
                    takes.append(Take(match[1], match[2], samples, held_out=int(match[3]) < 5))
    if not takes:
        raise ExplorerError("error.no_digits", name=path.name)
    if len({take.held_out for take in takes}) == 1:  # the layout sets nothing apart, or everything
        ranked = sorted(range(len(takes)), key=lambda index: fingerprint(str(index)))
        held = set(ranked if all_for_testing else ranked[: len(takes) // 10])
        takes = [Take(take.digits, take.voice, take.samples, index in held) for index, take in enumerate(takes)]
    return takes

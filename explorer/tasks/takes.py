"""Where spoken digits come from: the bundled synthetic voices, or folders of real ones."""

import json
import re
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from torch import Tensor

from explorer.data.audio import AudioConfig, Samples, find_speech, power_spectrum, read_audio, to_mel
from explorer.data.files import files_in, unpacked
from explorer.data.names import Part, part_named
from explorer.data.transcripts import read_transcripts
from explorer.messages import ExplorerError
from explorer.options import Layout
from explorer.tasks.base import fingerprint
from explorer.tasks.recordings import check_hours, listen
from explorer.tasks.split import split_by_name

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


def read_takes(path: Path, layout: Layout) -> list[tuple[Part, Take]]:
    """From files named as in the Free Spoken Digit Dataset, or from recordings with transcripts."""
    takes: list[tuple[Part, Take]] = []
    table = path.name if path.is_file() and path.name.lower().startswith("metadata.") else ""
    with unpacked(path.parent if table else path) as root:
        files = files_in(root)
        named = {name: match for name, file in files.items() if (match := FREE_SPOKEN_DIGIT.fullmatch(file.name))}
        has_metadata = any(file.name.lower().startswith("metadata.") for file in files.values())
        if has_metadata or not named:
            for recording in listen(read_transcripts(root, layout, table), AUDIO, np.float32):
                words = re.findall(rf"[a-z]+|[\d{CHINESE}]", recording.text.lower())
                if not (0 < len(words) <= 6 and set(words) <= DIGIT_OF.keys()):
                    raise ExplorerError("error.not_digits", name=recording.name, text=recording.text[:80])
                digits = "".join(DIGIT_OF[word] for word in words)
                takes.append((recording.part, Take(digits, "", recording.samples, held_out=False)))
        seconds = 0.0
        for name, match in {} if takes else named.items():
            samples = read_audio(files[name], match[0], AUDIO.rate, AUDIO.max_seconds)
            check_hours(seconds := seconds + len(samples) / AUDIO.rate)
            if len(samples) >= 0.1 * AUDIO.rate:
                part = part_named(name.removesuffix(match[0])) or ("test" if int(match[3]) < 5 else "")
                takes.append((part, Take(match[1], match[2], samples, held_out=False)))
    if not takes:
        raise ExplorerError("error.no_digits", name=path.name)
    return takes


def real_takes(path: Path, layout: Layout, held_out: bool | None, all_for_testing: bool) -> list[Take]:
    """`held_out` says it of all the takes. Without it the folder's own parts decide, or else a tenth is."""
    parts = read_takes(path, layout)
    takes = [take for _, take in parts]
    if held_out is not None:
        held = set(takes if held_out else [])
    elif named := split_by_name(parts):
        held, used = set(named[1]), {*named[0], *named[1]}
        takes = [take for take in takes if take in used]
    else:
        ranked = sorted(range(len(takes)), key=lambda index: fingerprint(str(index)))
        held = {takes[index] for index in (ranked if all_for_testing else ranked[: len(takes) // 10])}
    return [replace(take, held_out=take in held) for take in takes]

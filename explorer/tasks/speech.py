"""Strings of 1 to 6 spoken digits, put together from takes."""

import re
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch

from explorer.data.audio import Samples, resample
from explorer.data.augment import augment, vary
from explorer.data.corpora import only_paths
from explorer.data.download import fetch_zip
from explorer.data.processor import Processor
from explorer.data.tokenizers import Symbols, Tokenizer
from explorer.messages import ExplorerError
from explorer.tasks.base import DataRequest, Dataset, Example
from explorer.tasks.recordings import check_hours, parts_of
from explorer.tasks.seen import Seen, sound_key
from explorer.tasks.takes import AUDIO, CHINESE, ENGLISH, Take, real_takes, synthetic_takes

FREE_SPOKEN_DIGITS = (
    "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/26eb9aaf76e81b692f806f9140c2d2777410d7a1.zip"
)
MOST_DIGITS = 6
TEST_STRINGS = 300  # of each kind
Voices = list[list[Take]]


def by_voice(takes: list[Take]) -> Voices:
    voices: dict[str, list[Take]] = {}
    for take in takes:
        voices.setdefault(take.voice, []).append(take)
    return list(voices.values())


def pick_takes(takes: list[Take], rng: np.random.Generator, fewest: int = 1) -> list[Take]:
    wanted, chosen = rng.integers(fewest, MOST_DIGITS + 1), list[Take]()
    while (said := sum(len(take.digits) for take in chosen)) < wanted:
        take = chosen[-1] if chosen and rng.random() < 0.05 else takes[rng.integers(len(takes))]  # repeats are hard
        if said + len(take.digits) > MOST_DIGITS:
            break
        chosen.append(take)
    return chosen


@dataclass
class Digits(Dataset):
    writes: Literal["en", "zh"]
    synthetic: list[Take]
    real: dict[str, list[Take]]  # by the name of their folder
    split: str = "card.split_synthetic"
    varied: bool = False  # each take anew, to make up for the lack of real voices
    audio = AUDIO

    def __post_init__(self) -> None:
        self.from_files = bool(self.real)

    def pool(self, batch_size: int) -> int:
        return 8

    def keep_fitting(self, processor: Processor) -> None:
        if processor.max_length <= MOST_DIGITS:
            raise ExplorerError("error.all_too_long", limit=processor.max_length - 1)

    def learn_tokenizer(self) -> Tokenizer:
        return Symbols(ENGLISH, "word", closed=True) if self.writes == "en" else Symbols(CHINESE, closed=True)

    def seen(self) -> Seen:
        return Seen.of(sound_key(take.samples) for takes in self.real.values() for take in takes if not take.held_out)

    def leave_out(self, seen: Container[Any]) -> None:
        held = [take for takes in self.real.values() for take in takes if take.held_out]
        unseen = set(self.only_unseen(held, lambda take: sound_key(take.samples) in seen)) if held else set()
        if len(unseen) < len(held):
            self.real = {name: [t for t in takes if t in unseen or not t.held_out] for name, takes in self.real.items()}
            self.__dict__.pop("testing", None)

    def text(self, takes: list[Take]) -> str:
        digits = [int(digit) for take in takes for digit in take.digits]
        return " ".join(ENGLISH[d] for d in digits) if self.writes == "en" else "".join(CHINESE[d] for d in digits)

    @cached_property
    def collections(self) -> list[Voices]:
        """The real ones are drawn from equally often: a small set of many voices counts as much as a large one."""
        heard = ([take for take in takes if not take.held_out] for takes in (self.synthetic, *self.real.values()))
        return [by_voice(takes) for takes in heard if takes]

    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        rng = np.random.default_rng([seed, start])
        return [self.utterance(rng) for _ in range(count)]

    def utterance(self, rng: np.random.Generator) -> Example:
        synthetic, *real = self.collections
        voices = real[rng.integers(len(real))] if real and rng.random() < 0.75 else synthetic
        sizes = np.array([len(voice) for voice in voices])
        takes = pick_takes(voices[rng.choice(len(voices), p=sizes / sizes.sum())], rng)[
            : 1 if rng.random() < 0.2 else None
        ]
        longest_pause = rng.choice([0, 10, 30, 100], p=[0.3, 0.3, 0.35, 0.05])  # frames
        lead, tail = rng.integers(rng.choice([1, 25, 60, 150], size=2, p=[0.3, 0.45, 0.2, 0.05]))
        parts = [take.whole_spectrum if longest_pause and rng.random() < 0.5 else take.spectrum for take in takes]
        parts = [vary(part, rng) if self.varied and rng.random() < 0.8 else part for part in parts]
        starts, end = list[int](), lead
        for part in parts:
            starts.append(
                max(end + rng.integers(-4, longest_pause + 1), 0) if starts else lead
            )  # words may overlap a little
            end = starts[-1] + len(part)
        spectrum = torch.zeros(end + tail, parts[0].size(1))
        for part, first in zip(parts, starts, strict=True):
            spectrum[first : first + len(part)].add_(part[: len(spectrum) - first], alpha=10 ** rng.uniform(-0.8, 0))
        return Example(augment(spectrum, AUDIO, rng), self.text(takes))

    def held_out(self) -> list[Example]:
        return list(self.testing)

    @cached_property
    def testing(self) -> list[Example]:
        """The held-out takes as they were recorded, and strings of them with pauses and without."""
        examples = []
        for name, all_takes in (self.real or {"synthetic": self.synthetic}).items():
            rng, takes = np.random.default_rng(0), [take for take in all_takes if take.held_out]
            examples += [Example(take.samples, self.text([take]), group=f"{name} single") for take in takes]
            for kind, longest_pause in (("strings", 0.4), ("run together", 0.0)) if takes else ():
                voices = by_voice(takes)
                for index in range(TEST_STRINGS):
                    chosen = pick_takes(voices[index % len(voices)], rng, fewest=2)
                    pauses = [
                        np.zeros(int(rng.uniform(0.2, 1) * longest_pause * AUDIO.rate), np.float32) for _ in chosen
                    ]
                    samples = np.concatenate(
                        [x for take, pause in zip(chosen, pauses, strict=True) for x in (pause, take.spoken)]
                    )
                    examples.append(Example(samples, self.text(chosen), group=f"{name} {kind}"))
        if not examples:
            raise ExplorerError("error.few_examples", count=sum(map(len, self.real.values())), fewest=10)
        return [examples[index] for index in np.random.default_rng(0).permutation(len(examples))]


def load_digits(hears: Literal["en", "cmn"], writes: Literal["en", "zh"], request: DataRequest) -> Digits:
    paths, test = only_paths(request.data), only_paths(request.test)
    if request.options.real_voices and hears == "en" and not paths:
        paths = [fetch_zip(FREE_SPOKEN_DIGITS, "fsdd.zip", request.on_download)]
    real: dict[str, list[Take]] = {}
    parts = parts_of(paths)
    if test:
        sides: list[bool | None] = [*(False for _ in paths), *(True for _ in test)]
    elif request.options.hold_out == "auto" and "test" in parts and set(parts) != {"test"}:
        sides = [{"train": False, "test": True}.get(part) for part in parts]
    else:
        sides = [None] * len(paths)
    for path, held_out in zip([*paths, *test], sides, strict=True):
        takes = real_takes(path, request.options, held_out, request.all_for_testing)
        real.setdefault(path.resolve().stem, []).extend(takes)
        check_hours(sum(len(take.samples) for each in real.values() for take in each) / AUDIO.rate)
    split = "card.split_voices" if real else "card.split_synthetic"
    return Digits(writes, synthetic_takes(hears), real, split, varied=hears == "cmn")


def spoken_example(name: str, rate: int) -> Samples | None:
    """`en:314` is those digits in a synthetic voice that no model trains on."""
    if not (match := re.fullmatch(r"(en|cmn):([0-9]{1,6})", name)):
        return None
    voice = by_voice([take for take in synthetic_takes(match[1]) if take.held_out])[0]
    takes, pause = {take.digits: take.spoken for take in voice}, np.zeros(AUDIO.rate // 6, np.float32)
    return resample(
        0.8 * np.concatenate([pause, *(part for digit in match[2] for part in (takes[digit], pause))]), AUDIO.rate, rate
    )

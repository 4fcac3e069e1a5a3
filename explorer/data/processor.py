"""What a model reads and writes: a tokenizer and, for a model that listens, audio settings."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from explorer.data.audio import (
    HOP,
    AudioConfig,
    Samples,
    find_speech,
    log_mel,
    padded_log_mel,
    power_spectrum,
    read_audio,
    to_mel,
)
from explorer.data.text import tidy, verbatim
from explorer.data.tokenizers import SPECIALS, Tokenizer, Tokens
from explorer.messages import ExplorerError

Input = str | Path | Samples


@dataclass(frozen=True, eq=False)
class Clip:
    """A recording, and the part of it that the encoder hears."""

    samples: Samples
    config: AudioConfig
    spectrogram: Tensor  # [frame, band], the whole recording
    heard: slice  # frames; the silence before and after is left out

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.config.rate

    @property
    def edges(self) -> list[float]:
        """Where each encoder position starts, and the last one ends, in seconds. Padding has none."""
        starts = range(self.heard.start, self.heard.stop, self.config.stride)
        half = self.config.stride / 2  # a position is centred on its first frame
        return [max(frame - half, self.heard.start) * HOP for frame in starts] + [
            min(self.heard.stop * HOP, self.seconds)
        ]


@dataclass(frozen=True, eq=False)
class Source:
    """One input, ready for the encoder."""

    values: Tensor  # token ids [source], or a spectrogram [frame, band]
    tokens: Tokens | None = None
    clip: Clip | None = None
    stride: int = 1
    text: str = ""

    def __len__(self) -> int:
        """How many positions the encoder sees."""
        return -(-len(self.values) // self.stride)

    @property
    def filled(self) -> int:
        """How many of them hold the input; the rest, if any, is padding."""
        return len(self.clip.edges) - 1 if self.clip else len(self)


@dataclass(frozen=True)
class Processor:
    tokenizer: Tokenizer
    max_length: int
    audio: AudioConfig | None = None

    @property
    def most_tokens(self) -> int:
        """In a text. Room is kept for END, and for a prompt."""
        return self.max_length - 1 - len(self.tokenizer.source_prompt)

    def prompted(self, **chosen: str) -> "Processor":
        return replace(self, tokenizer=self.tokenizer.prompted(**chosen))

    def read(self, given: Input | Source) -> Source:
        if isinstance(given, Source):
            return given
        if self.audio is None:
            if not isinstance(given, str):
                raise ExplorerError("error.wants_text")
            tokens, prompt = self.split(given), self.tokenizer.source_prompt
            ids = [*prompt, *tokens.ids, self.tokenizer.end]
            labels = [*map(self.tokenizer.label, prompt), *tokens.labels, "END"]
            return Source(torch.tensor(ids), Tokens(ids, labels, tokens.unknown), text=self.clean(given))
        if isinstance(given, Path):
            return self.hear(read_audio(given, given.name, self.audio.rate, self.audio.max_seconds), strict=True)
        if not isinstance(given, np.ndarray) or given.ndim != 1:
            raise ExplorerError("error.wants_audio")
        if len(given) > self.audio.max_seconds * self.audio.rate:
            raise ExplorerError("error.audio_long", name="array", limit=self.audio.max_seconds)
        return self.hear(given.astype(np.float32, copy=False), strict=False)

    def clean(self, text: str) -> str:
        return verbatim(text) if self.tokenizer.verbatim else tidy(text)

    def split(self, text: str) -> Tokens:
        limit = self.most_tokens
        if len(text) > 100 * limit:
            raise ExplorerError("error.text_huge", count=len(text), limit=limit)
        tokens = self.tokenizer.split_source(self.clean(text))
        if not tokens.ids:
            raise ExplorerError("error.text_empty", limit=limit)
        if len(tokens.ids) > limit:
            raise ExplorerError("error.text_long", count=len(tokens.ids), limit=limit)
        if self.tokenizer.closed and tokens.unknown:
            known = " ".join(self.tokenizer.piece(token) for token in range(len(SPECIALS), len(self.tokenizer)))
            raise ExplorerError("error.text_unknown", unknown=quoted(tokens.unknown), known=known)
        return tokens

    def split_target(self, text: str) -> list[int]:
        """Text that the decoder is to write. It cannot write what it has no token for."""
        if len(text) > 100 * self.max_length:
            raise ExplorerError("error.target_long", count=len(text), limit=self.max_length - 1)
        tokens = self.tokenizer.split(self.clean(text))
        if tokens.unknown:
            raise ExplorerError("error.cannot_write", unknown=quoted(tokens.unknown))
        return tokens.ids

    def hear(self, samples: Samples, strict: bool) -> Source:
        """`strict` refuses a clip with no speech in it; a data set's clips are known to hold some."""
        assert self.audio
        if len(samples) < 0.1 * self.audio.rate:
            raise ExplorerError("error.audio_short")
        power = to_mel(power_spectrum(samples, self.audio), self.audio)[: self.audio.shape.frames]
        heard = find_speech(power)
        if heard is None and strict:
            raise ExplorerError("error.audio_silent")
        if self.audio.padded:
            values = padded_log_mel(samples, self.audio)
            clip = Clip(samples, self.audio, values[: len(power)], slice(0, len(power)))
        else:
            clip = Clip(samples, self.audio, log_mel(power), heard or slice(0, len(power)))
            values = clip.spectrogram[clip.heard]
        return Source(values, clip=clip, stride=self.audio.stride)


def quoted(texts: list[str]) -> str:
    texts = list(dict.fromkeys(text.removeprefix("·") or text for text in texts))
    return ", ".join(f"“{text}”" for text in texts[:12]) + (", …" if len(texts) > 12 else "")

"""The whole model: an encoder, one decoder that works in three modes, and a length predictor."""

from collections.abc import Iterable
from enum import IntEnum
from typing import cast

import torch
from torch import Tensor, nn

from explorer.model.attention import Sight, look_ahead_mask, padding_mask
from explorer.model.cache import Cache, Memory
from explorer.model.config import ModelConfig
from explorer.model.frontends import AudioFrontEnd, AudioShape, Embedding
from explorer.model.layers import DecoderLayer, EncoderLayer, final_norm
from explorer.model.parts import Dropout, Module
from explorer.model.positions import Positions, sinusoids
from explorer.model.probe import NO_PROBE, Probe


class Mode(IntEnum):
    """What the decoder is asked to do. A learned vector, added to every slot, tells it which."""

    AR = 0  # write the next token, seeing only earlier ones
    EXACT = 1  # fill in the blanks; there are as many slots as tokens
    CANVAS = 2  # fill in the blanks; there are too many slots, so fill the rest with END


class LengthPredictor(Module):
    """Guesses the output's length from the average source vector and the source's own length."""

    counts: Tensor

    def __init__(self, longest_source: int, config: ModelConfig) -> None:
        super().__init__()
        self.register_buffer("counts", sinusoids(longest_source + 1, config.width, base=100), persistent=False)
        self.hidden = nn.Linear(config.width, config.width)
        self.lengths = nn.Linear(config.width, config.max_length + 1)

    def forward(self, memory: Memory) -> Tensor:
        states = memory.states
        present = states.new_ones(states.shape[:2], dtype=torch.bool) if memory.present is None else memory.present
        count = present.sum(dim=1)
        average = (states * present[..., None]).sum(dim=1) / count[:, None]
        return self.lengths(self.hidden(average + self.counts[count]).relu())  # [batch, length]


class Transformer(Module):
    def __init__(self, config: ModelConfig, vocabulary: int, audio: AudioShape | None = None) -> None:
        super().__init__()
        self.config = config
        longest_source = audio.positions(audio.frames) if audio else config.max_length
        self.embedding = Embedding(vocabulary, config)
        self.audio = AudioFrontEnd(audio, config.width) if audio else None
        self.dropout = Dropout(config.dropout)

        kind = config.positions if config.source_positions == "same" else config.source_positions
        self.source_positions = Positions(kind, longest_source, config)
        self.encoder = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.encoder_norm = final_norm(config)

        self.target_positions = Positions(config.positions, config.max_length, config)
        self.modes = nn.Parameter(torch.zeros(len(Mode), config.width))
        self.decoder = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.decoder_norm = final_norm(config)
        self.length_predictor = LengthPredictor(longest_source, config)

    @torch.no_grad()
    def initialise(self, scale: float = 1.0) -> None:
        """Xavier initialisation. With a small `scale`, the positions stand out at first and sublayers add little."""
        self.embedding.table.mul_(scale)
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight, gain=scale if name.endswith(("output", "contract")) else 1)
                nn.init.zeros_(module.bias)

    def encode(self, source: Tensor, present: Tensor | None = None, probe: Probe = NO_PROBE) -> Memory:
        """Read tokens [batch, source] or a spectrogram [batch, frame, band]; `present` is False on padding."""
        here = probe.at("encoder")
        if self.audio is None:
            x = self.embedding(source, here)
        else:
            x, present = self.audio(source, present, here)
        x = self.dropout(self.source_positions(x, 0, here))
        sight = Sight(padding_mask(present), self.source_positions.bias(x.size(1), x.size(1), causal=False))
        for index, layer in enumerate(self.encoder):
            x = layer(x, sight, here.at(index))
        x = here("output", self.encoder_norm(x))
        decoder = cast(Iterable[DecoderLayer], self.decoder)
        keys_values = (layer.prepare(x, probe.at("decoder").at(index)) for index, layer in enumerate(decoder))
        return Memory(x, present, tuple(keys_values))

    def decode(
        self,
        tokens: Tensor,
        mode: Mode,
        memory: Memory,
        present: Tensor | None = None,
        cache: Cache | None = None,
        probe: Probe = NO_PROBE,
    ) -> Tensor:
        """One pass over tokens [batch, slot], giving [batch, slot, width]. With a cache, pass only new tokens."""
        here, slots = probe.at("decoder"), tokens.size(1)
        start = cache.length if cache else 0
        causal = mode is Mode.AR and (self.config.causal_mask or not self.training)
        visible = None if causal else padding_mask(present)
        if causal and slots > 1:  # the newest token, alone, has nothing ahead of it
            visible = look_ahead_mask(slots, start + slots, tokens.device)  # it hides the padding too
        if visible is not None:
            visible = here("visible", visible)
        sight = Sight(visible, self.target_positions.bias(slots, start + slots, causal))
        source_sight = Sight(padding_mask(memory.present))
        x = self.target_positions(self.embedding(tokens, here), start, here)
        x = self.dropout(x + here("mode", self.modes[mode]))
        for index, layer in enumerate(self.decoder):
            x = layer(x, sight, memory.layers[index], source_sight, cache, here.at(index))
        if cache:
            cache.length += slots
        return here("output", self.decoder_norm(x))

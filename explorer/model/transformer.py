"""The whole model (figure 1 of the paper).

source tokens -> embedding + positions -> encoder layers -> memory
                                                              | cross-attention
target tokens -> embedding + positions -> decoder layers <----+
                                                |
                                             logits: for each position, how well each token would come next
"""

from typing import cast

import torch
from torch import Tensor, nn

from explorer.model.audio import AudioFrontEnd, AudioShape
from explorer.model.cache import Cache, KeysValues, Memory
from explorer.model.config import ModelConfig
from explorer.model.ctc import stretch
from explorer.model.embedding import Embedding
from explorer.model.layers import DecoderLayer, EncoderLayer, final_norm, make_norm
from explorer.model.length import LengthPredictor
from explorer.model.masks import PAD, look_ahead_mask, padding_mask
from explorer.model.modes import Mode
from explorer.model.positions import make_positions
from explorer.model.probe import NO_PROBE, Probe


class Transformer(nn.Module):
    def __init__(
        self,
        config: ModelConfig,
        vocabulary: int,
        audio: AudioShape | None = None,
        modes: int = len(Mode),
        pad: int = PAD,
    ) -> None:
        super().__init__()
        self.config = config
        self.pad = pad  # the token that fills up a batch
        longest_source = audio.positions(audio.frames) if audio else config.max_length
        self.embedding = Embedding(vocabulary, config)
        self.audio = AudioFrontEnd(audio, config.width) if audio else None  # not in the paper: sound as the source
        self.dropout = nn.Dropout(config.dropout)

        self.source_positions = make_positions(config.encoder_positions, longest_source, config)
        self.source_norm = make_norm(config) if config.embedding_norm else nn.Identity()  # not in the paper: BART's
        self.encoder = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.encoder_norm = final_norm(config)

        self.target_positions = make_positions(config.positions, config.max_length, config)
        self.target_norm = make_norm(config) if config.embedding_norm else nn.Identity()
        self.decoder = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.decoder_norm = final_norm(config)

        # Not in the paper, whose decoder is autoregressive (AR): it writes one token after another. With these two,
        # the same decoder can also be non-autoregressive (NAT), and write all its tokens at once.
        self.modes = nn.Parameter(torch.zeros(modes, config.width))
        self.length_predictor = LengthPredictor(longest_source, config)

    def forward(self, source: Tensor, target: Tensor, mode: Mode = Mode.AR, probe: Probe = NO_PROBE) -> Tensor:
        """Tokens [batch, source] and [batch, target] -> logits [batch, target, vocabulary].

        The target starts with BEGIN, and the logits at each position are for the token that comes after it.
        """
        memory = self.encode(source, None if self.audio else source != self.pad, probe)
        states = self.decode(target, memory, mode, target != self.pad, probe=probe)
        return self.embedding.logits(states)

    def encode(self, source: Tensor, is_real: Tensor | None = None, probe: Probe = NO_PROBE) -> Memory:
        """Tokens [batch, source] -> a vector for each, which knows of all the others. `is_real` is False on padding."""
        x = self.embed_source(source, is_real, probe.at("encoder"))
        if self.audio:  # not in the paper: sound has fewer positions than frames
            is_real = self.audio.thin_out(is_real)
        mask = padding_mask(is_real)
        rotary_or_relative = self.source_positions.in_attention(0, x.size(1), causal=False)  # not in the paper
        for index, layer in enumerate(self.encoder):
            x = layer(x, mask, rotary_or_relative, probe.at(f"encoder.{index}"))
        x = self.encoder_norm(x)
        x = probe("encoder.output", x)
        return Memory(x, is_real, self.cross_keys_values(x, probe))

    def decode(
        self,
        target: Tensor,
        memory: Memory,
        mode: Mode = Mode.AR,
        is_real: Tensor | None = None,
        cache: Cache | None = None,
        probe: Probe = NO_PROBE,
    ) -> Tensor:
        """Tokens [batch, target] -> vectors [batch, target, width].

        A `cache` remembers the tokens of earlier calls, so that `target` need hold only the new ones.
        """
        start = cache.length if cache else 0  # the position of the first of these tokens
        x = self.embed_target(target, start, mode, probe.at("decoder"))
        if mode is Mode.CTC:  # not in the paper
            x = x + probe("decoder.stretched", stretch(memory, target))
        mask = self.target_mask(target, start, mode, is_real, probe)
        source_mask = padding_mask(memory.is_real)
        rotary_or_relative = self.target_positions.in_attention(start, x.size(1), self.hides_later_tokens(mode))
        for index, (layer, source) in enumerate(zip(self.decoder, memory.keys_values, strict=True)):
            x = layer(x, mask, source, source_mask, rotary_or_relative, cache, probe.at(f"decoder.{index}"))
        x = self.decoder_norm(x)
        return probe("decoder.output", x)

    def embed_source(self, source: Tensor, is_real: Tensor | None, probe: Probe) -> Tensor:
        """Each token's embedding plus its position's vector: [batch, source] -> [batch, source, width]."""
        x = self.audio(source, is_real, probe) if self.audio else self.embedding(source, probe)
        x = self.source_positions.add(x, 0, probe)  # see positions/sinusoidal.py
        return self.dropout(self.source_norm(x))

    def embed_target(self, target: Tensor, start: int, mode: Mode, probe: Probe) -> Tensor:
        x = self.embedding(target, probe)
        x = self.target_positions.add(x, start, probe)
        x = x + probe("mode", self.modes[mode])  # not in the paper: tells the decoder whether this is AR or NAT
        return self.dropout(self.target_norm(x))

    def target_mask(
        self, target: Tensor, start: int, mode: Mode, is_real: Tensor | None, probe: Probe
    ) -> Tensor | None:
        """The look-ahead mask. Padding comes last, so that hides it too. NAT hides nothing but the padding."""
        if self.hides_later_tokens(mode):
            mask = look_ahead_mask(start, target.size(1), target.device)
        else:
            mask = padding_mask(is_real)
        return None if mask is None else probe("decoder.mask", mask)

    def hides_later_tokens(self, mode: Mode) -> bool:
        """AR always does, except in the experiment that trains without the mask."""
        return mode is Mode.AR and (self.config.causal_mask or not self.training)

    def cross_keys_values(self, encoded: Tensor, probe: Probe) -> tuple[KeysValues, ...]:
        """Each decoder layer makes keys and values of the encoded source. They are made once, and serve every step."""
        layers = cast(list[DecoderLayer], self.decoder)
        return tuple(
            layer.cross_attention.keys_values(encoded, probe.at(f"decoder.{index}.cross"))
            for index, layer in enumerate(layers)
        )

    @torch.no_grad()
    def initialise(self, scale: float = 1.0) -> None:
        """Xavier initialisation. With a small `scale`, the positions stand out at first and sublayers add little."""
        self.embedding.table.mul_(scale)
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear):
                ends_a_sublayer = name.endswith(("output", "contract"))
                nn.init.xavier_uniform_(module.weight, gain=scale if ends_a_sublayer else 1)
                nn.init.zeros_(module.bias)

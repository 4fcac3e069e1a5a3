"""The same models in other libraries."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

from explorer.inference.engine import Engine
from explorer.model.config import ModelConfig
from explorer.model.positions.sinusoidal import sinusoids


class TorchTransformer(nn.Module):
    """`nn.Transformer` as the paper has it: norm after, tied and scaled embeddings, sinusoids."""

    def __init__(self, config: ModelConfig, vocabulary: int, dropout: float, norm_first: bool = False) -> None:
        super().__init__()
        self.embedding, self.scale = nn.Embedding(vocabulary, config.width), math.sqrt(config.width)
        nn.init.normal_(self.embedding.weight, std=1 / self.scale)
        self.register_buffer("positions", sinusoids(128, config.width, 10_000))
        self.dropout = nn.Dropout(dropout)
        layers = config.encoder_layers, config.decoder_layers
        self.core = nn.Transformer(
            config.width, config.heads, *layers, config.feed_forward, dropout, batch_first=True, norm_first=norm_first
        )

    def embed(self, tokens: Tensor) -> Tensor:
        return self.dropout(self.embedding(tokens) * self.scale + self.positions[: tokens.size(1)])

    def forward(self, source: Tensor, read: Tensor) -> Tensor:
        mask = nn.Transformer.generate_square_subsequent_mask(read.size(1), read.device)
        padding = {"src_key_padding_mask": source == 0, "memory_key_padding_mask": source == 0}
        return (
            self.core(self.embed(source), self.embed(read), tgt_mask=mask, tgt_is_causal=True, **padding)
            @ self.embedding.weight.T
        )


def marian(engine: Engine) -> nn.Module:
    """A `transformers` model of the same shape, with random weights."""
    from transformers import MarianConfig, MarianMTModel

    ours = engine.network.config
    sides = {"attention_heads": ours.heads, "ffn_dim": ours.feed_forward}
    config = MarianConfig(
        vocab_size=len(engine.processor.tokenizer),
        d_model=ours.width,
        encoder_layers=ours.encoder_layers,
        decoder_layers=ours.decoder_layers,
        activation_function="relu",
        pad_token_id=0,
        decoder_start_token_id=1,
        eos_token_id=2,
        forced_eos_token_id=None,
        attn_implementation="eager",
        **{f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in sides.items()},
    )
    return MarianMTModel(config).eval().to(engine.network.embedding.table.device)


@torch.no_grad()
def to_ctranslate2(engine: Engine, folder: Path) -> None:
    """Our own weights, so that it writes the same text. Tokens are named by their ids."""
    from ctranslate2.specs import TransformerSpec

    network = engine.network
    spec = TransformerSpec.from_config(
        (len(network.encoder), len(network.decoder)), network.config.heads, pre_norm=True
    )

    def linear(into: object, *layers: nn.Linear) -> None:
        into.weight, into.bias = (
            torch.cat([getattr(layer, name) for layer in layers]).numpy() for name in ("weight", "bias")
        )

    def norm(into: object, layer: nn.Module) -> None:
        into.gamma, into.beta = layer.weight.detach().numpy(), layer.bias.detach().numpy()

    table = network.embedding.table.detach().numpy()
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = spec.decoder.projection.weight = table
    spec.encoder.position_encodings.encodings = network.source_positions.table.numpy()
    spec.decoder.position_encodings.encodings = (network.target_positions.table + network.modes[0]).numpy()
    norm(spec.encoder.layer_norm, network.encoder_norm)
    norm(spec.decoder.layer_norm, network.decoder_norm)
    for theirs, ours in zip(
        [*spec.encoder.layer, *spec.decoder.layer], [*network.encoder, *network.decoder], strict=True
    ):
        inner = ours.self_attention
        linear(theirs.self_attention.linear[0], inner.query, inner.key, inner.value)
        linear(theirs.self_attention.linear[1], inner.output)
        norm(theirs.self_attention.layer_norm, ours.around_self_attention.norm)
        linear(theirs.ffn.linear_0, ours.feed_forward.expand)
        linear(theirs.ffn.linear_1, ours.feed_forward.contract)
        norm(theirs.ffn.layer_norm, ours.around_feed_forward.norm)
        if hasattr(ours, "cross_attention"):
            inner = ours.cross_attention
            for into, layers in zip(
                theirs.attention.linear, [[inner.query], [inner.key, inner.value], [inner.output]], strict=True
            ):
                linear(into, *layers)
            norm(theirs.attention.layer_norm, ours.around_cross_attention.norm)
    names = [str(token) for token in range(len(table))]
    spec.register_source_vocabulary(names)
    spec.register_target_vocabulary(names)
    spec.config.bos_token = spec.config.decoder_start_token = "1"
    spec.config.eos_token, spec.config.unk_token = "2", "4"
    spec.validate()
    spec.optimize()
    spec.save(str(folder))

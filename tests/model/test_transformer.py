import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from explorer.data.batching import pad
from explorer.model.attention import attention
from explorer.model.audio import AudioShape
from explorer.model.cache import Cache
from explorer.model.config import ModelConfig
from explorer.model.layers import make_norm
from explorer.model.masks import look_ahead_mask
from explorer.model.modes import Mode
from explorer.model.positions.rotary import rotate
from explorer.model.positions.sinusoidal import angles, sinusoids
from explorer.model.probe import NO_PROBE, Probe
from tests.helpers import network

tokens = st.lists(st.integers(5, 19), min_size=1, max_size=9).map(torch.tensor)
settings = st.fixed_dictionaries(
    {
        "norm": st.sampled_from(["before", "after"]),
        "positions": st.sampled_from(["sinusoidal", "learned", "relative", "rotary", "none"]),
        "residuals": st.booleans(),
        "scale_scores": st.booleans(),
        "causal_mask": st.booleans(),
    }
)
close = torch.testing.assert_close


def run(model, sources, targets, mode=Mode.AR, probe=NO_PROBE):
    target, present = pad(targets)
    return model.decode(target, model.encode(*pad(sources), probe), mode, present, probe=probe)


def copy_attention(ours, theirs):
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    theirs.in_proj_bias.data = torch.cat([ours.query.bias, ours.key.bias, ours.value.bias])
    theirs.out_proj = ours.output


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("norm", ["before", "after"])
@pytest.mark.parametrize("mode", [Mode.AR, Mode.EXACT])
def test_equals_torch_transformer_on_the_same_weights(norm, mode):
    ours = network(norm=norm, quick=False)
    theirs = nn.Transformer(16, 2, 2, 2, 24, dropout=0, batch_first=True, norm_first=norm == "before")
    theirs.encoder.norm, theirs.decoder.norm = ours.encoder_norm, ours.decoder_norm
    for our, their in zip(
        [*ours.encoder, *ours.decoder], [*theirs.encoder.layers, *theirs.decoder.layers], strict=True
    ):
        sublayers = list(our.children())[1::2]
        for index, sublayer in enumerate(sublayers, start=1):
            setattr(their, f"norm{index}", sublayer.norm)
        copy_attention(our.self_attention, their.self_attn)
        if len(sublayers) == 3:
            copy_attention(our.cross_attention, their.multihead_attn)
        their.linear1, their.linear2 = our.feed_forward.expand, our.feed_forward.contract

    def embed(ids):
        return ours.embedding.table[ids] * 4 + sinusoids(ids.size(1), 16, 100)

    sources, targets = [torch.arange(5, 12), torch.arange(9, 12)], [torch.arange(5, 7), torch.arange(10, 15)]
    (source, heard), (target, present) = pad(sources), pad(targets)
    expected = theirs(
        embed(source),
        embed(target) + ours.modes[mode],
        tgt_mask=torch.ones(5, 5, dtype=torch.bool).triu(1) if mode is Mode.AR else None,
        src_key_padding_mask=~heard,
        memory_key_padding_mask=~heard,
        tgt_key_padding_mask=~present,
    )
    close(ours(source, target, mode)[present], (expected @ ours.embedding.table.T)[present])


def test_rotary_positions_equal_those_of_transformers_gpt_j():
    from transformers.models.gptj.modeling_gptj import apply_rotary_pos_emb, create_sinusoidal_positions

    x = torch.randn(2, 3, 9, 8)
    sin, cos = create_sinusoidal_positions(9, 8)[None].split(4, dim=-1)
    close(rotate(x, angles(9, 8, 10_000)), apply_rotary_pos_emb(x.transpose(1, 2), sin, cos).transpose(1, 2))


def test_rotary_scores_depend_on_the_distance_alone():
    probe = Probe(("encoder.0.self.products",))
    network(positions="rotary").encode(torch.tensor([[7] * 6]), None, probe)
    (products,) = probe.seen.values()
    close(products[..., :-1, :-1], products[..., 1:, 1:])
    assert not products[0, 0, 0, 0].isclose(products[0, 0, 0, 1])


def test_sinusoids_follow_the_papers_formula():
    table = sinusoids(50, 16, 10_000)
    for position, pair in [(0, 0), (7, 3), (49, 7)]:
        angle = position / 10_000 ** (2 * pair / 16)
        assert table[position, 2 * pair : 2 * pair + 2].tolist() == pytest.approx(
            [math.sin(angle), math.cos(angle)], abs=1e-5
        )


@given(settings, tokens, tokens, st.sampled_from(Mode))
def test_fused_equals_explicit_attention(chosen, source, target, mode):
    model, probe = network(**chosen), Probe(("weights",))
    close(run(model, [source], [target], mode), run(model, [source], [target], mode, probe), atol=1e-4, rtol=1e-4)
    assert len(probe.seen) == 6


@given(settings, tokens, tokens, st.integers(1, 3))
def test_cached_equals_uncached(chosen, source, target, chunk):
    model, cache = network(**chosen), Cache()
    memory = model.encode(*pad([source]))
    parts = [model.decode(part[None], memory, Mode.AR, cache=cache) for part in target.split(chunk)]
    close(torch.cat(parts, dim=1), run(model, [source], [target]), atol=1e-4, rtol=1e-4)


@given(settings, tokens, tokens, tokens, tokens, st.sampled_from(Mode))
def test_alone_equals_in_a_padded_batch(chosen, source, target, other_source, other_target, mode):
    model = network(**chosen)
    together = run(model, [source, other_source], [target, other_target], mode)[0, : len(target)]
    close(together, run(model, [source], [target], mode)[0], atol=1e-4, rtol=1e-4)
    lengths = [model.length_predictor(model.encode(*pad(batch)))[0] for batch in ([source], [source, other_source])]
    close(*lengths, atol=1e-4, rtol=1e-4)


@given(st.integers(1, 70), st.integers(1, 70))
def test_a_clip_alone_equals_the_clip_in_a_padded_batch(frames, others):
    shape = AudioShape(100, 10, 9, 8)
    model, clip = network(audio=shape), torch.randn(frames, 10)
    alone, together = model.encode(*pad([clip])), model.encode(*pad([clip, torch.randn(others, 10)]))
    assert alone.states.size(1) == together.is_real[0].sum() == shape.positions(frames)
    close(together.states[0, : shape.positions(frames)], alone.states[0], atol=1e-4, rtol=1e-4)


def test_a_later_token_changes_earlier_slots_only_in_nat():
    model, source = network(), [torch.arange(5, 10)]
    first, second = [torch.tensor([1, 6, 7, 8])], [torch.tensor([1, 6, 7, 9])]
    assert run(model, source, first)[0, :3].equal(run(model, source, second)[0, :3])
    assert not run(model, source, first, Mode.EXACT)[0, 0].allclose(run(model, source, second, Mode.EXACT)[0, 0])


def test_the_mask_setting_affects_training_only():
    model, source = network(causal_mask=False), [torch.arange(5, 10)]
    first, second = [torch.tensor([1, 6, 7])], [torch.tensor([1, 6, 9])]
    assert run(model, source, first)[0, 0].equal(run(model, source, second)[0, 0])
    assert not run(model.train(), source, first)[0, 0].allclose(run(model, source, second)[0, 0])


def test_layer_norm_uses_the_population_deviation():
    assert make_norm(ModelConfig(width=8, heads=2)).__class__(4)(torch.tensor([1.0, 0, 0, 0]))[
        0
    ].item() == pytest.approx(1.732, abs=1e-3)


def test_new_queries_see_every_cached_key():
    assert look_ahead_mask(2, 2, torch.device("cpu")).tolist() == [[True, True, True, False], [True] * 4]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("fused", [True, False])
def test_large_scores_and_a_fully_masked_row_give_no_nan(dtype, fused):
    x = torch.full((1, 1, 2, 64), 100.0, dtype=dtype)  # its products overflow float16
    mask, module = torch.tensor([[True, True], [False, False]]), network().encoder[0].self_attention
    mixed = module.attend(x, x, x, mask, None, NO_PROBE) if fused else attention(x, x, x, mask)[0]
    assert mixed[0, 0, :, 0].tolist() == [100, 0]


@pytest.mark.parametrize("record", [(), ("weights",)])
def test_a_head_switched_off_equals_its_output_weights_zeroed(record):
    model, batch = network(), ([torch.arange(5, 10)], [torch.arange(5, 8)])
    off = Probe(record, {"decoder.1.cross.heads": lambda x: x * torch.tensor([1, 0])[:, None, None]})
    ablated = run(model, *batch, probe=off)
    model.decoder[1].cross_attention.output.weight[:, 8:] = 0
    close(ablated, run(model, *batch))


def test_impossible_settings_say_what_to_change(refused):
    assert "30" in refused("width_heads", ModelConfig, width=30, heads=4)
    assert "before, after" in refused("setting_choice", ModelConfig, norm="pre")
    refused("rotary_width", network, positions="rotary", width=10)
    refused("setting_whole", ModelConfig, heads=True)
    refused("setting_number", ModelConfig, dropout=float("nan"))

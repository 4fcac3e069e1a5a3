"""What is shown, held against the model's tensors."""

import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import plotly.graph_objects as go
import pytest
import torch

import explorer
from explorer.data.audio import power_spectrum, to_mel
from explorer.decoding import DECODERS
from explorer.inference.replay import Head
from explorer.messages import Voice, say
from explorer.model.modes import Mode
from explorer.training.comparing import Entrant, compare
from explorer.training.held_out import held_out_data
from explorer.views.axes import SourceAxis
from explorer.views.cell import attention_row, explain_cell
from explorer.views.comparison import comparison
from explorer.views.heads import describe_heads, interest
from explorer.views.inside.page import Chosen, inside
from explorer.views.inside.route import route
from explorer.views.lanes import Lane
from explorer.views.maps import Maps
from explorer.views.nodes import percent
from explorer.views.player import player
from explorer.views.plots import accuracy_figure, loss_figure, overlay_figures
from tests.helpers import heatmaps, spoken, text_of, unpack, walk, write_audio

SENTENCE = "Los niños están jugando cerca del río."


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_audio(tmp_path_factory.mktemp("clip") / "a.wav", np.concatenate([spoken("27182"), spoken("81")]), 8000)


@pytest.fixture(scope="module")
def traces(load, clip):
    def trace_of(name, decoder="greedy"):
        if name == "variant":
            settings = {"norm": "after", "residuals": False, "positions": "learned", "scale_scores": False}
            return explorer.train("reverse", steps=2, device="cpu", **settings).decode("1234", "nat-length")
        if name == "rotary":
            return explorer.train("reverse", steps=2, device="cpu", positions="rotary").decode("1234", "beam")
        source = {"translate": SENTENCE, "google-t5/t5-small": "translate English to German: Good night."}.get(
            name, clip
        )
        return load(name).decode(source, decoder)

    return trace_of


@pytest.mark.parametrize("decoder", DECODERS)
def test_every_frame_of_the_player_holds_the_traces_own_numbers(load, clip, decoder):
    model, source = (load("speech"), clip) if decoder == "ctc" else (load("translate"), SENTENCE)
    trace = model.decode(source, decoder, **{"reference": "The boys play."} if decoder == "teacher-forced" else {})
    (lane,) = json.loads(json.dumps(player([Lane(Maps(trace))], "", say, budget=10**7)))["lanes"]
    assert len(lane["frames"]) == trace.passes
    for step, frame in enumerate(lane["frames"]):
        for place, hypothesis in enumerate(frame["hypotheses"]):
            shown, slots = [lane["slots"][index] for index in hypothesis["slots"]], trace.pick(step, place)[1]
            assert [(s["token"], s["shade"]) for s in shown] == [
                (slot.written, round(slot.probability, 3)) for slot in slots
            ]
            labels = [" → ".join(map(trace.tokenizer.label, slot[:2])) for slot in slots]
            assert decoder == "ctc" or [s["label"] for s in shown] == labels
            for kind in ("decoder", "cross"):
                sent, expected = lane["weights"][f"{kind}.1.2"], trace.attention(kind, step, place)[1, 2]
                rows = unpack(sent["data"], "<u2").reshape(-1, sent["keys"])[[s["row"] for s in shown]] / 65535
                np.testing.assert_allclose(rows[:, : expected.shape[1]], expected, atol=2e-5)
            assert [sent["peaks"][s["row"]] for s in shown] == expected.argmax(axis=1).tolist()


def test_the_player_opens_on_a_head_that_shows_the_task(load):
    maps = Maps(load("reverse").decode("31415926"))
    weights = maps.sheet(maps.most_telling("cross"))
    assert (weights[:-1].argmax(axis=1) == np.arange(7, -1, -1)).mean() >= 0.75
    sharp, flat = interest(np.stack([np.eye(6), np.full((6, 6), 1 / 6)]), "cross")
    assert sharp > flat == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("weights", "kind", "expected"),
    [
        (np.eye(6), "encoder", "itself"),
        (np.eye(6, k=-1) + np.diag([1, 0, 0, 0, 0, 0]), "decoder", "previous"),
        (np.eye(6, k=1) + np.diag([0, 0, 0, 0, 0, 1]), "encoder", "next"),
        (np.eye(6)[[0] * 6], "decoder", "first"),
        (np.eye(6)[[5] * 4], "cross", "end"),
        (np.eye(6), "cross", "diagonal"),
        (np.eye(6)[::-1], "cross", "backwards"),
        (np.tril(np.ones((9, 9))) / np.arange(1, 10)[:, None], "decoder", "spread"),
        (np.eye(6)[[2, 4, 1, 3, 2, 1]], "cross", "focused"),
    ],
)
def test_heads_are_described_by_their_pattern(weights, kind, expected):
    assert describe_heads(weights[None], kind, "end")[0].key == f"head.{expected}"


def test_a_percentage_never_rounds_doubt_away():
    assert list(map(percent, [0, 1e-6, 0.004, 0.5, 0.997, 0.99999, 1])) == [
        "0%",
        "<0.1%",
        "0.4%",
        "50%",
        "99.7%",
        ">99.9%",
        "100%",
    ]


def test_cross_attention_moves_along_the_sound_and_a_token_plays_its_own_word(load, tmp_path):
    words = [spoken(digit) for digit in "2718"]
    trace = load("speech").decode(write_audio(tmp_path / "a.wav", np.concatenate(words), 8000))
    maps, ends = Maps(trace), np.cumsum([0, *map(len, words)]) / 8000
    assert trace.text == "two seven one eight"
    for word, row in enumerate(maps.sheet(maps.most_telling("cross"))[:-1]):
        assert ends[word] < np.mean(maps.axis.span(row)) < ends[word + 1]
    assert maps.axis.describe(say)["ticks"][-1] == (1, f"{ends[-1]:.2f} s")


def test_whisper_is_sent_pooled_with_its_padding_as_one_column(traces):
    trace = traces("openai/whisper-tiny")
    maps, axis = Maps(trace), SourceAxis(trace.source)
    sent = player([Lane(maps)], "", say, budget=400_000)
    head = Head("cross", *sent["lanes"][0]["default_heads"]["cross"])
    assert head in trace.replay.aligned and sent["keys"]["labels"][-1] == "padding" and len(json.dumps(sent)) < 1e6
    assert axis.group > 1 and axis.seconds[-1] == pytest.approx(trace.source.clip.seconds, abs=0.011)
    np.testing.assert_allclose(
        maps.sheet(head)[:, -1], trace.attention("cross")[head[1:]][:, axis.real :].sum(axis=1), atol=1e-4
    )
    np.testing.assert_allclose(maps.sheet(Head("encoder", 1, 2)).sum(axis=1), 1, atol=2e-3)


def test_the_paper_preset_at_128_tokens_sends_under_5_megabytes():
    from explorer.ui.panels.decode import BUDGET

    model = explorer.train(
        "copy", preset="paper", steps=1, batch_size=1, device="cpu", on_progress=lambda _: True, data=None
    )
    source = "1234567890" * 12 + "1234567"
    lanes = [
        Lane(Maps(model.decode(source, "teacher-forced", reference=source))),
        Lane(Maps(model.decode(source, "nat-length", length=128))),
    ]
    sent = player(lanes, "", say, BUDGET)
    thumbnails = [lanes[0].maps.thumbnail(head, 0, 0) for head in lanes[0].maps.heads()]
    assert not sent["whole"] and len(json.dumps([sent, thumbnails])) < 5e6


def numbers(nodes, name):
    text = next(text_of(node[2]) for node in walk(nodes) if node[1].get("id") == name)
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]


@pytest.mark.parametrize("name", ["translate", "speech", "rotary", "google-t5/t5-small"])
@pytest.mark.parametrize("kind", ["encoder", "decoder", "cross"])
def test_a_cells_arithmetic_is_the_models(traces, name, kind):
    trace, head = traces(name), Head(kind, 1, 2)
    maps, step = Maps(trace), trace.output.winner[0]
    trace = replace(trace, output=replace(trace.output, winner=(step, 0)))
    row, weights = attention_row(maps, head, step, 0, 2), trace.attention(kind)[1, 2, 2]
    scale = len(row.query) ** -0.5 if maps.config.scale_scores else 1
    scores = row.keys @ row.query * scale + (0 if row.bias is None else row.bias)
    np.testing.assert_allclose(scores.masked_fill(~row.visible, -np.inf).softmax(dim=0), weights, atol=1e-4)
    np.testing.assert_allclose(torch.tensor(weights) @ row.values, row.output, atol=1e-3)

    nodes = explain_cell(maps, head, step, 0, (2, 1), say)
    product, mixed = heatmaps(nodes)
    assert numbers(nodes, "cell-product")[-1] == pytest.approx(float(product["q"] @ product["k"]), abs=2e-3)
    assert numbers(nodes, "cell-score")[-1] == pytest.approx(float(scores[1]), abs=2e-3)
    top, bottom, weight = numbers(nodes, "cell-weight")
    assert weight == pytest.approx(weights[1], abs=6e-4) and top / bottom == pytest.approx(weight, abs=2e-3)
    *parts, output = mixed.values()
    np.testing.assert_allclose(sum(parts), output, atol=1e-3)


@pytest.mark.parametrize("name", ["rotary", "google-t5/t5-small"])
def test_the_encoders_heatmap_is_what_its_forward_pass_computed(traces, name):
    trace = traces(name)
    np.testing.assert_allclose(
        trace.attention("encoder")[1], trace.replay.encoder("weights")["encoder.1.self.weights"][0], atol=1e-5
    )


def test_the_rotation_stop_shows_a_rotation_by_the_stated_angles(traces):
    (shown,) = heatmaps(inside(Maps(traces("rotary")), 0, (0, 0, 0), Chosen("encoder.self.rotation", 0, 3), say))
    before, after = (shown[name].astype(np.float64).view(complex) for name in ("q", "R q"))
    np.testing.assert_allclose(after, before * np.exp(1j * 3 / 10 ** (np.arange(0, 16, 2) / 16)), atol=1e-4)


def test_repeated_tokens_each_have_a_row_in_the_mixture(load):
    maps = Maps(load("copy").decode("111111"))
    assert len(heatmaps(explain_cell(maps, Head("encoder", 0, 0), 0, 0, (1, 1), say))[1]) == 4 + 2


def test_a_pooled_cell_gives_the_total_that_the_map_shows(load, tmp_path):
    maps = Maps(load("speech").decode(write_audio(tmp_path / "a.wav", np.tile(spoken("271828"), 4), 8000)))
    column = int(maps.sheet(head := Head("cross", 1, 1), 0, 0)[0].argmax())
    count, total = numbers(explain_cell(maps, head, 0, 0, (0, column), say), "cell-total")
    assert count > 1 and total == pytest.approx(maps.sheet(head, 0, 0)[0, column], abs=6e-4)


def test_the_sound_stops_formula_gives_its_spectrogram_and_whispers_guess_is_explained(traces, load):
    trace = traces("speech")
    power = to_mel(
        power_spectrum(trace.source.clip.samples, trace.source.clip.config), trace.source.clip.config
    ).numpy()
    assert "x = 1 + 2 · max(dB, −50) / 50" in text_of(
        inside(Maps(trace), 0, (0, 0, 0), Chosen("encoder.sound", 0, 0), say)
    )
    decibels = 10 * np.log10(power / power.max() + 1e-20)
    np.testing.assert_allclose(trace.source.clip.spectrogram, 1 + 2 * np.maximum(decibels, -50) / 50, atol=1e-4)
    hiss = load("openai/whisper-tiny").decode(np.random.default_rng(0).normal(0, 0.01, 16_000).astype(np.float32))
    lens = text_of(inside(Maps(hiss), 0, (2, 0, 0), Chosen("decoder.lens", 0, 0), say))
    assert "<|nocaptions|> ✗" in lens and f"likeliest allowed {hiss.tokens[0]}" in lens


def test_an_exported_page_names_the_model_and_each_alteration(load, tmp_path, monkeypatch):
    def page(trace):
        trace.save_html(tmp_path / "a.html")
        return (tmp_path / "a.html").read_text("utf-8")

    model = load("reverse")
    text = page(model.at(model.snapshots[1]).decode("1234", off=[("cross", 0, 1)], prefix="9"))
    for words in ("Model: reverse", "at training step", "Cross-attention, layer 1, head 2", "1 was forced to be “9”"):
        assert words in text and words not in page(model.decode("1234")).replace("Model: reverse", "")
    assert "“7” was pinned to slot 2" in page(model.decode("1234", "mask-predict", edits=[(1, 1, "7")]))
    monkeypatch.setattr("explorer.views.page.BUDGET", 0)
    assert "The others are left out" in page(model.decode("1234"))


def test_a_masked_cell_says_so(traces):
    nodes = explain_cell(Maps(traces("translate")), Head("decoder", 0, 0), 4, 0, (1, 3), say)
    assert "mask hides this key, because" in text_of(nodes) and numbers(nodes, "cell-weight")[-1] == 0


@pytest.mark.parametrize(
    "name", ["translate", "speech", "variant", "rotary", "google-t5/t5-small", "openai/whisper-tiny"]
)
def test_every_stop_shows_formula_shape_and_real_source(traces, name):
    maps = Maps(traces(name))
    for index, stop in enumerate(route(maps.trace.replay.network)[:-1]):  # the last is a panel of its own
        nodes = inside(maps, 0, (maps.trace.passes - 1, 0, 0), Chosen(stop.name, 1, 2), Voice(["en", "zh"][index % 2]))
        classes = {node[1].get("class") for node in walk(json.loads(json.dumps(nodes)))}
        code = [text_of(node[2]) for node in walk(nodes) if node[0] == "code"]
        assert (
            {"formula", "shape"} <= classes and code and all("def " in lines and '"""' not in lines for lines in code)
        ), stop


def test_the_walk_adds_up_from_stop_to_stop(traces):
    trace = traces("translate")
    maps, network = Maps(trace), trace.replay.network

    def at(stop):
        return inside(maps, 0, (3, 0, 2), Chosen(f"decoder.{stop}", 0, 0), say)

    close = np.testing.assert_allclose
    (embedded,), (placed, _), (normed,), (summed,) = map(
        heatmaps, map(at, ["embedding", "positions", "self.norm", "self.sum"])
    )
    close(embedded["x"], network.embedding.table[trace.pick(3)[1][2].read].detach() * 192**0.5, rtol=1e-5)
    close(embedded["x"] + placed["P[2]"] + placed["mode"], placed["sum"], atol=1e-4)
    close(normed["x"], placed["sum"])
    mean, deviation = map(float, re.search(r"μ = (\S+),\s+σ = (\S+)", text_of(at("self.norm"))).groups())
    norm = network.decoder[0].around_self_attention.norm
    close(
        (normed["x"] - mean) / deviation * norm.weight.detach().numpy() + norm.bias.detach().numpy(),
        normed["y"],
        atol=0.01,
    )
    _, weights, heads, joined = heatmaps(at("self.attention"))
    close(np.concatenate(list(heads.values())), joined["concat"])
    close(weights["head 2"][:3], trace.attention("decoder")[0, 1, 2, :3], atol=1e-4)
    close(summed["x"] + joined["y"], summed["x + y"], atol=1e-4)
    slot = trace.pick(3)[1][2]
    for stop in ("softmax", "lens"):
        assert re.search(
            rf"{trace.tokenizer.label(slot.written)} [\d. ]*{percent(slot.probability)}", text_of(at(stop))
        )
    masks = [
        np.isnan(unpack(node[1]["heatmap"]["data"], "<f4")).reshape(6, 6)
        for node in walk(at("masks"))
        if "heatmap" in node[1]
    ]
    assert not masks[0].any() and masks[1].tolist() == [[False] * 3 + [True] * 3] * 6
    assert (masks[2] == np.triu(np.ones((6, 6)), 1)).all() and trace.steps[3].mode is Mode.AR


def test_figures_are_valid_plotly_and_names_stay_text(load):
    checkpoint = load("two-answers").checkpoint
    engine, history = checkpoint.engine, checkpoint.history
    entrants = [Entrant(name, engine, held_out_data(checkpoint, [])) for name in ("a", "b")]
    compared = [compare(entrants, swept, ["exact"], 8) for swept in ("", "beam")]
    shown = [node for found in compared for node in comparison(found, "exact", lambda *_: {}, say)]
    figures = [node[1]["figure"] for node in walk(shown) if "figure" in node[1]]
    figures += [
        loss_figure(history, 9, True, say, 3),
        accuracy_figure(history, 9, True, "exact", say),
        *overlay_figures([("<b>x", history)], say),
    ]
    drawn = [go.Figure(figure) for figure in figures]
    assert len(drawn) == 10 and drawn[-1].data[0].name == "&lt;b&gt;x"
    assert [point.y[0] for point in drawn[0].data] == [it.score.metrics["exact"] for it in compared[0].entries]


def test_a_notebook_cell_is_one_frame_with_the_page_inside(load, refused):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    trace = load("reverse").decode("1234")
    parser.feed(trace._repr_html_())
    assert [tag for tag, _ in tags] == ["div", "iframe"] and "<title>1234 → 4321</title>" in tags[1][1]["srcdoc"]
    refused("beside", trace.save_html, "unused.html", beside=load("reverse").decode("5678"))

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.analysis.differences import first_difference
from explorer.analysis.ranking import log_probability
from explorer.inference.replay import Head
from explorer.messages import say
from explorer.own_code.marks import PART_NAMES
from explorer.views.lanes import Lane
from explorer.views.maps import Maps
from explorer.views.player import player
from tests.own_code.functions import STEP_BY_STEP, TENSORS, unmasked

SMALL = {"steps": 6, "width": 16, "heads": 2, "feed_forward": 16, "device": "cpu", "on_progress": lambda _: None}
WRONG = {
    "attention": unmasked,
    "look_ahead_mask": lambda length: torch.ones(length, length, dtype=torch.bool).tril(1),
    "sinusoidal_positions": lambda *sizes: TENSORS["sinusoidal_positions"](*sizes).flip(1),
    "layer_norm": lambda x, gain, bias: (x - x.mean(-1, True)) / x.std(-1, keepdim=True) * gain + bias,
    "split_heads": lambda x, heads: x.view(len(x), heads, x.size(1), -1),
    "join_heads": lambda x: x.reshape(len(x), x.size(2), -1),
    "feed_forward": lambda x, w1, b1, w2, b2: (x @ w1 + b1) @ w2 + b2,
}


def parts(functions):
    return {name: functions[name] for name in PART_NAMES}


@pytest.mark.parametrize("functions", [TENSORS, STEP_BY_STEP], ids=["tensors", "step by step"])
@pytest.mark.parametrize("decoder", ["greedy", "beam", "mask-predict", "draft-verify"])
def test_right_parts_give_the_built_in_numbers(load, functions, decoder):
    model, source = load("translate"), "Mi hermana perdió su libro."
    own, ours = model.using(**parts(functions)).decode(source, decoder), model.decode(source, decoder)
    assert (own.text, own.passes) == (ours.text, ours.passes) and first_difference(own) is None
    for kind in ("encoder", "decoder", "cross"):
        np.testing.assert_allclose(own.attention(kind), ours.attention(kind), atol=1e-4)


@given(st.lists(st.text("0123456789", min_size=1, max_size=12), min_size=1, max_size=4))
@pytest.mark.filterwarnings("ignore")
def test_right_parts_decode_a_padded_batch_alike(load, sources):
    assert load("sort").using(**parts(TENSORS)).predict(sources) == load("sort").predict(sources)


@pytest.mark.parametrize("decoder", ["greedy", "nat-length", "mask-predict", "draft-verify"])
def test_a_missing_mask_gives_the_same_output_alone_and_in_a_batch(load, decoder):
    model, sources = load("add").using(attention=unmasked), ["1+2", "128+367", "999+999", "58+476", "99+1", "10+1"]
    assert model.predict(sources, decoder) == [model.decode(source, decoder).text for source in sources]


@pytest.mark.parametrize("name", PART_NAMES)
def test_the_first_difference_is_in_the_part_that_is_wrong(load, name, tmp_path):
    model = load("reverse")
    trace = model.using(**parts(TENSORS) | {name: WRONG[name]}).decode("3141592", "teacher-forced", reference="2951413")
    assert first_difference(trace).part == name
    trace.save_html(tmp_path / "page.html")
    assert "Replaced by your own code: attention, look_ahead_mask" in (tmp_path / "page.html").read_text("utf-8")
    assert model.decode("3141592").text == "2951413" and model.scores and not model.using(**{name: WRONG[name]}).scores


def test_each_pass_shows_the_weights_that_it_really_had(load):
    """Without the mask a later token changes the earlier rows, so neither a cache nor one replay would be true."""
    calls = []

    def spy(query, key, value, mask):
        calls.append(unmasked(query, key, value, mask))
        return calls[-1]

    trace = load("reverse").using(attention=spy).decode("3141592")
    really = [weights[0].numpy() for _, weights in calls[4::4]]  # after 2 encoder layers, the second self-attention
    maps = Maps(trace)
    lane = player([Lane(maps)], "", say, 10**7)["lanes"][0]
    for step, frame in enumerate(lane["frames"]):
        rows = [lane["slots"][slot]["row"] for slot in frame["hypotheses"][0]["slots"]]
        drawn = maps.table(Head("decoder", 1, 2))[rows, : step + 1] / 65535
        np.testing.assert_allclose(drawn, really[step][2], atol=1e-4)
        assert not frame["causal"]
    assert np.triu(drawn, 1).any()
    chances = [slot.probability for slot in trace.pick()[1]]
    assert log_probability(trace, ()) == pytest.approx(np.log(chances).sum(), abs=1e-3)


def test_parts_train_as_the_built_in_ones_do_and_the_model_remembers_them(tmp_path, refused):
    ours = explorer.train("reverse", optimizer="adam", **SMALL)
    own = explorer.train("reverse", using=parts(TENSORS), optimizer="adam", out=tmp_path / "a", **SMALL)
    np.testing.assert_allclose(own.checkpoint.history.losses, ours.checkpoint.history.losses, rtol=2e-3)
    assert "Replaced by" in own.at(0).decode("1234")._repr_html_() and own.scores
    opened = explorer.load(tmp_path / "a", "cpu")
    assert "trained with your own attention" in str(opened.decode("123456").notes[0]) and not opened.scores
    assert opened.using(**parts(TENSORS)).decode("123456").text == own.decode("123456").text
    assert "own code for: attention" in (tmp_path / "a/README.md").read_text("utf-8")


def test_a_run_goes_on_only_with_the_parts_that_it_began_with(tmp_path, refused, every_step):
    stopping = SMALL | {"on_progress": lambda progress: progress.step == 2}
    explorer.train("copy", using={"attention": unmasked}, out=tmp_path, **stopping)
    assert "using" in refused("resume_differs", explorer.train, "copy", out=tmp_path, **SMALL)
    assert explorer.train("copy", using={"attention": unmasked}, out=tmp_path, **SMALL).checkpoint.training.step == 6


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"attention": lambda q, k, v, mask: 1 / 0}, "test_parts.py, line .*ZeroDivisionError"),
        (
            {"attention": lambda q, k, v, mask: (q, q)},
            r"shape of “weights” is \[1, 4, 5, 16\], and should be \[1, 4, 5, 5",
        ),
        ({"attention": lambda q, k, v: None}, "TypeError"),
        ({"layer_norm": lambda x, gain, bias: x / 0}, "NaN or infinity"),
        ({"layer_norm": lambda x, gain, bias: None}, "but it is None"),
        ({"look_ahead_mask": lambda length: torch.ones(length, length).tril()}, "torch.bool"),
        ({"softmax": unmasked}, "not a part that can be replaced"),
        ({"attention": 3}, "A function is wanted"),
    ],
)
def test_a_fault_is_told_with_its_place(load, given, words):
    with pytest.raises(explorer.ExplorerError, match=words):
        load("reverse").using(**given).decode("1234")


def test_a_part_that_the_model_lacks_or_that_cannot_learn_is_refused(load):
    with pytest.raises(explorer.ExplorerError, match="another kind of positions"):
        load("dates").using(sinusoidal_positions=TENSORS["sinusoidal_positions"])
    with pytest.raises(explorer.ExplorerError, match="No gradient"):
        explorer.train("copy", using={"feed_forward": lambda x, *weights: x.detach()}, **SMALL)
    assert explorer.train("copy", using={"layer_norm": lambda x, gain, bias: x}, **SMALL).scores  # unused weights
    assert "using" not in repr(load("copy").using(attention=unmasked).using(attention=None))

from itertools import groupby, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.decoding.ctc import Ctc
from explorer.decoding.model import Model
from explorer.model.cache import Memory
from explorer.model.ctc import EMPTY, ctc_loss, stretch
from explorer.tasks.speech import spoken_example

SMALL = {"steps": 5, "width": 16, "heads": 2, "feed_forward": 16, "device": "cpu", "on_progress": lambda _: None}


def test_the_loss_sums_every_row_that_collapses_to_the_target():
    logits = torch.randn(1, 5, 3, generator=torch.Generator().manual_seed(0))
    chances, target = logits[0].softmax(dim=-1), [1, 1, 2]
    rows = (row for row in product(range(3), repeat=5) if [x for x, _ in groupby(row) if x != EMPTY] == target)
    total = sum(chances[range(5), row].prod() for row in rows)
    torch.testing.assert_close(
        ctc_loss(logits, torch.tensor([5]), torch.tensor([target]), torch.tensor([3])), -total.log()
    )


@given(st.integers(1, 9), st.integers(1, 9))
def test_each_slot_gets_the_mean_of_its_own_part_whatever_the_padding(source, slots):
    states = torch.randn(1, 12, 4, generator=torch.Generator().manual_seed(0))
    memory, target = Memory(states, torch.arange(12)[None] < source, ()), 3 * (torch.arange(10)[None] < slots)
    finely = states[0, :source].repeat_interleave(slots, dim=0)
    torch.testing.assert_close(stretch(memory, target)[0, :slots], finely.view(slots, source, 4).mean(dim=1))


def test_over_sound_each_word_is_written_where_it_is_spoken(load):
    model, sound = load("speech"), spoken_example("en:31145", 8000)
    trace = model.decode(sound, "ctc")
    mode, slots = trace.pick()
    assert (trace.text, trace.passes) == ("three one one four five", 1) and trace.attention("cross").shape[2] == len(
        slots
    )
    times = [float(label[:-2]) for label in trace.read_labels(mode, [slot.read for slot in slots])]
    ends = [len(spoken_example(f"en:{'31145'[:count]}", 8000)) / 8000 for count in range(1, 6)]
    written = [time for time, slot in zip(times, slots, strict=True) if slot.mark == ""]
    assert np.searchsorted(ends, np.array(written) + 0.1).tolist() == [0, 1, 2, 3, 4]
    others = [spoken_example(name, 8000) for name in ("en:7", "en:902418")]
    assert model.predict([sound, *others], "ctc") == model.predict([sound, *others])


def test_a_run_learns_it_when_asked_and_older_models_lack_it(load, refused, tmp_path):
    explorer.train("copy", ctc=True, out=tmp_path, **SMALL)
    model = explorer.load(tmp_path, "cpu")
    assert model.checkpoint.training.status == "finished" and "∅" in model.decode("1234", "ctc")._repr_html_()
    assert "ctc" not in explorer.train("copy", **SMALL).decoders
    assert "ctc=True" in refused("no_ctc", load("reverse").decode, "1234", "ctc")


@pytest.mark.parametrize(("row", "tokens"), [([5, 5, 0, 5, 6, 6], [5, 5, 6]), ([0, 0], []), ([0, 7, 0], [7])])
def test_the_collapse(row, tokens):
    model = Model.__new__(Model)
    model.stretched, model.run = len(row), lambda *_: torch.eye(8)[row]
    assert Ctc().decode(model) == tokens

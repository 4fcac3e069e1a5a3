"""Runs that were begun earlier, and what is known about a run when it is looked at later."""

import shutil
from pathlib import Path

import pytest

import explorer

SMALL = {"layers": 1, "width": 8, "heads": 1, "feed_forward": 8, "max_length": 16, "device": "cpu"}


def test_a_run_that_0_1_0_began_goes_on_with_its_own_settings(tmp_path, refused):
    """The fixture was stopped under that release, whose defaults were different. It is never to be remade."""
    out = shutil.copytree(Path(__file__).with_name("unfinished-0.1.0"), tmp_path / "run")
    assert "steps" in refused("resume_differs", explorer.train, "reverse", out=out, steps=300, **SMALL)
    assert "width" in refused("resume_differs", explorer.train, "reverse", out=out, device="cpu")
    training = explorer.train("reverse", out=out, **SMALL).checkpoint.training
    assert (training.status, training.step) == ("finished", 200)
    assert training.command.endswith("--steps 200 --learning-rate 0.02 --weight-decay 0.0 --initial-scale 1.0 --seed 0")


def test_a_place_that_cannot_be_written_is_refused_before_training(tmp_path, refused):
    (tmp_path / "file").touch()
    refused("out_unwritable", explorer.train, "copy", out=tmp_path / "file" / "run", on_progress=pytest.fail)


def test_a_snapshot_is_scored_on_the_rows_that_its_run_held_out(tmp_path):
    data = tmp_path / "pairs.csv"
    data.write_text("".join(f"a{number},b{number}\n" for number in range(50)) + "alone\n")
    with pytest.warns(UserWarning, match="Rows skipped: 1"):
        model = explorer.train("pairs", data, steps=4, **SMALL)
    with pytest.warns(UserWarning, match="Rows skipped: 1"):
        (score,) = model.at(0).evaluate(data, ["greedy"])
    assert score.count == model.scores[0].count == 5

"""Runs that were begun earlier, and what is known about a run when it is looked at later."""

import re
import shutil
from pathlib import Path

import pytest
import torch

import explorer
from tests.helpers import SMALL, weights

RELEASED = Path(__file__).with_name("pairs-61863e2")
pytestmark = pytest.mark.usefixtures("every_step")


def stop_at_2(out, **settings):
    explorer.train("copy", out=out, steps=4, on_progress=lambda progress: progress.step == 2, **SMALL, **settings)


def test_a_run_that_0_1_0_began_goes_on_with_its_own_settings(tmp_path, refused):
    """The fixture was stopped under that release, whose defaults were different. It is never to be remade."""
    out = shutil.copytree(Path(__file__).with_name("unfinished-0.1.0"), tmp_path / "run")
    assert "steps" in refused("resume_differs", explorer.train, "reverse", out=out, steps=300, **SMALL)
    assert "width" in refused("resume_differs", explorer.train, "reverse", out=out, preset="tiny")
    training = explorer.train("reverse", out=out, device="cpu").checkpoint.training
    assert (training.status, training.step) == ("finished", 200)
    assert "--steps 200 --learning-rate 0.02 --warmup 20 --momentum 0.9 --embedding-rate 1.0" in training.command
    assert training.command.endswith("--weight-decay 0.0 --initial-scale 1.0 --seed 0")


def test_a_run_on_a_file_that_is_read_differently_now_goes_on_as_it_began(tmp_path):
    """The fixtures were made at commit 61863e2, which took the header for a pair. They are never to be remade."""
    out = shutil.copytree(RELEASED / "unfinished", tmp_path / "run")
    resumed = explorer.train("pairs", RELEASED / "plurals.csv", out=out, device="cpu")
    # A key's bias cannot change a softmax. Its gradient is only rounding noise, which differs between processors.
    found, expected = (
        {name: x for name, x in weights(model).items() if not name.endswith("key.bias")}
        for model in (resumed, explorer.load(RELEASED / "finished", "cpu"))
    )
    torch.testing.assert_close(found, expected, atol=2e-3, rtol=0.05)
    assert "4 steps took" in (out / "README.md").read_text() and not (out / "MODEL_CARD.md").exists()


def test_a_run_goes_on_whatever_its_saved_command_says(tmp_path):
    stop_at_2(tmp_path, seed=5, source_column="--steps 9")
    path = tmp_path / "config.json"
    path.write_text(re.sub(r'"command": ".*"', '"command": "--heads 2 --no-such-flag"', path.read_text()))
    assert explorer.train("copy", out=tmp_path, device="cpu").checkpoint.training.settings["seed"] == 5


def test_a_damaged_resume_file_is_named_and_the_run_goes_on_from_its_weights(tmp_path):
    stop_at_2(tmp_path)
    (tmp_path / "resume.safetensors").write_bytes((tmp_path / "resume.safetensors").read_bytes()[:500])
    steps = []
    with pytest.warns(UserWarning, match="resume.safetensors is damaged"):
        explorer.train("copy", out=tmp_path, device="cpu", on_progress=lambda progress: steps.append(progress.step))
    assert steps == [3, 4]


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


def test_a_mandarin_run_from_before_the_new_voices_goes_on(tmp_path):
    stop = {"on_progress": lambda progress: progress.step == 1}
    explorer.train("speech-mandarin", out=tmp_path, steps=2, batch_size=2, **stop, **SMALL)
    path = tmp_path / "config.json"
    path.write_text(re.sub(r'"data": "\w+"', '"data": "other"', re.sub(r'"augment": false,', "", path.read_text())))
    assert explorer.train("speech-mandarin", out=tmp_path, device="cpu").checkpoint.training.status == "finished"

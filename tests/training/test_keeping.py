"""A trained model is never thrown away, and the user's files are never replaced."""

import json
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest

import explorer
from explorer.cli import main
from explorer.storage.home import home_folder
from tests.helpers import SMALL

pytestmark = pytest.mark.usefixtures("every_step")


def train(out, meanwhile=lambda: None, stop=False):
    """Does something after the second of four steps."""

    def on_progress(progress):
        if progress.step == 2:
            meanwhile()
            return stop

    return explorer.train("copy", out=out, steps=4, on_progress=on_progress, **SMALL)


def step_of(folder):
    return explorer.load(folder).checkpoint.training.step


def named_in(caught):
    return Path(str(caught[0].message).rpartition("“")[2].partition("”")[0])


@pytest.mark.parametrize("name", [".DS_Store", "train.log", "plot.png", "README.md"])
def test_a_file_that_appears_during_the_run_is_left_alone(tmp_path, name):
    train(tmp_path, lambda: (tmp_path / name).write_text("mine"))
    assert step_of(tmp_path) == 4 and (tmp_path / name).read_text() == "mine"


def test_a_folder_that_is_removed_during_the_run_is_made_again(tmp_path):
    train(tmp_path / "a", lambda: shutil.rmtree(tmp_path / "a"))
    assert step_of(tmp_path / "a") == 4


def test_a_second_writer_is_refused_at_its_start(tmp_path, refused, load, python):
    def others():
        refused("out_busy", explorer.train, "copy", out=tmp_path / "a", on_progress=pytest.fail)
        refused("out_busy", load("copy").save, tmp_path / "a", overwrite=True)
        assert "Another run" in python("-m", "explorer", "train", "copy", "--out", "a").stderr

    train(tmp_path / "a", others)
    assert step_of(tmp_path / "a") == 4


def test_a_model_that_cannot_be_saved_where_asked_is_saved_elsewhere_and_returned(tmp_path):
    with pytest.warns(UserWarning, match="instead") as caught:
        model = train(tmp_path, lambda: (tmp_path / "config.json").write_text("{}"))
    assert named_in(caught).is_relative_to(home_folder()) and step_of(named_in(caught)) == 4
    assert model.checkpoint.training.step == 4 and (tmp_path / "config.json").read_text() == "{}"


def test_with_every_disk_full_python_still_gets_the_model_and_the_command_fails(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(OSError(28, "No space left on device")))
    with pytest.warns(UserWarning, match="No space left"):
        assert train(tmp_path / "a").checkpoint.training.step == 4
    assert main(["train", "copy", "--steps", "1", "--out", str(tmp_path / "b"), "--json"]) == 3
    assert json.loads(capsys.readouterr().out)["folder"] is None


@pytest.mark.parametrize(
    ("error", "cause"),
    [(KeyboardInterrupt, lambda: signal.raise_signal(signal.SIGINT)), (ZeroDivisionError, lambda: 1 / 0)],
)
def test_a_run_without_a_folder_that_is_cut_short_is_saved_and_can_go_on(error, cause):
    with pytest.warns(UserWarning, match="cut short") as caught, pytest.raises(error):
        train(None, cause)
    assert step_of(named_in(caught)) == 2 and train(named_in(caught)).checkpoint.training.step == 4


def test_overwrite_replaces_only_our_own_files(tmp_path, load, refused):
    theirs = {"config.json": '{"format": 1}', "README.md": "mine"}
    for name, text in theirs.items():
        (tmp_path / name).write_text(text)
    refused("out_taken", load("copy").save, tmp_path, overwrite=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == theirs
    load("speech").save(folder := tmp_path / "model")
    for name in ("notes.md", "tokenizer.model"):
        (folder / name).write_text("mine")
    load("copy").save(folder, overwrite=True)
    assert "# copy" in (folder / "README.md").read_text() and not (folder / "seen.safetensors").exists()
    assert (folder / "notes.md").read_text() == (folder / "tokenizer.model").read_text() == "mine"


def test_an_edited_card_outlives_a_resume_and_an_overwrite(tmp_path, load):
    train(tmp_path, stop=True)
    (tmp_path / "README.md").write_text(edited := (tmp_path / "README.md").read_text().replace("# copy", "# Mine"))
    train(tmp_path)
    assert "4 steps took" in (tmp_path / "MODEL_CARD.md").read_text()
    load("sort").save(tmp_path, overwrite=True)
    assert (tmp_path / "README.md").read_text() == edited and "# sort" in (tmp_path / "MODEL_CARD.md").read_text()


def test_ctrl_c_during_the_last_save_waits_for_it(tmp_path, monkeypatch):
    presses = [signal.SIGINT]
    monkeypatch.setattr("os.fsync", lambda _: presses and signal.raise_signal(presses.pop()))
    with suppress(KeyboardInterrupt):
        train(tmp_path)
    assert not presses and step_of(tmp_path) == 4


def test_half_a_step_never_replaces_a_whole_save(tmp_path, monkeypatch):
    train(tmp_path, stop=True)
    monkeypatch.setattr("explorer.training.trainer.counts", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(tmp_path)
    assert step_of(tmp_path) == 2

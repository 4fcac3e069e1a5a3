import json
import shutil
from pathlib import Path

import pytest
import torch

import explorer
from explorer.storage import folder
from explorer.storage.sources import BUNDLED, bundled_names
from explorer.tasks import TASKS
from explorer.training.evaluation import comparable
from tests.helpers import zipped


@pytest.mark.parametrize("name", ["reverse", "translate", "speech"])
def test_a_saved_model_opens_whole_from_a_folder_and_from_a_zip(load, name, tmp_path):
    before = load(name).checkpoint
    load(name).save(tmp_path / "mine")
    (tmp_path / "mine.zip").write_bytes(
        zipped({f"mine/{file.name}": file.read_bytes() for file in (tmp_path / "mine").iterdir()})
    )
    for path in (tmp_path / "mine", tmp_path / "mine.zip"):
        after = explorer.load(path, "cpu").checkpoint
        torch.testing.assert_close(
            after.engine.network.state_dict(), before.engine.network.state_dict(), rtol=0, atol=0
        )
        assert folder.serialise(after) == folder.serialise(before)


def test_format_1_still_opens():
    """The fixture is a file of that format, never to be remade."""
    model = explorer.load(Path(__file__).with_name("format-1"), "cpu")
    assert model.predict(["12345", "9876"]) == ["12345", "9876"] and model.snapshots and model.checkpoint.history.losses


def test_a_save_replaces_nothing_silently_and_a_failed_one_leaves_the_old_model(load, tmp_path, refused, monkeypatch):
    load("reverse").save(tmp_path / "mine")
    refused("out_has_model", load("copy").save, tmp_path / "mine")
    refused("out_taken", load("copy").save, tmp_path, overwrite=True)
    with monkeypatch.context() as patched:
        patched.setattr("os.fsync", lambda _: (_ for _ in ()).throw(OSError(28, "No space left on device")))
        assert "No space" in refused("cannot_save", load("copy").save, tmp_path / "mine", overwrite=True)
    assert explorer.load(tmp_path / "mine").checkpoint.task == "reverse" and [p.name for p in tmp_path.iterdir()] == [
        "mine"
    ]
    load("copy").save(tmp_path / "mine", overwrite=True)
    assert (
        explorer.load(tmp_path / "mine").checkpoint.task == "copy"
        and not (tmp_path / "mine" / folder.SNAPSHOTS).exists()
    )


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("newer_format", lambda config: config.update(format=2)),
        ("model_damaged", lambda config: config.pop("tokenizer")),
        ("model_damaged", lambda config: config["model"].update(width=1024, encoder_layers=24)),
        ("model_damaged", lambda config: config["model"].update(width=32)),
        ("setting_whole", lambda config: config["experience"].update(longest_source="many")),
        ("architecture", lambda config: config.pop("format")),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, refused, key, change):
    path = shutil.copytree(BUNDLED / "copy", tmp_path / "mine") / "config.json"
    config = json.loads(path.read_bytes())
    change(config)
    path.write_text(json.dumps(config))
    refused(key, explorer.load, path.parent)


@pytest.mark.parametrize("content", [None, b"", b'{"losses": 3}', b'{"losses": [["a", 1]]}'])
@pytest.mark.parametrize("file", [folder.HISTORY, folder.SNAPSHOTS, folder.SEEN])
def test_the_weights_load_whatever_else_is_damaged(tmp_path, file, content):
    path = shutil.copytree(BUNDLED / "reverse", tmp_path / "mine") / file
    path.write_bytes((BUNDLED / "reverse" / folder.SNAPSHOTS).read_bytes()[:999] if content is None else content)
    with pytest.warns(UserWarning, match=f"{file} is damaged"):
        assert explorer.load(path.parent).decode("1234").text == "4321"


def test_names_that_are_no_model(tmp_path, refused, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    assert "reverse" in refused("model_unknown", explorer.load, "revers")
    refused("model_unknown", explorer.load, "runs/mien")  # the Hub is not asked
    refused("not_a_model", explorer.load, "runs")
    shutil.copytree(BUNDLED / "copy", tmp_path / "reverse")
    assert explorer.load("reverse").checkpoint.task == "copy"


def test_every_task_has_a_small_bundled_model_scored_with_every_decoder(load):
    assert set(bundled_names()) == TASKS.keys() - {"pairs", "recordings"}
    sizes = [path.stat().st_size for path in BUNDLED.rglob("*") if path.is_file()]
    assert max(sizes) < 19e6 and sum(sizes) < 50e6
    for name in bundled_names():
        assert {score.decoder for score in load(name).scores} == set(comparable(load(name).checkpoint.engine))


@pytest.mark.parametrize(
    ("name", "folders"), [("two-answers", []), ("speech", ["fsdd", "speech-commands"]), ("translate", ["tatoeba"])]
)
def test_evaluate_reproduces_the_card(load, request, name, folders):
    paths = [request.getfixturevalue("public_data") / part for part in folders]
    card = {(score.decoder, score.group): score for score in load(name).scores}
    for score in load(name).evaluate(paths, ["greedy", "nat-length"]):
        assert score.metrics == pytest.approx(card[score.decoder, score.group].metrics, abs=0.4)
        assert score.count == card[score.decoder, score.group].count


def test_saving_over_the_working_directory_leaves_it_in_place(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load("reverse").save(".")
    Path(".model.safetensors.partial").write_bytes(b"left by a kill")
    load("copy").save(".", overwrite=True)
    assert explorer.load(Path.cwd()).checkpoint.task == "copy"
    assert {path.name for path in Path().iterdir()} == folder.serialise(load("copy").checkpoint).keys()

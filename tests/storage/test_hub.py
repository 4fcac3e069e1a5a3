import json

import pytest
import yaml
from huggingface_hub import constants

import explorer
from explorer.cli import main
from tests.conftest import ROOT


def test_a_published_model_is_private_and_loads_by_its_id(load, hub, refused, monkeypatch):
    assert load("copy").publish("mine") == "teacher/mine"
    repository = hub["model", "teacher/mine"]
    assert repository["private"] and b"seq2seq-explorer train copy" in repository["files"]["README.md"]
    assert explorer.load("teacher/mine").decode("12345").text == "12345"
    refused("hub_taken", load("reverse").publish, "teacher/mine")
    load("reverse").publish("teacher/mine", overwrite=True)
    assert explorer.load("teacher/mine").decode("12345").text == "54321"
    refused("hub_refused", load("copy").publish, "student/theirs")
    load("copy").publish("student/theirs", token="hf_student")
    refused("hub_unknown", explorer.load, "student/theirs")


def test_a_private_upload_never_lands_in_a_public_repository(load, hub, refused, capsys):
    assert main(["publish", "copy", "teacher/open", "--public", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"id": "teacher/open", "private": False}
    refused("hub_public", load("reverse").publish, "teacher/open", overwrite=True)
    load("copy").publish("teacher/closed")
    refused("hub_private", load("copy").publish, "teacher/closed", private=False, overwrite=True)
    refused("hub_name", load("copy").publish, "teacher/no spaces")


def test_code_and_pickles_are_never_fetched(hub, refused):
    sizes = {"num_layers": 1, "d_ff": 8, "vocab_size": 8}
    t5 = json.dumps({"model_type": "t5", "d_kv": 4, "num_heads": 2, "d_model": 8} | sizes).encode()
    hub["model", "x/pickled"] = {
        "private": False,
        "files": {"config.json": t5, "pytorch_model.bin": b"?", "code.py": b"?"},
    }
    hub["model", "x/bert"] = {
        "private": False,
        "files": {"config.json": b'{"model_type": "bert"}', "model.safetensors": b"?"},
    }
    hub["model", "x/empty"] = {"private": False, "files": {"README.md": b"?"}}
    refused("no_safetensors", explorer.load, "x/pickled")
    assert "bert" in refused("architecture", explorer.load, "x/bert")
    refused("not_a_model", explorer.load, "x/empty")
    refused("hub_unknown", explorer.load, "x/missing")
    assert hub["model", "x/pickled"]["fetched"] == hub["model", "x/bert"]["fetched"] == {"config.json"}


def test_no_network_gets_a_message(load, hub, refused, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    refused("hub_offline", explorer.load, "x/any")
    refused("hub_offline", load("copy").publish, "teacher/mine")


@pytest.mark.filterwarnings("ignore")
def test_deploy_uploads_the_product_and_nothing_else(hub, tmp_path, python):
    assert main(["deploy", "teacher/class", "--hardware", "zero-a10g"]) == 0
    space = hub["space", "teacher/class"]
    assert space["private"] and (space["asked"]["sdk"], space["asked"]["hardware"]) == ("gradio", "zero-a10g")
    assert {name.split("/")[0] for name in space["files"]} == {
        "app.py",
        "requirements.txt",
        "README.md",
        "LICENSE",
        "explorer",
        "checkpoints",
    }
    tracked = {path.relative_to(ROOT).as_posix() for path in (ROOT / "explorer").rglob("*.*") if path.suffix != ".pyc"}
    assert tracked <= space["files"].keys()
    front = yaml.safe_load(space["files"]["README.md"].split(b"---")[1])
    assert (front["sdk"], front["app_file"]) == ("gradio", "app.py")
    assert f"gradio=={front['sdk_version']}" in (ROOT / "constraints.txt").read_text()
    assert main(["deploy", "teacher/class"]) == 2

    for name, content in space["files"].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert python("app.py", "decode", "reverse", "1234", PYTHONPATH="").stdout == "4321\n"


def test_a_free_account_gets_zero_gpu_or_the_hubs_own_reason(hub, monkeypatch, capsys):
    monkeypatch.setenv("HF_TOKEN", "hf_student")
    monkeypatch.setattr("explorer.storage.space.product_files", lambda: {"app.py": b""})
    assert main(["deploy", "student/class", "--hardware", "cpu-basic"]) == 2
    assert "(402): Gradio Spaces on this hardware need a paid plan." in capsys.readouterr().err
    assert main(["deploy", "student/class"]) == 0
    assert hub["space", "student/class"]["asked"]["hardware"] == "zero-a10g"

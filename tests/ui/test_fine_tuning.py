import zipfile

import pytest

from explorer.messages import say
from explorer.ui.state.limits import SHARED
from tests.storage.families import make

pytestmark = pytest.mark.filterwarnings("ignore")


def test_a_hub_model_is_opened_looked_into_and_fine_tuned(start_app, hub, tmp_path):
    (folder := tmp_path / "flan").mkdir()
    make("flan-t5", folder)
    hub["model", "x/flan"] = {"private": False, "files": {path.name: path.read_bytes() for path in folder.iterdir()}}
    page = start_app(model="x/flan", opening=True)
    assert page.ask("trace").error == say("error.model_gone") and "fetched" not in hub["model", "x/flan"]  # a link
    assert "load_named" in str(page.ask("bar").nodes)
    while page.ask("load_named", ["x/flan"]).again:
        pass
    assert not page.scene["opening"] and page.ask("trace").data["model"] == "x/flan"
    assert "x/flan" in str(start_app().ask("bar").nodes)
    shared = start_app(SHARED, model="x/flan", opening=True)
    assert "x/flan" not in str(shared.ask("train").nodes) and "another" not in str(shared.ask("bar").nodes[-1])
    assert shared.ask("trace").error == say("error.model_gone")

    page.set({"train.task": "copy", "train.preset": "large"})
    run = page.train(init="x/flan", steps=2, batch_size=2, width=512, freeze_encoder=True)
    page.until("runs")
    assert page.scene["model"] == run
    shown = str(page.ask("tuning").nodes)
    assert say("tuning.title", name="x/flan") in shown and shown.count("'heatmap':") == 6
    assert "model.safetensors" in zipfile.ZipFile(page.ask("download_for_transformers").download).namelist()

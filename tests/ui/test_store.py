"""Models last: across restarts and browsers, until they are deleted or their stated time is over."""

import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

from explorer.messages import say
from explorer.storage.folder import serialise
from explorer.ui.state.limits import PRIVATE, SHARED
from explorer.ui.store import scratch
from explorer.ui.store.records import Stored
from tests.helpers import WORDS, text_of, zipped

FIXTURE = Path(__file__).with_name("store-1")
TINY = {"steps": 6, "width": 8, "heads": 1, "feed_forward": 8, "encoder_layers": 1, "decoder_layers": 1}


@pytest.fixture
def model_zip(load):
    return zipped(serialise(load("copy").checkpoint))


def listed(page):
    return text_of(page.ask("models").nodes)


def test_a_private_app_keeps_a_model_with_its_card_and_data_for_any_browser(start_app):
    page = start_app(train={"task": "pairs"})
    page.ask("paste_data", ["".join(f"{word}\t{word}s\n" for word in WORDS)])
    run = page.train(**TINY)
    page.until("runs")
    later = start_app(secret="b", model=run)
    assert later.ask("trace").data["lanes"] == page.ask("trace").data["lanes"]
    assert "Finished: 6 steps" in listed(later) and "Held out:" in listed(later)
    later.ask("paste_data", ["unrelated,file"])
    later.ask("start_comparing")
    assert "Greedy 4 " in text_of(later.until("compare").nodes)
    later.ask("reuse_data", run)
    assert "ban bans" in text_of(later.until("train").nodes)
    later.ask("delete_model", run)
    assert "None yet" in listed(page) and not list(page.site.store.folder.glob("own-*"))


def test_store_version_1_opens_and_its_interrupted_run_goes_on(start_app, tmp_path):
    """The fixture is a store of that version, never to be remade."""
    shutil.copytree(FIXTURE, tmp_path / "home")
    page = start_app()
    finished, interrupted = (stored.id for stored in page.site.store.shelf("").all())
    assert "1. Plurals" in listed(page) and "Finished: 6 steps" in listed(page) and "Interrupted" in listed(page)
    page.set({"tab": "train", "model": finished, "train.watch": [finished]})
    assert page.ask("trace").data and "Right answer" in text_of(page.ask("runs").nodes)
    page.ask("continue_run", interrupted)
    assert "Finished: 6 steps" in text_of(page.until("runs").nodes) and page.scene["model"] == interrupted


def test_a_newer_store_is_refused_and_a_damaged_record_hides_no_model(start_app, model_zip, tmp_path, refused):
    page = start_app()
    page.upload("add_model", "a.zip", model_zip)
    next((tmp_path / "home").rglob("record.json")).write_text("{")
    assert say("models.untitled") in listed(page) and page.ask("trace").data
    (tmp_path / "home/store.json").write_text('{"version": 2}')
    refused("newer_format", start_app)


def test_a_shared_app_keeps_each_visitors_own_for_the_stated_time(start_app, model_zip):
    page = start_app(SHARED)
    page.upload("add_model", "secret.zip", model_zip)
    assert "secret.zip" in listed(start_app(SHARED)) and "for 7 days" in listed(page)
    assert "secret" not in listed(start_app(SHARED, "b")) + listed(start_app(PRIVATE))
    (shelf,) = page.site.store.folder.iterdir()
    for days, kept in [(6, True), (8, False)]:
        os.utime(shelf, (time.time() - days * 86400,) * 2)
        start_app(SHARED, "b")
        assert shelf.exists() == kept


def test_a_full_store_says_so_and_removes_nothing(start_app, model_zip):
    page = start_app(replace(PRIVATE, disk_megabytes=1))
    assert not page.upload("add_model", "first.zip", model_zip).error
    assert (
        "is full" in page.upload("add_model", "second.zip", model_zip).error
        and "is full" in page.ask("start_run").error
    )
    assert "first.zip" in listed(page) and "second.zip" not in listed(page)


def test_where_the_disk_does_not_last_the_page_says_so_beside_the_model(start_app, model_zip, monkeypatch, tmp_path):
    for name, value in [("SPACE_ID", "a/b"), ("SEQ2SEQ_EXPLORER_HOME", f"{__file__}/home")]:
        with monkeypatch.context() as patched:
            patched.setenv(name, value)
            page = start_app(SHARED)
        page.upload("add_model", "a.zip", model_zip)
        assert say("models.fleeting") in listed(page) and say("models.fleeting") in text_of(page.ask("bar").nodes)


def test_a_model_that_cannot_be_stored_can_still_be_used_and_downloaded(start_app, monkeypatch):
    monkeypatch.setattr(Stored, "keep_model", lambda *_: (_ for _ in ()).throw(OSError(28, "No space left")))
    page = start_app()
    run = page.train(**TINY)
    assert say("run.unsaved") in text_of(page.until("runs").nodes) and page.ask("download_model", run).download


def test_what_a_killed_app_left_is_removed_at_the_next_start_and_a_living_apps_is_not(start_app, python):
    script = (
        "import os; from explorer.ui.store.scratch import *; print(app_folder(), flush=True); os.kill(os.getpid(), 9)"
    )
    left = Path(python("-c", script).stdout.strip())
    assert left.is_dir()
    start_app()
    python("-c", "from explorer.ui.store.scratch import *; remove_leftovers()")
    assert not left.exists() and scratch.app_folder().exists()


def test_a_hidden_upload_is_trained_on_and_a_damaged_overlay_leaves_the_list(start_app):
    page = start_app()
    page.set({"train.task": "pairs"})
    page.upload("add_data", ".pairs.tsv", "".join(f"a{n}\tb{n}\n" for n in range(40)).encode())
    run = page.train(steps=2)
    assert "Finished" in text_of(page.until("runs").nodes)
    (folder,) = page.site.store.folder.glob(f"**/{run}/model")
    (folder / "model.safetensors").write_bytes(b"damaged")
    (folder / "config.json").touch()
    page.set({"model": None, f"train.overlay.{run}": True})
    shown = page.ask("models").nodes
    assert "Delete" in text_of(shown) and "note error" in str(shown)


def test_pasting_does_not_push_out_another_tasks_upload(start_app):
    page = start_app()
    page.ask("paste_data", ["a,b\n" * 9])
    page.set({"train.other_tasks.recordings": {"data": (first := page.scene["train"]["data"])}})
    for _ in range(9):
        page.ask("paste_data", ["c,d\n" * 9])
    assert first in next(iter(page.site.visitors.known.values())).data_sets

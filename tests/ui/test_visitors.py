import gc
import json
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pytest

from explorer.decoding import DECODERS
from explorer.messages import say
from explorer.storage.folder import serialise
from explorer.storage.sources import bundled_names
from explorer.ui.server.app import Hosting
from explorer.ui.state import visitors
from tests.helpers import WORDS, spoken, text_of, walk, write_audio, zipped

PANELS = "header bar sidebar inside cell why ablation train runs models snapshots".split()


@pytest.fixture
def model_zip(load):
    return zipped(serialise(load("copy").checkpoint))


@pytest.mark.parametrize("name", bundled_names())
def test_every_decoder_and_panel_works_on_every_bundled_model(visitor, name):
    page = visitor(model=name)
    for index, decoder in enumerate(DECODERS):
        page.set({f"lanes.{index % 2}.decoder": decoder, "language": ["en", "zh"][index % 2]})
        reply = page.ask("trace")
        assert reply.data["steps"] >= 1 and all("mild" in note[1]["class"] for note in reply.data["notes"]), (
            decoder,
            reply.error,
        )
    for panel in PANELS:
        reply = page.ask(panel)
        assert reply.nodes is not None and not reply.error, panel


def test_visitors_never_see_each_others_models_or_clips(visitor, model_zip, tmp_path):
    first, second = visitor("a"), visitor("b")
    first.upload("add_model", "secret.zip", model_zip)
    assert first.ask("trace").data and "secret.zip" in text_of(first.ask("bar").nodes)
    assert "secret" not in text_of(second.ask("bar").nodes + second.ask("models").nodes)
    second.set({"model": first.scene["model"], "train.publishing": first.scene["model"]})
    for request in ("trace", "export_page", "download_model", "delete_model", "stop_run"):
        assert second.ask(request, first.scene["model"]).error == say("error.model_gone"), request
    first.set({"model": "speech"})
    first.upload("add_clip", "a.wav", write_audio(tmp_path / "a.wav", spoken("99"), 8000).read_bytes())
    assert first.ask("trace").data  # now cached
    second.set({"model": "speech", "clip": first.scene["clip"]})
    assert second.ask("trace").error == say("error.upload_gone")


def test_a_shared_server_opens_no_path_and_no_hub_id(visitor, load, tmp_path, hub):
    load("copy").save(tmp_path / "mine")
    load("copy").publish("teacher/mine")
    page = visitor()
    for name in (str(tmp_path / "mine"), "teacher/mine", "../checkpoints/copy"):
        assert visitor(model=name).ask("trace").error == say("error.model_gone")
        assert page.ask("load_named", [name]).error == say("error.shared_names")
    for action in ("add_model", "add_data"):
        for path in (tmp_path / "mine" / "config.json", f"{page.site.transit.path}/../../{tmp_path}/mine/config.json"):
            assert page.ask(action, str(path)).error == say("error.upload_gone")
    page.set({"train": {"task": "pairs", "settings": {"data": str(tmp_path), "preset": "paper"}}})
    assert page.ask("start_run").error == say("error.upload_first") and "fetched" not in hub["model", "teacher/mine"]


def test_publishing_on_a_shared_server_never_uses_the_hosts_token(visitor, model_zip, hub):
    page = visitor()
    page.upload("add_model", "mine.zip", model_zip)
    page.set({"train.publishing": (model := page.scene["model"])})
    assert page.ask("publish_model", ["mine", " ", False, model]).error == say("error.own_token") and not hub
    page.set({"train.publishing": "another-form-that-was-opened-meanwhile"})
    while (reply := page.ask("publish_model", ["mine", "hf_student", False, model])).again:
        assert "Publishing mine…" in reply.notice
    assert "student/mine" in reply.notice
    assert hub["model", "student/mine"]["private"]


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"preset": "paper"}, "weights"),
        ({"settings": {"steps": 10**6}}, "steps"),
        ({"settings": {"max_length": 999}}, "tokens"),
    ],
)
def test_limits_are_enforced_on_the_server(visitor, choice, words):
    page = visitor(train=choice)
    assert words in page.ask("start_run").error and "limit" in text_of(page.ask("train").nodes)


def test_a_lane_that_the_model_lacks_falls_back_and_keeps_the_options_that_fit(visitor):
    lanes = [
        {"decoder": "unheard-of", "options": {"top_k": 1}},
        {"options": {"temperature": 2}, "per_input": {"length": 3}},
    ]
    assert len(visitor(model="reverse", lanes=lanes).ask("trace").data["lanes"][1]["slots"]) == 3


def test_odd_requests_get_a_message(visitor):
    assert "1 to 8" in visitor(lanes=[{"decoder": "beam", "options": {"width": 200}}, {}]).ask("trace").error
    assert visitor(lanes="no").ask("trace").error == visitor().ask("__init__").error == say("error.request")
    assert "unpacks" in visitor().upload("add_data", "bomb.zip", zipped({"a": bytes(201 << 20)})).error
    assert "not a zip" in visitor().upload("add_model", "a.zip", b"text").error


def test_any_sign_of_other_people_makes_a_server_shared(monkeypatch):
    assert not Hosting().is_shared and Hosting().host == "127.0.0.1" and Hosting(classroom=True).is_shared
    for name, value in [
        ("GRADIO_SERVER_NAME", "0.0.0.0"),
        ("SPACE_ID", "a/b"),
        ("GRADIO_SHARE", "True"),
        ("GRADIO_ROOT_PATH", "/x"),
    ]:
        with monkeypatch.context() as patched:
            patched.setenv(name, value)
            assert Hosting().is_shared


def test_the_uploads_of_the_longest_absent_make_room(visitor, monkeypatch):
    monkeypatch.setattr(visitors, "MOST_VISITORS", 2)
    pages, paths = [visitor(secret) for secret in "abc"], []
    for page in pages:
        page.ask("paste_data", ["a,b"])
        paths.append(page.site.visitors.find(page.secret).data_set(page.scene["train"]["data"]).data[0].path)
        pages[0].ask("bar")
    visitor("d").ask("trace")
    gc.collect()
    assert [path.exists() for path in paths] == [True, False, True] and len(pages[0].site.visitors.known) == 2


def test_a_link_that_cannot_be_opened_says_why_and_a_private_model_has_none(visitor, model_zip):
    page = visitor(sidebar="share")
    assert page.ask("open_link", "#v=2&scene=%7B%22mod").error == say("error.link_broken")
    assert page.ask("open_link", "#v=3&scene=%7B%7D").error == say("error.link_newer")
    assert "Copy the link" in text_of(page.ask("sidebar").nodes)
    page.upload("add_model", "mine.zip", model_zip)
    assert "Copy the link" not in (shown := text_of(page.ask("sidebar").nodes)) and "private" in shown


def test_the_pages_own_labels_can_be_typed(visitor):
    for typed, token in [("END", "END"), ("·ing", "·ing"), ("dog", "dog")]:
        page = visitor(lanes=[{"per_input": {"prefix": ["sleep", typed]}}, {}])
        assert token in [slot["written"] for slot in page.ask("trace").data["lanes"][0]["slots"] if slot["mark"]]


def test_a_link_of_version_1_still_opens(visitor):
    """Never to be changed: links like this one are out there."""
    scene = (
        '{"tab":"attention","model":"reverse","source":"2718","lanes":[{"decoder":"sample","options":{"top_k":1},'
        '"hand":{"prefix":[6,"9"]}},{"decoder":"nat-end"}],"step":2,"lane":1,"heads":{"cross":[1,3]},"kind":"decoder"}'
    )
    page = visitor()
    page.ask("open_link", f"#v=1&scene={quote(scene)}")
    assert all(page.scene[name] == value for name, value in json.loads(scene).items() if name != "lanes")
    slots = page.ask("trace").data["lanes"][0]["slots"]
    assert [(slot["written"], slot["mark"]) for slot in slots[:2]] == [("1", "unchanged"), ("9", "forced")]


def test_a_link_of_version_1_forces_the_same_tokens_on_the_retrained_translator(visitor):
    """The ids are those of the first release's `translate`."""
    scene = '{"model":"translate","source":"Hola.","lanes":[{"hand":{"prefix":[2000,150,7999]}},{}]}'
    page = visitor()
    page.ask("open_link", f"#v=1&scene={quote(scene)}")
    assert [slot["written"] for slot in page.ask("trace").data["lanes"][0]["slots"][:3]] == ["·we", "at", "﹐"]


def test_the_preview_shows_columns_pieces_and_every_skipped_row(visitor):
    page = visitor(train={"task": "pairs"})
    page.ask("paste_data", ["".join(f"{word}\t{word}s\n" for word in WORDS) + "alone\t\n" * 101])
    shown = text_of(page.until("train").nodes)
    assert "ban bans" in shown and "“pasted.txt”: 48" in shown and "Rows skipped: 101" in shown
    assert len(Path(page.ask("skipped_rows").download).read_text("utf-8").splitlines()) == 101


def test_compare_uses_the_visitors_pairs_where_a_model_has_no_data(visitor, load):
    page = visitor()
    page.upload("add_model", "a.zip", zipped(serialise(replace(load("copy").checkpoint, task="pairs"))))
    assert page.ask("start_comparing").error == say("error.compare_needs_data")
    page.ask("paste_data", ["1234,1234\n5678,5670"])
    page.ask("start_comparing")
    shown = text_of(page.until("compare").nodes)
    assert "Greedy 2 50.0" in shown and "Data: pasted.txt" in shown and say("note.cannot_tell") in shown


def test_compare_measures_the_model_as_it_is_shown_and_can_measure_again(visitor, monkeypatch):
    monkeypatch.setattr("explorer.ui.panels.compare.EXAMPLES", 8)
    page = visitor(model="reverse")
    for milliseconds in (111.0, 222.0):
        monkeypatch.setattr("explorer.training.evaluation.stopwatch", lambda *_, time=milliseconds: (5, time))
        page.ask("start_comparing")
        assert "Greedy 8 100.0" in (shown := text_of(page.until("compare").nodes)) and str(milliseconds) in shown
    page.set({"off": [["cross", layer, head] for layer in range(2) for head in range(4)]})
    assert "Greedy 8 0.0" in (shown := text_of(page.until("compare").nodes)) and "Switched off: Cross" in shown
    page.set({"off": [], "snapshot": 0})
    assert "Greedy 8 0.0" in (shown := text_of(page.until("compare").nodes)) and "training step 0" in shown


def test_clips_do_not_push_a_data_set_out(visitor, tmp_path):
    page = visitor(model="speech", train={"task": "pairs"})
    page.ask("paste_data", ["".join(f"{word}\t{word}s\n" for word in WORDS)])
    for _ in range(8):
        page.upload("add_clip", "a.wav", write_audio(tmp_path / "a.wav", spoken("9"), 8000).read_bytes())
    assert "ban bans" in text_of(page.until("train").nodes)


def test_a_head_switched_off_is_not_blamed_for_a_forced_token(visitor):
    page = visitor(model="reverse", source="31415926", off=[["encoder", 0, 0]])
    page.set({"lanes.0.per_input": {"prefix": "627"}})
    rows = [text_of([node]).replace(" ", "") for node in walk(page.ask("ablation").nodes) if node[0] == "tr"]
    assert len(rows) == 3 and all("627" in row for row in rows[1:])


def test_a_bundled_model_that_was_trained_in_stages_shows_no_fine_tuning_panel(visitor):
    assert visitor(model="translate").ask("tuning").nodes == []

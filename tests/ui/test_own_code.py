"""The app with `--code`."""

import inspect
from pathlib import Path

import pytest

from explorer.views.inside.route import route
from tests.helpers import text_of
from tests.own_code.functions import SOLUTIONS, caesar, unmasked

HEAD = "import math, string\nimport explorer\n"
RIGHT = (SOLUTIONS / "with_tensors.py").read_text("utf-8")
UNMASKED = f"{HEAD}@explorer.part\n{inspect.getsource(unmasked).replace('unmasked', 'attention')}"
CAESAR = f"{HEAD}@explorer.task\n{inspect.getsource(caesar)}"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.py").write_text(RIGHT)
    return tmp_path / "mine.py"


@pytest.fixture
def page(start_app, file):
    return start_app(code=[file], model="reverse")


def notes(page):
    reply = page.ask("trace")
    return reply.error or text_of(reply.data["notes"])


def test_saving_the_file_changes_what_is_shown_and_the_page_says_whose_it_is(page, file):
    before = page.ask("code_version").data
    assert "same numbers as the built-in code" in notes(page)
    file.write_text(UNMASKED)
    assert page.ask("code_version").data != before
    assert "(Decoder, layer 1, self-attention, head 1, query 1, key 2)" in notes(page)
    assert "Replaced by your own code: attention." in Path(page.ask("export_page").download).read_text("utf-8")
    page.set({"at": {"frame": 3, "head": ["decoder", 0, 0], "cell": [0, 1]}})
    assert "and give 0.000" in text_of(page.ask("cell").nodes)
    page.set({"own_parts.attention": False})
    assert notes(page) == ""


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_stop_and_cell_opens_and_shows_the_users_source(page, load, language):
    page.set({"language": language, "lanes.0.decoder": "my_greedy", "at.frame": 2})
    shown = ""
    for stop in route(load("reverse").checkpoint.engine.network):
        page.set({"inside.stop": stop.name})
        reply = page.ask("inside")
        assert not reply.error, stop
        shown += "".join(text_of(reply.nodes).split())
    names = "attention look_ahead_mask sinusoidal_positions layer_norm split_heads join_heads feed_forward my_greedy"
    assert all(f"mine.py·{name}def{name}(" in shown for name in names.split()) and "defsinusoids" not in shown
    for kind in ("encoder", "decoder", "cross"):
        page.set({"at.head": [kind, 1, 1], "ranking": True})
        assert not page.ask("cell").error and not page.until("ablation").error


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 1 / 0", "mine.py, line 5, in layer_norm: ZeroDivisionError"),
        ("return x[0]", "mine.py, line 3, in layer_norm: The shape"),
        ("return x * math.nan", "mine.py, line 3, in layer_norm: There is NaN"),
        ("while True: pass", "mine.py, line 5, in layer_norm: It was still running"),
        ("exit()", "mine.py, line 5, in layer_norm: SystemExit"),
    ],
)
def test_a_fault_gives_its_place_and_the_app_goes_on(page, file, body, words, monkeypatch):
    monkeypatch.setattr("explorer.own_code.files.CALL_SECONDS", 0.5)
    file.write_text(f"{HEAD}@explorer.part\ndef layer_norm(x, gain, bias):\n    {body}\n")
    assert words in notes(page) and words in page.ask("inside").error
    assert "Use your layer_norm" in text_of(page.ask("code").nodes)
    file.write_text(RIGHT)
    assert "same numbers" in notes(page)


def test_a_file_that_cannot_be_run_is_named_and_left_out(page, file):
    file.write_text("\n\ndef attention(:")
    assert "mine.py, line 3: SyntaxError" in text_of(page.ask("code").nodes) and notes(page) == ""
    file.unlink()
    assert "none of this file's functions" in text_of(page.ask("code").nodes)


def test_a_module_beside_the_file_is_reloaded_too(page, file):
    (helper := file.with_name("my_constants.py")).write_text("SMALL = 9e+9")
    file.write_text("from my_constants import SMALL\n" + RIGHT.replace("1e-5", "SMALL"))
    assert "The first difference is in layer_norm" in notes(page)
    helper.write_text("SMALL = 1e-5")
    assert "same numbers" in notes(page)


def test_undoing_an_edit_leaves_a_fault_in_its_own_lane(page, file):
    page.set({"lanes.0.decoder": "my_greedy"})
    faulty = RIGHT.replace("tokens.append(token)", "yield token")
    for text in (faulty, RIGHT, faulty):
        file.write_text(text)
        assert ("this lane shows Greedy" in notes(page)) == (text == faulty)


def test_a_run_has_the_code_of_the_moment_that_it_was_asked_for(page, file):
    first = page.train(steps=2)
    file.write_text(RIGHT.replace("scores.softmax", "scores.soft_max"))
    second = page.train(steps=2)
    file.write_text("")
    assert first != second and "AttributeError" in text_of(page.until("runs").nodes)
    page.set({"train.watch": [first]})
    assert "Finished" in text_of(page.ask("runs").nodes)


def test_a_decoder_is_stepped_and_compared_and_one_that_fails_leaves_the_rest(page, file, monkeypatch):
    monkeypatch.setattr("explorer.ui.panels.compare.EXAMPLES", 3)
    file.write_text(RIGHT.replace("@explorer.part\n", "").replace("(tokens).argmax()", "(tokens[:3]).argmax()"))
    page.set({"lanes": [{"decoder": "my_greedy"}, {"decoder": "beam_search", "options": {"width": 2}}]})
    first, second = page.ask("trace").data["lanes"]
    assert "Greedy: first differs at token 5" in text_of(first["footer"]) and "the same output" in text_of(
        second["footer"]
    )
    assert "width" in text_of(second["header"]) and len(second["frames"][1]["hypotheses"]) == 2

    file.write_text(RIGHT.replace("model.next_token(tokens).argmax()", "model.next(tokens)"))
    assert "in my_greedy: AttributeError" in notes(page) and "this lane shows Greedy" in notes(page)
    page.ask("start_comparing")
    shown = text_of(page.until("compare").nodes)
    assert "mask_predict (yours) 3 100.0" in shown and "One decoder is left out" in shown and "Replaced by" in shown


def test_a_task_trains_in_the_worker_with_the_users_parts_and_opens_without_the_file(start_app, file, monkeypatch):
    monkeypatch.setattr("explorer.ui.panels.compare.EXAMPLES", 3)
    file.write_text(CAESAR + UNMASKED)
    page = start_app(code=[file], train={"task": "code:caesar", "settings": {"steps": 3}})
    assert "The first pairs from caesar" in (form := text_of(page.ask("train").nodes)) and "your own attention" in form
    page.until("start_run")
    (run,) = page.scene["train"]["watch"]
    assert "caesar (attention=mine.py, steps=3)" in (card := text_of(page.until("runs").nodes)) and "Finished" in card

    later = start_app(model=run, train={"task": "code:caesar"})
    assert "trained with your own attention" in notes(later) and "no task “caesar”" in text_of(later.ask("train").nodes)
    later.ask("start_comparing")
    assert "Greedy 3" in text_of(later.until("compare").nodes)


def test_a_lesson_offers_its_exercise(visitor):
    page = visitor(sidebar="lessons", lesson="05-look-ahead-mask", lesson_step=3)
    assert "Exercise: The look-ahead mask" in text_of(page.ask("sidebar").nodes)
    assert "def look_ahead_mask(length)" in Path(page.ask("download_starter", "look_ahead_mask").download).read_text(
        "utf-8"
    )

"""Sweeping an option, and setting models side by side."""

import threading

import pytest

from explorer.training import comparing
from explorer.views.inside.route import route
from tests.helpers import text_of, walk

SMALL = {"steps": 2, "width": 16, "heads": 2}


@pytest.fixture(autouse=True)
def few_examples(monkeypatch):
    monkeypatch.setattr("explorer.ui.panels.compare.EXAMPLES", 6)


def compared(page):
    page.ask("start_comparing")
    return page.until("compare").nodes


def test_a_sweep_has_a_row_for_each_value_and_a_case_opens_with_its_own(visitor, load):
    page = visitor(model="two-answers", sweep="mask-predict")
    nodes = compared(page)
    for passes in (1, 3):
        (score,) = load("two-answers").evaluate(decoders=["mask-predict"], passes=passes, limit=6)
        assert f"Mask-Predict ({passes}) 6 {score.metrics['exact']:.1f}" in text_of(nodes)
    page.ask("open_case", next(node[1]["args"] for node in walk(nodes) if node[1].get("act") == "open_case"))
    assert len(page.ask("trace").data["lanes"][1]["frames"]) == 1


def test_every_view_opens_on_ctc(visitor, load):
    page = visitor(model="speech", lanes=[{"decoder": "ctc"}, {}], ranking=True)
    assert "∅" in str(page.ask("trace").data["lanes"][0]["slots"]) and " s" in text_of(page.ask("cell").nodes)
    assert not page.until("ablation").error and "CTC 6" in text_of(compared(page))
    for stop in route(load("speech").checkpoint.engine.network):
        page.set({"inside.stop": stop.name})
        assert page.ask("inside").nodes, stop


def test_a_student_is_set_beside_its_teacher(visitor):
    page = visitor(train={"task": "sort", "settings": {}})
    run = page.train(teacher="sort", **SMALL)
    assert "teacher=sort" in (card := text_of(page.until("runs").nodes)) and "Finished" in card
    page.set({"model": "sort", f"rivals.{run}": True})
    shown = text_of(compared(page))
    assert "Sort digits: Greedy 6 100.0" in shown and "steps=2): Greedy 6 0.0" in shown


def test_models_are_compared_only_on_rows_that_none_was_trained_on(visitor):
    page, runs = visitor(train={"task": "pairs", "settings": {}}), []
    for count in (300, 30):  # a smaller file holds out other rows
        page.ask("paste_data", ["\n".join(f"w{number}\t{number}" for number in range(count))])
        runs.append(page.train(**SMALL))
        page.until("runs")
    page.set({"model": runs[1], "rivals": {runs[0]: True}})
    seen = [page.site.checkpoint(page.site.store.shelf(page.secret).find(run).model, "").seen for run in runs]
    unseen = [number for number in range(30) if not any(f"w{number}" in each for each in seen)]
    assert (f"Greedy {len(unseen)} " if unseen else "No example is held out") in text_of(compared(page))


def test_the_first_scores_show_while_the_others_are_measured(visitor, monkeypatch):
    evaluate, go_on = comparing.evaluate, threading.Event()

    def held_up(engine, examples, decoders, *others, **options):
        assert decoders[0].name == "greedy" or go_on.wait(30)
        return evaluate(engine, examples, decoders, *others, **options)

    monkeypatch.setattr(comparing, "evaluate", held_up)
    page = visitor(model="reverse")
    page.ask("start_comparing")
    early = next(text for _ in range(100) if "Greedy" in (text := text_of(page.ask("compare").nodes)))
    go_on.set()
    assert "Decoding…" in early and "Mask-Predict (" not in early and "Beam search 6" not in early
    assert "Beam search 6" in text_of(page.until("compare").nodes)

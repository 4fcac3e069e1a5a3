import json
import random

import numpy as np
import pytest

import explorer
from explorer.cli import main
from tests.own_code.functions import SOLUTIONS, STEP_BY_STEP, TENSORS, caesar

SOURCES = ["O gato está dormindo na cozinha.", "Mi hermana perdió su libro.", "我们明天去公园。"]


@pytest.mark.parametrize("functions", [TENSORS, STEP_BY_STEP], ids=["tensors", "step by step"])
@pytest.mark.parametrize(
    ("name", "options", "ours"),
    [
        ("greedy", {}, {"decoder": "greedy"}),
        ("beam_search", {"width": 3}, {"decoder": "beam", "length_penalty": 0}),
        ("mask_predict", {"passes": 3}, {"decoder": "mask-predict", "candidates": 1}),
    ],
)
def test_a_function_decodes_as_ours_does_alone_and_in_a_batch(load, functions, name, options, ours):
    model, function = load("translate"), functions.get(name) or functions[f"my_{name}"]
    expected = model.predict(SOURCES, **ours, **options)
    trace = model.decode(SOURCES[0], function, **options)
    assert model.predict(SOURCES, function, **options) == expected and trace.text == expected[0]
    assert trace.attention("cross").shape[2] == len(trace.tokens) + (name != "mask_predict")
    assert "(yours)" in trace._repr_html_()


@pytest.mark.parametrize("functions", [TENSORS, STEP_BY_STEP], ids=["tensors", "step by step"])
def test_the_maps_are_those_of_the_output_even_if_its_branch_went_on(load, functions):
    model = load("reverse")
    for source in ("112233", "3141592", "8080", "20270102"):
        own, ours = model.decode(source, functions["beam_search"]), model.decode(source, "beam", length_penalty=0)
        np.testing.assert_allclose(own.attention("cross"), ours.attention("cross"), atol=1e-5)
        assert [slot[1:3] for slot in own.pick()[1]] == [pytest.approx(slot[1:3], abs=1e-4) for slot in ours.pick()[1]]
    assert model.decode("1234", lambda model, floor=-np.inf: TENSORS["my_greedy"](model)).text == "4321"


def test_a_function_is_traced_as_ours_is(load):
    model = load("reverse")
    assert (
        model.decode("3141592", TENSORS["my_greedy"], prefix="77").steps == model.decode("3141592", prefix="77").steps
    )
    own, ours = model.decode("3141592", TENSORS["mask_predict"]), model.decode("3141592", "mask-predict", passes=4)
    assert [step.hypotheses[0].slots for step in own.steps] == [step.hypotheses[0].slots for step in ours.steps]
    scores = model.evaluate(decoders=[STEP_BY_STEP["greedy"], "greedy", TENSORS["my_greedy"]], limit=5)
    assert [score.decoder for score in scores] == ["my_greedy", "greedy", "my_my_greedy"]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda model: [5, 6], "never asked the model"),
        (lambda model: model.next_token([]), "is no output"),
        (lambda model: model.next_token([99]), "no token 99"),
        (lambda model: model.next_token("12"), "list of token ids"),
        (lambda model: model.fill([]), "0 slots"),
        (lambda model: model.next_token_for_each([[5], []]), "same length"),
        (lambda model: [model.lengths() for _ in range(10**9)], "loop that never ends"),
    ],
)
def test_a_decoders_fault_is_told_with_its_place(load, function, words):
    with pytest.raises(explorer.ExplorerError, match=f"test_decoders_and_tasks.py, line .*{words}"):
        load("reverse").predict(["1234", "56789"], function)


def test_a_task_is_learned_and_its_model_opens_without_it(tmp_path, python):
    model = explorer.train(caesar, steps=120, out=tmp_path / "caesar", device="cpu", on_progress=lambda _: None)
    assert model.scores[0].metrics["exact"] > 90 and "caesar" in repr(model)
    (score,) = model.evaluate(decoders=["greedy"], limit=2000)
    assert (score.count, score.metrics, score.held_out) == (1000, model.scores[0].metrics, True)
    assert python("-m", "explorer", "decode", "caesar", "badge").stdout.strip() == "edgjh"
    with pytest.raises(explorer.ExplorerError, match="give that function"):
        explorer.load(tmp_path / "caesar").evaluate()


@pytest.mark.parametrize(
    ("task", "words"),
    [(lambda rng: "a", "two things"), (lambda rng: ("1", 1), "one is int"), (lambda: None, "TypeError")],
)
def test_a_tasks_fault_is_told_with_its_place(task, words):
    with pytest.raises(explorer.ExplorerError, match=f"test_decoders_and_tasks.py, line .*{words}"):
        explorer.train(task)


def test_the_commands_take_a_file(tmp_path, capsys):
    (file := tmp_path / "mine.py").write_text(
        "import explorer\n@explorer.task\ndef twice(rng):\n    return (n := str(rng.randrange(99)), n * 2)"
    )
    code, out = ["--code", str(file), "--code", str(SOLUTIONS / "with_tensors.py"), "--json"], str(tmp_path / "out")
    state = random.getstate()
    assert main(["train", "twice", "--out", out, "--steps", "2", *code]) == 0 and random.getstate() == state
    assert "Replaced by your own code: attention" in capsys.readouterr().err
    assert main(["evaluate", out, "--decoder", "my_greedy", "--limit", "2", *code]) == 0
    assert json.loads(capsys.readouterr().out)[0]["held_out"]
    assert main(["decode", "dates", "3 March 2021", "--decoder", "beam_search", "--width", "2", *code]) == 0
    said = capsys.readouterr()
    assert json.loads(said.out)["text"] == "2021-03-03" and "Your sinusoidal_positions cannot be used" in said.err
    file.write_text("\nimport explorer\n@explorer.part\ndef atention(): ...")
    assert main(["decode", "copy", "1", *code]) == 2 and "mine.py, line 3: “atention”" in capsys.readouterr().err

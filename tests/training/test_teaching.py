import pytest
import torch

import explorer
from explorer.cli import main
from explorer.data.processor import Processor
from explorer.options import Recipe
from explorer.tasks.toys import TOYS
from explorer.training.feed import Feed
from explorer.training.teaching import Teacher

SMALL = {"steps": 4, "width": 16, "heads": 2, "feed_forward": 16, "device": "cpu"}


def test_the_targets_are_the_teachers_and_the_inputs_are_unchanged(load):
    task, teacher = TOYS["copy"], load("reverse")
    processor = Processor(task.learn_tokenizer(), 128)
    plain, taught = (Feed(task, processor, Recipe(), it) for it in (None, Teacher(teacher.checkpoint.engine, "r")))
    for step in (0, 1, 33):
        sources = [source.text for source, _ in taught.pairs(step)]
        assert sorted(sources) == sorted(source.text for source, _ in plain.pairs(step))
        assert [processor.tokenizer.join(target) for _, target in taught.pairs(step)] == teacher.predict(sources)


def test_a_run_goes_on_exactly_and_only_with_the_same_teacher(load, tmp_path, refused, every_step):
    whole = explorer.train("sort", teacher="reverse", **SMALL)
    explorer.train("sort", teacher=load("reverse"), out=tmp_path, on_progress=lambda it: it.step == 2, **SMALL)
    for other in (None, "copy"):
        assert "teacher" in refused("resume_differs", explorer.train, "sort", teacher=other, out=tmp_path, **SMALL)
    assert main(["train", "sort", "--teacher", "reverse", "--out", str(tmp_path), "--device", "cpu"]) == 0
    weights = (model.checkpoint.engine.network.state_dict() for model in (whole, explorer.load(tmp_path, "cpu")))
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert "--teacher reverse" in (card := (tmp_path / "README.md").read_text("utf-8")) and "teacher model's" in card


@pytest.mark.parametrize(
    ("task", "teacher", "key"),
    [("copy", "speech", "teacher_input"), ("dates", "copy", "teacher_cannot_read"), ("copy", 3, "teacher_kind")],
)
def test_a_teacher_that_does_not_fit_is_refused(refused, task, teacher, key):
    assert refused(key, explorer.train, task, teacher=teacher, **SMALL)


def test_sound_can_be_taught():
    assert explorer.train("speech", teacher="speech", batch_size=4, **SMALL).checkpoint.training.teacher


def test_evaluate_passes_an_option_to_each_decoder_that_has_it(load, refused, capsys):
    scores = load("reverse").evaluate(decoders=["mask-predict", "nat-length"], passes=2, limit=3)
    assert [score.passes for score in scores] == [2, 1]
    assert "width" in refused("setting_unknown", load("reverse").evaluate, decoders=["greedy"], width=2)
    assert main("evaluate reverse --decoder mask-predict --passes 3 --limit 2 --json".split()) == 0
    assert '"passes": 3' in capsys.readouterr().out

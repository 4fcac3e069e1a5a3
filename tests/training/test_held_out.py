"""A training row is never scored as held out, whatever file it arrives in."""

import json
import string
from pathlib import Path
from random import Random

import pytest

import explorer
from explorer.storage.folder import serialise
from explorer.tasks import TASKS
from explorer.tasks.base import DataRequest
from explorer.tasks.seen import Seen, text_key
from explorer.training.held_out import held_out_data
from tests.helpers import SMALL

RELEASED = Path(__file__).with_name("pairs-61863e2")
rng = Random(0)
PAIRS = [tuple("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in "st") for _ in range(400)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    explorer.train("pairs", PAIRS[:200], steps=2, **SMALL).save(folder := tmp_path_factory.mktemp("model"))
    return explorer.load(folder, "cpu")


def scored(model, path, text):
    path.write_text(text, "utf-8")
    test = held_out_data(model.checkpoint, [path])
    assert test.certain
    return {example.source.lower().strip("“” .") for example in test.dataset.held_out()}


def test_training_rows_are_left_out_of_any_file(model, tmp_path, refused):
    training = {
        pair.source for pair in TASKS["pairs"].load(explorer.api.make_plan("pairs", PAIRS[:200]).request()).training
    }
    for rows in (PAIRS, PAIRS[:40], PAIRS[::-1]):
        unseen = {source for source, _ in rows} - training
        assert scored(model, tmp_path / "a.csv", "".join(f"{a},{b}\n" for a, b in rows)) == unseen
        lines = (json.dumps({"target": "other", "source": f" “{a.upper()} ” ."}) for a, _ in rows)
        assert scored(model, tmp_path / "a.jsonl", "\n".join(lines)) == unseen
    refused("all_trained_on", model.evaluate, [pair for pair in PAIRS if pair[0] in training])
    assert not any(source.encode() in file for file in serialise(model.checkpoint).values() for source in training)


def test_what_only_looks_alike_is_not_taken_for_a_training_row():
    seen = Seen.of(map(text_key, ["1+23", "it is 1.5 m", "(())", "12 3"]))
    assert not any(text in seen for text in ["12+3", "it is 15 m", "()()", "1 23"]) and "It is 1.5m." in seen


def test_a_generated_task_recognises_what_it_drew(load, tmp_path):
    drawn = [example.source for example in TASKS["reverse"].load(DataRequest()).draw(0, 32 * 7, 32)]
    text = "".join(f"{' '.join(source)}\t{source[::-1]}\n" for source in drawn) + "31415926535\t53562951413\n"
    assert scored(load("reverse"), tmp_path / "a.tsv", text) == {"31415926535"}


def test_the_bundled_translator_recognises_its_corpus(load, public_data, tmp_path, refused):
    rows = (public_data / "tatoeba/spa.train.txt").read_text("utf-8").splitlines()[::1000]
    refused("all_trained_on", load("translate").evaluate, [row.split("\t")[1::-1] for row in rows])


def test_a_released_checkpoint_tells_its_own_file_and_admits_that_it_cannot_tell_another(tmp_path):
    model = explorer.load(RELEASED / "finished", "cpu")
    (score,) = model.evaluate(RELEASED / "plurals.csv", ["greedy"])
    assert (score.count, score.held_out) == (model.scores[0].count, True)
    (tmp_path / "grown.csv").write_text((RELEASED / "plurals.csv").read_text() + "sun,suns\n")
    with pytest.warns(UserWarning, match="not known to be held out"):
        assert not model.evaluate(tmp_path / "grown.csv", ["greedy"])[0].held_out


def test_the_sentences_that_come_with_the_app_are_as_hard_as_the_cards(load):
    (score,) = load("translate").evaluate(decoders=["greedy"])
    card = [score.metrics["bleu"] for score in load("translate").scores if score.decoder == "greedy"]
    assert (
        min(card) < score.metrics["bleu"] < max(card) and score.interval[0] < score.metrics["bleu"] < score.interval[1]
    )

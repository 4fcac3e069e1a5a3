"""The translation tasks' data, and the models' vocabularies."""

import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.data.tokenizers import UNKNOWN, Subwords
from explorer.options import DataOptions
from explorer.tasks import TASKS, tatoeba
from explorer.tasks.base import DataRequest
from explorer.tasks.languages import translator_for
from explorer.tasks.variation import as_someone_types, careless, in_numerals, with_other_words

seeds = st.integers(0, 10**6)


@pytest.fixture
def corpus(tmp_path):
    for language in tatoeba.LANGUAGES:
        rows = [f"{pair.target}\t{pair.source}\n" for pair in tatoeba.own_sentences((language,))]
        (tmp_path / f"{language}.train.txt").write_text("".join(rows[3:]), "utf-8")
        (tmp_path / f"{language}.test.txt").write_text("".join(rows[:3]) + "Good morning!\tUno.\n", "utf-8")
    (tmp_path / "por.synthetic.txt").write_text(
        "I FORGOT to turn off the oven\tEsqueci.\nA made one.\tFeita.\n", "utf-8"
    )
    return tmp_path


def test_careless_typing_drops_capitals_accents_and_punctuation_but_no_digit():
    assert careless("¿Cuánto cuesta, señor? ¡Son 3,50!") == "cuanto cuesta senor son 3,50"
    assert (careless("你好，汤姆。"), careless("?!")) == ("你好汤姆", "?!")


@given(seeds)
def test_both_sides_get_the_same_other_name_and_number(seed):
    english, spanish = with_other_words("Tom's 25 tomatoes.", "Los 25 tomates de Tom.", "spa", Random(seed))
    name, number = re.fullmatch(r"(.+)'s (\d+) tomatoes\.", english).groups()
    assert spanish == f"Los {number} tomates de {name}." and int(number) > 1
    assert as_someone_types(spanish, Random(seed)).strip()


def test_chinese_numerals():
    assert list(map(in_numerals, (2, 7, 10, 12, 20, 23, 99))) == ["两", "七", "十", "十二", "二十", "二十三", "九十九"]


@given(seeds)
def test_a_chinese_number_changes_on_both_sides_and_a_weekday_stays(seed):
    english, chinese = with_other_words("Wednesday, three books.", "星期三，三本书。", "cmn", Random(seed))
    number = re.fullmatch(r"Wednesday, (\w+) books\.", english)[1].replace("three", "3")
    assert chinese in (f"星期三，{number}本书。", f"星期三，{in_numerals(int(number))}本书。")


@given(seeds)
def test_a_name_that_only_one_side_has_stays(seed):
    pair = "Tom came at 1:30.", "Tomás vino a la 1:30."
    assert with_other_words(*pair, "spa", Random(seed)) == pair


def test_no_added_pair_resembles_a_test_pair(corpus):
    dataset = TASKS["translate"].load(DataRequest([corpus], DataOptions(augment=True)))
    targets = {pair.target for pair in dataset.training}
    assert {"A made one.", "Good afternoon!"} <= targets
    assert not {careless(it) for it in targets} & {"good morning", "i forgot to turn off the oven"}
    assert [(it.source, it.target) for it in dataset.draw(1, 5, 50)] == [
        (it.source, it.target) for it in dataset.draw(1, 5, 50)
    ]


def test_from_english_each_example_tells_its_language_and_the_model_keeps_that(corpus, tmp_path, refused):
    model = explorer.train(
        "translate-english", corpus, preset="tiny", steps=2, batch_size=4, augment=False, device="cpu"
    )
    assert {score.group for score in model.scores} == {"spa", "cmn"}
    model.save(tmp_path / "saved")
    again = explorer.load(tmp_path / "saved", "cpu")
    dataset, processor = TASKS["translate-english"].load(DataRequest([corpus])), again.checkpoint.engine.processor
    told = {(it.group, it.read_by(processor).tokens.labels[0]) for it in dataset.draw(0, 0, 60)}
    assert told == {("spa", "<|es|>"), ("cmn", "<|zh|>")}
    assert again.decode("<|es|> hi", language="zh").source.tokens.labels.count("<|es|>") == 0
    refused("setting_choice", again.predict, ["hi"], language="fr")


def test_added_pieces_change_no_id():
    old = Subwords.learn(["abab abc cab"] * 20, 30)
    new = old.with_pieces(["é", "éé"])
    assert [new.piece(token) for token in range(len(old))] == [old.piece(token) for token in range(len(old))]
    assert UNKNOWN in old.encode("abéé") and new.encode("abéé")[-1] == len(old) + 1
    assert new.join(new.encode("abéé cab")) == "abéé cab"


def test_a_text_is_never_offered_to_the_wrong_translator():
    pairs = tatoeba.own_sentences()
    for texts, right in (
        ([it.source for it in pairs], "translate"),
        ([it.target for it in pairs], "translate-english"),
    ):
        found = [translator_for(careless(text)) for text in texts]
        assert set(found) <= {right, None} and found.count(right) > 0.95 * len(found)
    assert translator_for("no") is translator_for("123") is None

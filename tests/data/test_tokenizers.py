import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.data.processor import Processor, tidy
from explorer.data.tokenizers import BLANK, SPECIALS, UNKNOWN, Subwords, Symbols
from explorer.options import DataOptions
from explorer.tasks.corpus import learn_tokenizer
from tests.helpers import HOSTILE

texts = st.lists(
    st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=20).map(tidy).filter(bool),
    min_size=1,
    max_size=8,
)


@pytest.mark.parametrize("kind", ["characters", "sentencepiece"])
@given(texts)
def test_what_a_tokenizer_learned_from_comes_back_unchanged(kind, given_texts):
    corpus = [*given_texts, *HOSTILE, "2² ，ﬁ <unk> ½"]
    tokenizer = learn_tokenizer(corpus, DataOptions(tokenizer=kind))
    for text in corpus:
        ids = tokenizer.encode(text)
        assert tokenizer.join(ids) == text and not set(ids) & set(SPECIALS)


@pytest.mark.parametrize("size", [16, 32_000])
@pytest.mark.parametrize(
    "corpus", [[f"pair {n}" for n in range(20)], [chr(0x4E00 + n) * 2 for n in range(3000)]], ids=["few", "rich"]
)
def test_sentencepiece_trains_whatever_size_was_asked(corpus, size):
    tokenizer = Subwords.learn(corpus, size)
    assert tokenizer.join(tokenizer.encode(corpus[-1])) == corpus[-1]
    assert tokenizer.processor.is_control(BLANK)


def test_repeated_words_keep_their_own_places():
    assert Symbols(["the", "cat", "mat"], "word").split("the cat the mat").labels == ["the", "cat", "the", "mat"]


def test_an_unknown_character_keeps_its_place_and_is_named():
    for tokenizer in (Symbols("ab"), Subwords.learn(["a b", "ab"], 50)):
        tokens = tokenizer.split("a☃b")
        assert tokens.unknown == ["☃"] and tokens.labels[tokens.ids.index(UNKNOWN)] == "☃"


def test_composed_and_decomposed_accents_are_the_same_input():
    processor = Processor(Symbols("é"), 8)
    assert processor.read("e\u0301").values.equal(processor.read("é").values)

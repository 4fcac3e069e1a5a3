"""Corpora as they come: parallel files, folders, zips and lists."""

import gzip
import json

import pandas
import pytest

import explorer
from explorer.cli import main
from explorer.data.corpora import as_data, read_corpus
from explorer.options import DataOptions, Layout
from explorer.tasks import corpus
from explorer.training.held_out import held_out_data
from explorer.training.plan import make_plan
from tests.helpers import SMALL, WORDS, zipped

SPANISH = ["Hola, Ana.", "Sí, claro.", "", '"Ven", dijo.', "Bueno, adiós."]
ENGLISH = ["Hello, Ana.", "Yes, sure.", "Lost.", '"Come", he said.', "Well, bye."]
PAIRS = [pair for pair in zip(SPANISH, ENGLISH, strict=True) if pair[0]]


@pytest.fixture
def write(tmp_path):
    def written(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes("\n".join(content).encode() if isinstance(content, list) else content)
        return [tmp_path / name for name in files]

    return written


def read(data, **layout):
    return [pair[:2] for file in read_corpus(as_data(data), Layout(**layout)) for pair in file.pairs]


def loaded(data, test=None, **settings):
    return corpus.load_pairs(make_plan("pairs", data, test=test, **settings).request())


@pytest.mark.parametrize(
    "names",
    [("a.es", "a.en"), ("a.es.txt", "a.en.txt"), ("spanish.txt", "english.txt"), ("x.src", "y.tgt"), ("a.gl", "a.cy")],
)
def test_parallel_files_are_paired_line_by_line_whatever_commas_they_have(write, names):
    paths = write({names[0]: SPANISH, names[1]: [*ENGLISH, "", ""]})
    assert read(paths) == PAIRS and read(paths, swap=True) == [pair[::-1] for pair in PAIRS]
    assert [(row.line, row.reason.key) for row in read_corpus(paths, Layout())[0].skipped] == [(3, "skip.empty_cell")]


def test_only_a_line_feed_ends_a_line_of_a_parallel_file(write):
    paths = write({"a.es": ["a\u2028b", "c\x85d\x0c", "e\rf", "g\th"], "a.en": b"1\r\n2\r\n3\r\n4\r\n"})
    assert [(source.split(), target) for source, target in read(paths)] == [
        (["a", "b"], "1"),
        (["c", "d"], "2"),
        (["e", "f"], "3"),
        (["g", "h"], "4"),
    ]


def test_files_that_cannot_be_paired_for_sure_get_a_message(write, refused):
    message = refused("parallel_unequal", read, write({"a.es": SPANISH, "a.en": ENGLISH[:-1]}))
    assert "“a.es” has 5 lines and “a.en” has 4" in message
    refused("parallel_alone", read, write({"a.es": SPANISH}))
    unnamed = write({"one.txt": ["a, b", "c, d"], "two.txt": ["e, f", "g, h"]})
    refused("parallel_unclear", read, unnamed)
    assert (len(read(unnamed, separator="none")), len(read(unnamed, separator="comma"))) == (2, 4)
    assert len(read(write({"one.txt": ["a,b", "c,d"], "two.txt": ["e,f", "g,h"]}))) == 4
    assert read(write({"one.txt": ["a b", "c"], "two.txt": ["e", "f, g"]})) == [("a b", "e"), ("c", "f, g")]


def test_a_zip_a_folder_and_a_gzip_file_are_opened(write, refused):
    sides = {"T.en-es.en": "\n".join(ENGLISH), "T.en-es.es": "\n".join(SPANISH), "README": "x", "T.en-es.xml": "<a/>"}
    assert read(write({"opus.zip": zipped(sides)}), source_column="es") == PAIRS
    table = "".join(f"{a}\t{b}\n" for a, b in PAIRS)
    assert read(write({"t.zip": zipped({"set\\spa.txt": table, "_about.txt": "x", "__MACOSX/._a.csv": "x"})})) == PAIRS
    assert read(write({"set/t.tsv.gz": gzip.compress(table.encode()), "set/.DS_Store": b"x"})[0].parent) == PAIRS
    refused("no_tables", read, write({"u.zip": zipped({"a.png": "x"})}))


def test_every_part_is_read_in_the_same_direction(write):
    files = {"train.es": WORDS[:9], "train.en": ["x"] * 9, "test.en": ["y"] * 2, "test.es": WORDS[9:11]}
    dataset = loaded(write(files | {"dev.csv": ["en,es", "z,unused"]}))
    assert [pair.source for pair in dataset.training] == WORDS[:9]
    assert [(example.source, example.target) for example in dataset.testing] == [(word, "y") for word in WORDS[9:11]]
    assert len(loaded(write(files), hold_out="tenth").training) == 10


@pytest.mark.parametrize(
    ("training", "test"),
    [
        (["train.eng", "train.swh"], ["test.swh", "test.eng"]),
        (["训练集.en", "训练集.es"], ["测试集_spanish.txt", "测试集_english.txt"]),
    ],
)
def test_a_model_is_scored_in_the_direction_that_it_learned(write, refused, training, test):
    paths = write(
        {
            training[0]: WORDS[:30],
            training[1]: [f"x{word}" for word in WORDS[:30]],
            test[0]: ["y"] * 3,
            test[1]: WORDS[30:33],
        }
    )
    assert {example.target for example in loaded(paths[0].parent, source_column=training[0].split(".")[1]).testing} == {
        "y"
    }
    model = explorer.train("pairs", paths[:2], test=paths[2:], steps=1, **SMALL)
    assert {example.target for example in held_out_data(model.checkpoint, paths[2:]).dataset.held_out()} == {"y"}
    refused("all_trained_on", model.evaluate, paths[1::-1])
    refused("other_way_round", model.evaluate, [(f"x{word}", word) for word in WORDS[:30]])


def test_a_list_of_pairs_and_a_given_test_set(refused):
    pairs = [(word, word + "s") for word in WORDS]
    model = explorer.train("pairs", data=pairs[:40], test=pairs[38:], steps=2, **SMALL)
    assert model.scores[0].count == model.evaluate(pairs, ["greedy"])[0].count == 8
    assert read(zip(range(2), "ab", strict=True)) == read({"0": "a", "1": "b"}) == [("0", "a"), ("1", "b")]
    assert read(pandas.DataFrame({"es": ["sí"], "en": ["yes"]})) == [("sí", "yes")]
    assert read([{"target": "b", "source": "a"}]) == [("a", "b")]
    refused("all_trained_on", explorer.train, "pairs", pairs, test=pairs[:3])
    refused("list_not_here", explorer.train, "recordings", pairs)
    refused("data_kind", explorer.train, "pairs", 7)


def test_the_command_prints_the_first_pairs_as_read(write, tmp_path, capsys):
    first, second = write({"a.es": ["\x1b[31mrojo", *WORDS], "a.en": ["red", *WORDS]})
    assert main(f"train pairs --data {first} --data {second} --out {tmp_path / 'out'} --steps 1 --json".split()) == 0
    printed = capsys.readouterr()
    assert '"\\u001b[31mrojo" → "red"' in printed.err and "Encoding: " in printed.err and json.loads(printed.out)


def test_the_tokenizers_sample_has_both_sides(monkeypatch):
    texts = ["mi hermana canta muy bien", "my sister sings very well"] * 2000
    monkeypatch.setattr(corpus, "SAMPLE_CHARACTERS", 60_000)
    tokenizer = corpus.learn_tokenizer(texts, DataOptions())
    assert [tokenizer.split(word).labels for word in ("sister", "hermana")] == [["sister"], ["hermana"]]


@pytest.mark.parametrize("tokenizer", ["characters", "sentencepiece"])
def test_a_model_can_read_and_write_indented_lines(tmp_path, tokenizer):
    pairs = [(f"{word}\n\t{word}", f"def {word}(x):\n    return x\n") for word in WORDS]
    explorer.train("pairs", pairs, steps=1, tokenizer=tokenizer, **SMALL | {"max_length": 64}).save(tmp_path / "mine")
    processor = explorer.load(tmp_path / "mine").checkpoint.engine.processor
    for text in pairs[0]:
        tokens = processor.split(text)
        assert (
            processor.tokenizer.join(tokens.ids) == text and "↵" in tokens.labels and all(map(str.strip, tokens.labels))
        )

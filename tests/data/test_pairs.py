import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.data import tables
from explorer.data.pairs import read_pairs
from explorer.data.text import tidy
from explorer.options import Layout
from tests.helpers import write_xlsx, zipped

PAIRS = [
    ("007", "NA"),
    ("1.0", "null"),
    ("El niño está aquí.", "Well, the boy is here."),
    ("¿Qué día es?", 'He said "no"; twice.'),
    ("café", "coffee"),
]
HEADER = ("Source", "Target")


def saved(rows, separator=",", end="\r\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def pairs_of(content, name="pairs.csv", **layout):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_pairs(tmp_path / name, Layout(**layout))

    return pairs_of


def texts(found):
    return [pair[:2] for pair in found.pairs]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_however_a_spreadsheet_saves_it_the_pairs_are_the_same(read, encoding, separator, end):
    for above in ([], [HEADER], [("My words", ""), ("", ""), HEADER]):
        assert texts(read(saved([*above, *PAIRS, ("", "")], separator, end).encode(encoding))) == PAIRS


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8", "utf-16"])
def test_chinese_files(read, encoding):
    pairs = [("我喜欢学习。", "I like to study."), ("今天的天气很冷。", "It is cold today."), ("你好", "Hello")]
    assert texts(read(saved(pairs).encode(encoding))) == pairs


cells = st.text("ab ,;\"|'é", min_size=1, max_size=8).map(tidy).filter(bool)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6), st.sampled_from(",;"))
def test_any_quoted_csv_with_a_header_comes_back(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.mktemp("pairs") / "any.csv"
    path.write_text(saved([HEADER, *pairs], separator), "utf-8-sig")
    assert texts(read_pairs(path)) == pairs


def test_a_quotation_mark_in_a_tsv_is_just_a_character(read):
    pairs = [('"Hi', "Hola"), ('"Yes"', '"Sí"'), ('5" nails', 'clavos"')]
    assert texts(read("".join(f"{a}\t{b}\n" for a, b in pairs), "pairs.tsv")) == pairs
    assert texts(read('"Yes"\t"Sí"\nno\tno\n', "pairs.tsv"))[0] == ('"Yes"', '"Sí"')


def test_a_spreadsheets_tsv_may_break_a_line_within_a_cell(read):
    assert texts(read('a\tb\n"two\nlines"\tc\nd\te\0\n', "pairs.tsv")) == [("a", "b"), ("two\nlines", "c"), ("d", "e")]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["dzień dobry", "żółw", "książka", "miłość", "śnieg"]),
        ("cp1254", ["Günaydın", "Teşekkürler", "ağaç", "ışık", "çocuk"]),
        ("cp1253", ["καλημέρα", "νερό", "ψωμί", "Άνοιξη"]),
        ("cp874", ["สวัสดี", "น้ำ", "แมว"]),
        ("cp1256", ["مرحبا", "ماء", "كتاب"]),
        ("cp1255", ["שלום", "מים", "ספר"]),
        ("mac_roman", ["El niño está aquí.", "¿Qué día es?", "café"]),
    ],
)
def test_other_code_pages_are_detected_and_can_be_named(read, encoding, words):
    pairs = list(zip(words, ["good morning", "water", "book", "love", "snow"], strict=False))
    content = saved(pairs).encode(encoding)
    found = read(content)
    assert texts(found) == texts(read(content, encoding=encoding)) == pairs
    assert content.decode(found.reading.encoding) == saved(pairs)


def test_an_encoding_that_does_not_fit_is_named(read, refused):
    assert texts(read("é,è\n".encode("cp1252"), encoding="cp1251")) == [("й", "и")]
    assert "Line 2" in refused("table_encoding", read, "a,b\né,è\n".encode("cp1252"), encoding="utf-8")
    for name in ("klingon", "hex"):
        refused("encoding_unknown", read, "a,b\n", encoding=name)


def test_code_keeps_its_white_space_and_typing_slips_do_not(read):
    code = "def f(x):\n    return x\n"
    assert texts(read(json.dumps({"source": "a  b", "target": code}), "a.jsonl")) == [("a  b", code)]
    assert texts(read(saved([(" a \xa0b ", code.replace("\n", "\r\n")), ("c\n", "d")]))) == [("a b", code), ("c", "d")]
    assert texts(read(saved([("a", code)]), spacing="collapse")) == [("a", "def f(x): return x")]


@pytest.mark.parametrize("mark", ",\t")
def test_a_lone_carriage_return_does_not_cut_its_cell(read, mark):
    assert texts(read(f"a{mark}b\nc{mark}d\re\nf{mark}g\n")) == [("a", "b"), ("c", "d\ne"), ("f", "g")]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("singular,plural", "cat,cats"),
        ("Word,Meaning", "cat,gato"),
        ("English,Yoruba", "cat,ologbo"),
        ("en-US,es-ES", "cat,gato"),
        ("sentence1,sentence2", "cat,cats"),
        ("celsius,fahrenheit", "10,50"),
        ("Begriff,Antwort", "cat,猫"),
        ("src_sent,tgt_sent", "cat,gato"),
        ("Exported by,Me\nDate,today\n\nsource,target", "cat,gato"),
    ],
)
def test_a_header_is_not_an_example(read, header, rows):
    assert texts(read(f"{header}\n" + f"{rows}\n" * 5)) == [tuple(rows.split(","))] * 5


def test_a_markdown_table(read):
    assert texts(read("| Tier | Junges |\n|---|:---:|\n| Kuh | Kalb |\n| Huhn | Küken |\n")) == [
        ("Kuh", "Kalb"),
        ("Huhn", "Küken"),
    ]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{n}7,a{n},b{n}"),
        ("", "0.{n},a{n},b{n}"),
        ("source,text,summary", "ted,a{n},b{n}"),
        ("Lesson,English,Quechua", "one,a{n},b{n}"),
        ("source_language,target_language,source_text,target_text", "en,es,a{n},b{n}"),
        ("instruction,input,output", "a{n},,b{n}"),
    ],
)
def test_numbers_and_labels_are_not_taken_for_texts(read, header, row):
    table = "\n".join([header, *(row.format(n=n) for n in range(20))])
    assert texts(read(table)) == [(f"a{n}", f"b{n}") for n in range(20)]


def test_where_named_columns_leave_a_choice_the_user_is_asked(read, refused):
    table = "title,text,summary\n" + "".join(f"t{n},a{n},b{n}\n" for n in range(20))
    assert "title, text, summary" in refused("which_columns", read, table)
    assert texts(read(table, source_column="text"))[0] == ("a0", "b0")


def test_a_pair_further_down_is_not_a_header(read):
    assert len(read("up,down\nleft,right\nquestion,answer\nin,out\n").pairs) == 4


@pytest.mark.parametrize("mark", ["，", "；", " - ", " = ", "=", " → ", ": ", "："])
def test_pairs_as_people_type_them(read, mark):
    pairs = [("cat", "猫"), ("Well, hello", "你好"), ("ice-cream", "冰淇淋")]
    assert texts(read("".join(f"{a}{mark}{b}\n" for a, b in pairs), "pasted.txt")) == pairs


def test_the_two_commas_may_be_mixed(read):
    assert texts(read("a，b\nc,d\ne，f\n")) == [("a", "b"), ("c", "d"), ("e", "f")]
    assert texts(read("你好，朋友,hello\n对，是的,yes\n")) == [("你好，朋友", "hello"), ("对，是的", "yes")]


def test_prose_is_not_cut_at_its_commas(read, refused):
    refused("table_one_column", read, "Hola, Ana.\nBuenos días.\nAdiós.\nSí, claro.\nGracias.\n", "a.txt")


def test_parquet(tmp_path, refused):
    import pyarrow
    from pyarrow import parquet

    parquet.write_table(
        pyarrow.Table.from_pylist([{"translation": {"es": a, "en": b}} for a, b in PAIRS]), tmp_path / "a.parquet"
    )
    parquet.write_table(pyarrow.table({"n": [7, None, 9], "word": ["seven", "none", "nine"]}), tmp_path / "b.parquet")
    assert texts(read_pairs(tmp_path / "a.parquet")) == PAIRS
    assert texts(read_pairs(tmp_path / "b.parquet")) == [("7", "seven"), ("9", "nine")]
    (tmp_path / "c.parquet").write_text("a,b")
    refused("table_parquet", read_pairs, tmp_path / "c.parquet")


def test_json_lines_keep_numbers_as_typed_and_know_the_hubs_layout(read):
    assert texts(read('{"id": 1, "target": 1.50, "source": "007"},\n\n', "a.jsonl")) == [("007", "1.50")]
    assert texts(read(json.dumps({"translation": {"es": "sí", "en": "yes"}}), "b.jsonl")) == [("sí", "yes")]
    assert texts(read(json.dumps([{"a": "x", "b": "y"}], indent=2), "c.json")) == [("x", "y")]


def test_json_as_it_is_pasted_or_edited_by_hand(read, refused):
    for text in ('```json\n// mine\n[\n {"a": "x, ]", "b": "y",},\n]\n```', '{"a": "x, ]", "b": "y",}'):
        assert texts(read(text, "a.json")) == [("x, ]", "y")]
    assert "line 3" in refused("table_json", read, '[\n{"a": "x", "b": "y"}\n{"a": "x", "b": "y"}]', "a.json")


def test_row_numbers_do_not_stand_in_for_a_missing_column(read, refused):
    for table in ("id,es,en\n1,,a\n2,,b\n", "id,english\n1,a\n2,b\n3,c\n4,d\n"):
        refused("table_no_pairs", read, table)


def test_xlsx(tmp_path, refused):
    assert texts(read_pairs(write_xlsx(tmp_path / "a.xlsx", [("Title",), (), HEADER, *PAIRS, (7, 1.5)]))) == [
        *PAIRS,
        ("7", "1.5"),
    ]
    refused("table_sheets", read_pairs, write_xlsx(tmp_path / "b.xlsx", PAIRS, PAIRS))


def test_columns_by_name_by_number_and_swapped(read):
    table = "id,answer,note,question\n5,b,x,a\n9,d,y,c\n"
    assert texts(read(table)) == [("a", "b"), ("c", "d")]
    assert texts(read(table, swap=True))[0] == ("b", "a")
    assert texts(read(table, source_column="Note", target_column="1"))[0] == ("x", "5")
    assert (
        texts(read(",0,1\n0,a,b\n1,c,d\n")) == texts(read("id,Wort,Sinn\n7,a,b\n9,c,d\n")) == [("a", "b"), ("c", "d")]
    )
    assert texts(read(table, source_column="answer"))[0] == ("b", "x")
    assert texts(read("1,a,b\n2,c,d\n")) == [("a", "b"), ("c", "d")]


def test_every_skipped_row_has_its_line_and_reason(read):
    found = read("Words\nsource,target\na,b\nc\nd,\ne,f,g\nsource,target\nh,i\nj,k\n")
    assert texts(found) == [("a", "b"), ("h", "i"), ("j", "k")]
    assert [(row.line, row.reason.key[5:]) for row in found.skipped] == [
        (1, "title"),
        (4, "few_cells"),
        (5, "empty_cell"),
        (6, "many_cells"),
        (7, "header_again"),
    ]


def test_what_cannot_be_read_for_sure_gets_a_message(read, refused, monkeypatch):
    refused("table_separator", read, "a,b;c\nd,e;f\n")
    assert texts(read("a,b;c\nd,e;f\n", separator="semicolon"))[0] == ("a,b", "c")
    assert "line 2" in refused("table_quotes", read, 'a,b\n"c,d\ne,f\n')
    refused("table_one_column", read, "just\nwords\n")
    refused("table_no_pairs", read, "")
    refused("table_column", read, "a,b\n", source_column="9")
    refused("table_workbook", read, zipped({"a": "b"}), "a.xlsx")
    monkeypatch.setattr(tables, "MAX_ROWS", 3)
    refused("table_rows", read, "a,b\n" * 9)
    monkeypatch.setattr(tables, "MAX_BYTES", 3)
    refused("file_large", read, "a,b\n")


@pytest.mark.parametrize(
    "table",
    [
        "sentence_id,english,spanish\n50,cat,gato\n77,dog,perro\n",
        "category,English,Spanish\nnoun,cat,gato\nnoun,dog,perro\n",
        "english,spanish,source\ncat,gato,wiki\ndog,perro,wiki\n",
        "en,es,source,target\nx,y,cat,gato\nx,y,dog,perro\n",
        "en,fr,es\ncat,,gato\ndog,,perro\n",
        "1276\tcat\t34\tgato\n90\tdog\t2\tperro\n",
        '{"id":100,"source":{"text":"cat"},"target":{"text":"gato"}}\n'
        '{"id":7,"source":{"text":"dog"},"target":{"text":"perro"}}\n',
    ],
)
def test_columns_of_ids_and_remarks_are_passed_over(read, table):
    assert texts(read(table)) == [("cat", "gato"), ("dog", "perro")]

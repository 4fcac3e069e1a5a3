import ast
import json
import pickle
import re
import string

from explorer import ExplorerError
from explorer.messages import LANGUAGES, catalogue
from tests.conftest import ROOT

ENGLISH = catalogue("en")
SOURCES = {path: path.read_text("utf-8") for path in (ROOT / "explorer").rglob("*") if path.suffix in (".py", ".js")}


def placeholders(sentence):
    return {name for _, name, _, _ in string.Formatter().parse(sentence) if name}


def test_every_language_has_every_sentence_with_the_same_blanks():
    for language in LANGUAGES:
        sentences = json.loads((ROOT / f"explorer/messages/{language}.json").read_bytes())
        assert {key: placeholders(text) for key, text in sentences.items()} == {
            key: placeholders(text) for key, text in ENGLISH.items()
        }
    assert not [key for key, text in catalogue("zh").items() if text == ENGLISH[key] and len(text.split()) > 2]


def test_every_key_in_the_code_has_a_sentence_and_fills_its_blanks():
    checked = 0
    for path, source in SOURCES.items():
        for call in ast.walk(ast.parse(source)) if path.suffix == ".py" else ():
            says = isinstance(call, ast.Call) and re.search(r"\b(say|ExplorerError|Message)$", ast.unparse(call.func))
            if says and call.args and isinstance(key := call.args[0], ast.Constant):
                assert key.value in ENGLISH, (path, key.value)
                given = {keyword.arg for keyword in call.keywords}
                assert None in given or len(call.args) > 1 or placeholders(ENGLISH[key.value]) <= given, key.value
                checked += 1
        for name in (
            re.findall(r"(?<![\"`\w])(?:text|words\(\))\.([a-z_]+)\b(?!\()", source) if path.suffix == ".js" else ()
        ):
            assert f"player.{name}" in ENGLISH or name == "length", (path, name)
    assert checked > 200


def test_no_error_or_note_is_left_over():
    code = "\n".join(SOURCES.values())
    assert not [
        key
        for key in ENGLISH
        if key.startswith(("error.", "note.", "skip.")) and key not in code and "limit_" not in key
    ]


def test_an_error_survives_pickling():
    assert "127" in str(pickle.loads(pickle.dumps(ExplorerError("error.text_empty", limit=127))))

"""The bundled translators on text as people type it. Needs the Tatoeba folder and OpenCC (see docs/models.md)."""

import warnings
from collections.abc import Callable

import explorer
from benchmarks.timing import DATA, ROOT, Rows
from explorer.data.pairs import Pair
from explorer.tasks.base import Example
from explorer.tasks.variation import careless
from explorer.training.held_out import held_out_data
from explorer.training.metrics import METRICS
from scripts.make_pairs import through


def in_traditional(texts: list[str]) -> list[str]:
    return [pair.source for pair in through(["opencc", "-c", "s2tw.json"], [Pair(text, "") for text in texts])]


def bleu(model: explorer.Model, examples: list[Example], typed: Callable[[list[str]], list[str]]) -> str:
    options = {"language": examples[0].language} if examples[0].language else {}
    return f"{METRICS['bleu'](model.predict(typed([str(it.source) for it in examples]), **options), examples):.1f}"


def students(model: explorer.Model) -> int:
    """An output is right if it is one of the listed translations, punctuation and capitals apart."""
    rows = [line.split("\t") for line in (ROOT / "benchmarks" / "students.tsv").read_text("utf-8").splitlines()]
    outputs = model.predict([source for source, *_ in rows])
    return sum(careless(text) in map(careless, right) for text, (_, *right) in zip(outputs, rows, strict=True))


def run() -> Rows:
    warnings.simplefilter("ignore")  # of rare characters
    rows = [["Model", "Set", "Greedy BLEU", "Typed carelessly", "In Traditional characters"]]
    for name in ("translate", "translate-english"):
        model = explorer.load(name, "cpu")
        held_out = held_out_data(model.checkpoint, [DATA / "tatoeba"]).dataset.held_out()
        for group in dict.fromkeys(sorted((example.group for example in held_out), reverse=True)):
            examples = [example for example in held_out if example.group == group]
            scores = [bleu(model, examples, typed) for typed in (list, lambda texts: list(map(careless, texts)))]
            is_chinese = (name, group) == ("translate", "cmn")
            rows.append([f"`{name}`", group, *scores, bleu(model, examples, in_traditional) if is_chinese else ""])
    return [*rows, ["`translate`", "students", f"{students(explorer.load('translate', 'cpu'))} of 100 right", "", ""]]

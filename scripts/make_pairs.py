"""Write the synthetic pairs that `translate` also trains on: python -m scripts.make_pairs TATOEBA OUT

The English side is always a training sentence of Tatoeba's or an everyday phrase. Programs write the other side:
Apertium turns Spanish into Portuguese, OpenCC turns Simplified Chinese into Traditional, and `translate-english` turns
English into Chinese, which is called back-translation. On Debian: apt install apertium apertium-es-pt opencc
"""

import argparse
import re
import subprocess
import warnings
from pathlib import Path

import explorer
from explorer.data.pairs import Pair
from explorer.tasks import tatoeba

UNSURE = re.compile(r"[*#@]")  # Apertium's marks on a word that it does not know, or cannot inflect
# Its commonest slips: words that are wrong, or that nobody in Brazil would use.
MENDED = dict(
    entry.split(">")
    for entry in (
        "nade>nada dantes>antes carroça>carro auto>carro habitação>quarto temporão>cedo sento>sinto vinga>venha "
        "pára>para demasiado>muito quiçá>talvez formosa>bonita classe>aula classes>aulas cão>cachorro noiva>namorada "
        "noivo>namorado equivocado>errado connosco>conosco conduzir>dirigir oxalá>tomara"
    ).split()
)


def through(command: list[str], pairs: list[Pair]) -> list[Pair]:
    """A blank line between two sentences keeps words from moving across."""
    given = "\n\n".join(pair.source for pair in pairs)
    lines = subprocess.run(command, input=given, capture_output=True, check=True, encoding="utf-8").stdout.split("\n\n")
    return [Pair(" ".join(line.split()), pair.target) for line, pair in zip(lines, pairs, strict=True)]


def mended(word: re.Match[str]) -> str:
    better = MENDED.get(word[0].lower())
    return word[0] if better is None else better.title() if word[0].istitle() else better


def portuguese(spanish: list[Pair]) -> list[Pair]:
    found = through(["apertium", "es-pt_BR"], spanish)
    sure = (pair for pair in found if not UNSURE.search(pair.source))
    return [Pair(re.sub(r"\w+", mended, re.sub("[¿¡]", "", pair.source)), pair.target) for pair in sure]


def traditional(simplified: list[Pair], standard: str = "s2tw") -> list[Pair]:
    """Only those that differ. `s2t` is OpenCC's own standard, `s2tw` Taiwan's, and `s2twp` has Taiwan's words too."""
    found = through(["opencc", "-c", f"{standard}.json"], simplified)
    return [new for new, old in zip(found, simplified, strict=True) if new.source != old.source]


def back_translated(english: list[str], model: str) -> list[Pair]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of rare letters, and of outputs that do not end
        chinese = explorer.load(model).predict(english, language="zh")
    return [Pair(source, target) for source, target in zip(chinese, english, strict=True) if is_likely(source, target)]


def is_likely(chinese: str, english: str) -> bool:
    return 0 < len(chinese) < 3 * len(english.split()) + 4 and not re.search(r"(..+)\1\1", chinese)


def write(pairs: list[Pair], path: Path) -> None:
    path.write_text("".join(dict.fromkeys(f"{pair.target}\t{pair.source}\n" for pair in pairs)), encoding="utf-8")


def make(folder: Path, out: Path, model: str) -> None:
    spanish, real_portuguese, chinese = (tatoeba.read_language(name, [folder])[0] for name in tatoeba.LANGUAGES)
    out.mkdir(parents=True, exist_ok=True)
    write(portuguese(spanish), out / "por.synthetic.txt")
    lacking = sorted({pair.target for pair in spanish + real_portuguese} - {pair.target for pair in chinese})
    guessed, known = back_translated(lacking, model), chinese + tatoeba.phrases("cmn")
    other_script = [pair for standard in ("s2t", "s2tw", "s2twp") for pair in traditional(known, standard)]
    write(guessed + traditional(guessed[::4]) + other_script, out / "cmn.synthetic.txt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tatoeba", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", default="translate-english")
    given = parser.parse_args()
    make(given.tatoeba, given.out, given.model)

"""Write the synthetic pairs that `translate` also trains on: python -m scripts.make_pairs TATOEBA OUT

The English side is always a training sentence of Tatoeba's or an everyday phrase. Programs write the other side:
Apertium turns Spanish into Portuguese, and OpenCC turns Simplified Chinese into Traditional.
On Debian: apt install apertium apertium-es-pt opencc
"""

import argparse
import re
import subprocess
from pathlib import Path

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


def write(pairs: list[Pair], path: Path) -> None:
    path.write_text("".join(dict.fromkeys(f"{pair.target}\t{pair.source}\n" for pair in pairs)), encoding="utf-8")


def make(folder: Path, out: Path) -> None:
    spanish, chinese = (tatoeba.read_language(name, [folder])[0] for name in ("spa", "cmn"))
    out.mkdir(parents=True, exist_ok=True)
    write(portuguese(spanish), out / "por.synthetic.txt")
    chinese += tatoeba.phrases("cmn")
    write([pair for name in ("s2t", "s2tw", "s2twp") for pair in traditional(chinese, name)], out / "cmn.synthetic.txt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tatoeba", type=Path)
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    make(given.tatoeba, given.out)

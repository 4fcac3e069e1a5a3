"""Tatoeba's sentence pairs, and the two kinds of pairs that are added to them. English is always the target here."""

from pathlib import Path

from explorer.data.download import OnDownload, fetch_zip
from explorer.data.files import unpacked
from explorer.data.pairs import Pair, read_pairs
from explorer.options import Layout
from explorer.tasks.base import fingerprint

SOURCE = "https://www.manythings.org/anki/{language}-eng.zip"
LANGUAGES = ("spa", "por", "cmn")


def read(path: Path, language: str) -> list[Pair]:
    """English TAB the other language, and perhaps TAB an attribution."""
    layout = Layout(separator="tab", header="no", source_column="2", target_column="1", spacing="collapse")
    return [Pair(pair.source, pair.target, pair.line, pair.file, language) for pair in read_pairs(path, layout).pairs]


def is_for_testing(english: str) -> bool:
    return fingerprint(english) % 100 < 2


def split(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Two English sentences in a hundred are for testing, unless their source is also a training source."""
    training = [pair for pair in pairs if not is_for_testing(pair.target)]
    seen = {pair.source for pair in training}
    return training, [pair for pair in pairs if pair.source not in seen]


def download(language: str, on_download: OnDownload) -> Path:
    """Gives the folder."""
    return fetch_zip(SOURCE.format(language=language), f"{language}-eng.zip", on_download).parent


def read_language(language: str, folders: list[Path]) -> tuple[list[Pair], list[Pair]]:
    """From `spa.train.txt` and `spa.test.txt`, or from the public `spa.txt`, or `spa-eng.zip` around it."""
    for folder in folders:
        if (whole := folder / f"{language}.txt").exists():
            return split(read(whole, language))
        if (archive := folder / f"{language}-eng.zip").exists():
            with unpacked(archive) as inside:
                return read_language(language, [inside])
        if (training := folder / f"{language}.train.txt").exists():
            return read(training, language), read(folder / f"{language}.test.txt", language)
    return [], []


def synthetic_pairs(language: str, folders: list[Path]) -> list[Pair]:
    """Real English, whose other side a program wrote: see scripts/make_pairs.py."""
    paths = (folder / f"{language}.synthetic.txt" for folder in folders)
    return [pair for path in paths if path.exists() for pair in read(path, language)]


def rows_of(name: str) -> list[list[str]]:
    return [line.split("\t") for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


def phrases(language: str) -> list[Pair]:
    """Greetings and other everyday sentences that Tatoeba is short of. A language model wrote them."""
    column = 1 + LANGUAGES.index(language)
    return list(dict.fromkeys(Pair(row[column], row[0], language=language) for row in rows_of("phrases.tsv")))


def own_sentences(languages: tuple[str, ...] = LANGUAGES) -> list[Pair]:
    """For scoring where there is no corpus. No model trains on them."""
    return [Pair(row[1], row[2], language=row[0]) for row in rows_of("sentences.tsv") if row[0] in languages]

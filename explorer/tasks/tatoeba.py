"""Tatoeba's sentence pairs, and the two kinds of pairs that are added to them. English is always the target here."""

from pathlib import Path

from explorer.data.download import OnDownload, cache_folder, fetch_zip
from explorer.data.files import unpacked
from explorer.data.pairs import Pair, read_pairs
from explorer.data.text import tidy
from explorer.options import Layout
from explorer.tasks.base import fingerprint

SOURCE = "https://object.pouta.csc.fi/OPUS-Tatoeba/v2023-04-12/moses/{pair}.txt.zip"
OPUS_PAIRS = {"spa": "en-es", "por": "en-pt", "cmn": "cmn-en"}
LANGUAGES = tuple(OPUS_PAIRS)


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


def read_opus(folder: Path, language: str) -> list[Pair]:
    """Two files with a sentence on each line. A pair that several people wrote is there several times."""
    name = OPUS_PAIRS[language]
    files = (folder / f"Tatoeba.{name}.{side}" for side in sorted(name.split("-"), key="en".__eq__))
    rows = zip(*(map(tidy, path.read_text("utf-8").split("\n")) for path in files), strict=False)
    return [Pair(source, english, language=language) for source, english in dict.fromkeys(rows) if source and english]


def archive_of(language: str, folder: Path) -> Path | None:
    """From manythings.org/anki, or else from OPUS."""
    return next((path for name in ("eng", "opus") if (path := folder / f"{language}-{name}.zip").exists()), None)


def download(language: str, on_download: OnDownload) -> Path:
    """Gives the folder."""
    if not archive_of(language, cache_folder()):
        fetch_zip(SOURCE.format(pair=OPUS_PAIRS[language]), f"{language}-opus.zip", on_download)
    return cache_folder()


def read_language(language: str, folders: list[Path]) -> tuple[list[Pair], list[Pair]]:
    """From `spa.txt` or OPUS's two files, from an archive around either, or from `spa.train.txt` and `spa.test.txt`."""
    for folder in folders:
        if (whole := folder / f"{language}.txt").exists():
            return split(read(whole, language))
        if len(list(folder.glob(f"Tatoeba.{OPUS_PAIRS[language]}.*"))) > 1:
            return split(read_opus(folder, language))
        if archive := archive_of(language, folder):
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

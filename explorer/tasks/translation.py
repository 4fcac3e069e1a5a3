"""Portuguese, Spanish and Chinese to English, on Tatoeba's sentence pairs."""

import tempfile
from pathlib import Path

from explorer.data.download import cache_folder, fetch_zip
from explorer.data.files import unpack
from explorer.data.pairs import Pair, read_pairs
from explorer.messages import ExplorerError
from explorer.options import Layout
from explorer.tasks.base import Example, Request, fingerprint
from explorer.tasks.corpus import Corpus, examples_of, load_pairs

SOURCE = "https://www.manythings.org/anki/{name}"
REPEATS = {"spa": 1, "por": 2, "cmn": 1}  # times an epoch; Portuguese has the fewest pairs


def read(path: Path) -> list[Pair]:
    """English TAB the other language, and perhaps TAB an attribution."""
    return read_pairs(path, Layout(separator="tab", header="no", source_column="2", target_column="1")).pairs


def split(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Two English sentences in a hundred are for testing, unless their source is also a training source."""
    training = [pair for pair in pairs if fingerprint(pair.target) % 100 >= 2]
    seen = {pair.source for pair in training}
    return training, [pair for pair in pairs if pair.source not in seen]


def read_language(language: str, folders: list[Path]) -> tuple[list[Pair], list[Pair]]:
    """From `spa.train.txt` and `spa.test.txt`, or from the public `spa.txt`, or `spa-eng.zip` around it."""
    for folder in folders:
        if (whole := folder / f"{language}.txt").exists():
            return split(read(whole))
        if (archive := folder / f"{language}-eng.zip").exists():
            with tempfile.TemporaryDirectory() as scratch:
                return read_language(language, [unpack(archive, Path(scratch))])
        if (training := folder / f"{language}.train.txt").exists():
            return read(training), read(folder / f"{language}.test.txt")
    return [], []


def own_sentences() -> list[Example]:
    rows = (line.split("\t") for line in Path(__file__).with_name("sentences.tsv").read_text("utf-8").splitlines())
    return [Example(source, target) for source, target in rows]


def load_translation(request: Request) -> Corpus:
    """For testing nothing is downloaded: with no corpus at hand, a few sentences of our own stand in."""
    folders = list(request.paths)
    if request.all_for_testing and folders and all(path.is_file() and path.suffix != ".zip" for path in folders):
        if all(path.name[:3] in REPEATS and path.suffix == ".txt" for path in folders):
            return Corpus(
                [],
                [e for path in folders for e in examples_of(read(path), path.name[:3])],
                request.options,
                split="card.split_all",
            )
        return load_pairs(request)
    if request.all_for_testing and not folders:
        if not any((cache_folder() / f"{language}-eng.zip").exists() for language in REPEATS):
            return Corpus([], own_sentences(), request.options, split="card.split_own_sentences")
        folders = [cache_folder()]
    if not folders:
        names = [f"{language}-eng.zip" for language in REPEATS]
        folders = [fetch_zip(SOURCE.format(name=name), name, request.on_download).parent for name in names]
    training: list[Pair] = []
    testing: list[Example] = []
    for language, repeats in REPEATS.items():
        for_training, for_testing = read_language(language, folders)
        training += for_training * repeats
        testing += examples_of(for_testing, language)
    if not (training and testing):
        raise ExplorerError("error.translation_folder", folder=str(folders[0]))
    return Corpus(training, testing, request.options, split="card.split_translate")

"""Portuguese, Spanish and Chinese to English, on Tatoeba's sentence pairs."""

from dataclasses import replace
from pathlib import Path

from explorer.data.corpora import only_paths
from explorer.data.download import cache_folder, fetch_zip
from explorer.data.files import unpacked
from explorer.data.pairs import Pair, read_pairs
from explorer.messages import ExplorerError
from explorer.options import Layout
from explorer.tasks.base import DataRequest, Example, fingerprint
from explorer.tasks.corpus import Corpus, examples_of, load_pairs

SOURCE = "https://www.manythings.org/anki/{name}"
REPEATS = {"spa": 1, "por": 2, "cmn": 1}  # times an epoch; Portuguese has the fewest pairs


def read(path: Path) -> list[Pair]:
    """English TAB the other language, and perhaps TAB an attribution."""
    layout = Layout(separator="tab", header="no", source_column="2", target_column="1", spacing="collapse")
    return read_pairs(path, layout).pairs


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
            with unpacked(archive) as inside:
                return read_language(language, [inside])
        if (training := folder / f"{language}.train.txt").exists():
            return read(training), read(folder / f"{language}.test.txt")
    return [], []


def own_sentences() -> list[Example]:
    rows = (line.split("\t") for line in Path(__file__).with_name("sentences.tsv").read_text("utf-8").splitlines())
    return [Example(source, target) for source, target in rows]


def load_for_testing(request: DataRequest) -> Corpus:
    """Nothing is downloaded: with no corpus at hand, sentences of our own stand in."""
    paths = [item for item in request.data if isinstance(item, Path)]
    if not request.data:
        if any((cache_folder() / f"{language}-eng.zip").exists() for language in REPEATS):
            return read_tatoeba([cache_folder()], request)
        return Corpus([], own_sentences(), request.options, split="card.split_own_sentences")
    if paths and all(path.name[:3] in REPEATS and path.suffix == ".txt" for path in paths):
        examples = [example for path in paths for example in examples_of(read(path), path.name[:3])]
        return Corpus([], examples, request.options, split="card.split_all")
    if any(any(path.glob(f"{language}[.-]*")) for path in paths for language in REPEATS):
        return read_tatoeba(paths, request)
    return load_pairs(request)


def load_translation(request: DataRequest) -> Corpus:
    if request.all_for_testing:
        return load_for_testing(request)
    folders = only_paths(request.data)
    if not folders:
        names = [f"{language}-eng.zip" for language in REPEATS]
        folders = [fetch_zip(SOURCE.format(name=name), name, request.on_download).parent for name in names]
    corpus = read_tatoeba(folders, request)
    if request.test:
        given = load_for_testing(replace(request, data=request.test, test=(), all_for_testing=True))
        return replace(given, training=corpus.training, split="card.split_given")
    return corpus


def read_tatoeba(folders: list[Path], request: DataRequest) -> Corpus:
    training: list[Pair] = []
    testing: list[Example] = []
    for language, repeats in REPEATS.items():
        for_training, for_testing = read_language(language, folders)
        training += for_training * repeats
        testing += examples_of(for_testing, language)
    if not (training and testing):
        raise ExplorerError("error.translation_folder", folder=str(folders[0]))
    return Corpus(training, testing, request.options, split="card.split_translate")

"""Portuguese, Spanish and Chinese to English, and English to Spanish or Chinese."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from explorer.data.corpora import only_paths
from explorer.data.directed import Directed
from explorer.data.download import cache_folder
from explorer.data.pairs import Pair
from explorer.data.processor import Processor
from explorer.data.tokenizers import UNKNOWN, Subwords, Tokenizer
from explorer.messages import ExplorerError
from explorer.tasks import tatoeba
from explorer.tasks.base import DataRequest, Example
from explorer.tasks.corpus import Corpus, fits, learn_tokenizer, load_pairs, stream
from explorer.tasks.seen import text_key
from explorer.tasks.variation import as_someone_types, with_other_words

WRITES = {"spa": "es", "cmn": "zh"}  # from English, and what the `language` option calls them
PHRASE_REPEATS = 4


@dataclass
class Translation(Corpus):
    from_english: bool = False
    processor: Processor | None = None

    def example(self, pair: Pair) -> Example:
        told = WRITES[pair.language] if self.from_english else ""
        return Example(pair.source, pair.target, group=pair.language, line=pair.line, file=pair.file, language=told)

    def varied(self, pair: Pair, rng: Random) -> Pair:
        if self.from_english:
            source, target = with_other_words(pair.source, pair.target, pair.language, rng)
        else:
            target, source = with_other_words(pair.target, pair.source, pair.language, rng)
        return Pair(as_someone_types(source, rng), target, pair.line, pair.file, pair.language)

    def texts(self) -> list[str]:
        """As they will be drawn, and with every character of the originals."""
        texts, rng = super().texts(), Random(0)
        if not self.options.augment:
            return texts
        return [text for pair in self.training for text in self.varied(pair, rng)[:2]] + sorted(set().union(*texts))

    def learn_tokenizer(self) -> Tokenizer:
        if not self.from_english:
            return super().learn_tokenizer()
        plain = learn_tokenizer(self.texts(), replace(self.options, tokenizer="sentencepiece"))
        assert isinstance(plain, Subwords)
        return Directed.of(plain, list(dict.fromkeys(WRITES[pair.language] for pair in self.training)))

    def keep_fitting(self, processor: Processor) -> None:
        self.processor = processor
        super().keep_fitting(processor)

    def draw(self, seed: int, start: int, count: int) -> list[Example]:
        pairs = stream(self.training, seed, start, count)
        if self.options.augment:
            rng = Random(f"{seed} {start}")
            pairs = [new if self.can_train_on(new := self.varied(pair, rng)) else pair for pair in pairs]
        return list(map(self.example, pairs))

    def can_train_on(self, pair: Pair) -> bool:
        """Another name can be longer, or have a letter that the vocabulary lacks."""
        if not (processor := self.processor):
            return True
        return fits(processor, pair.source, pair.target) and UNKNOWN not in processor.tokenizer.encode(pair.target)


def training_pairs(real: dict[str, list[Pair]], testing: list[Pair], extra: dict[str, list[Pair]]) -> list[Pair]:
    """A language with fewer pairs is repeated, by the square root of its lag. No added pair resembles a test pair."""
    tested, most = {text_key(text) for pair in testing for text in pair[:2]}, max(map(len, real.values()))

    def unseen(pairs: list[Pair]) -> list[Pair]:
        return [pair for pair in pairs if text_key(pair.source) not in tested and text_key(pair.target) not in tested]

    training: list[Pair] = []
    for language, pairs in real.items():
        training += pairs * round(math.sqrt(most / len(pairs))) + unseen(extra.get(language, []))
        training += unseen(tatoeba.phrases(language)) * PHRASE_REPEATS
    return training


@dataclass(frozen=True)
class Direction:
    languages: tuple[str, ...]
    from_english: bool = False

    def dataset(self, training: list[Pair], testing: list[Pair], request: DataRequest, split: str) -> Translation:
        if self.from_english:
            training, testing = ([Pair(p.target, p.source, *p[2:]) for p in pairs] for pairs in (training, testing))
        dataset = Translation(training, [], request.options, split=split, from_english=self.from_english)
        dataset.testing = list(map(dataset.example, testing))
        return dataset

    def read(self, folders: list[Path], request: DataRequest) -> Translation:
        parts = {language: tatoeba.read_language(language, folders) for language in self.languages}
        real = {language: pairs for language, (pairs, _) in parts.items() if pairs}
        testing = [pair for _, pairs in parts.values() for pair in pairs]
        if not (real and testing):
            raise ExplorerError("error.translation_folder", folder=str(folders[0]))
        if not request.options.augment or request.all_for_testing:  # as earlier releases read it, whose runs go on
            repeats = {"por": 2} if real.get("por") and real["por"][0].file else {}  # OPUS's pairs name no file
            training = [pair for language, pairs in real.items() for pair in pairs * repeats.get(language, 1)]
            return self.dataset(training, testing, request, "card.split_translate")
        # A synthetic sentence is good enough to read, but not to learn to write.
        extra = {language: tatoeba.synthetic_pairs(language, folders) for language in real if not self.from_english}
        return self.dataset(training_pairs(real, testing, extra), testing, request, "card.split_translate")

    def load_for_testing(self, request: DataRequest) -> Corpus:
        """Nothing is downloaded: with no corpus at hand, sentences of our own stand in."""
        paths = [item for item in request.data if isinstance(item, Path)]
        if not request.data:
            if any(tatoeba.archive_of(language, cache_folder()) for language in self.languages):
                return self.read([cache_folder()], request)
            dataset = self.dataset([], tatoeba.own_sentences(self.languages), request, "card.split_own_sentences")
            return replace(dataset, testing=[replace(it, group=it.language) for it in dataset.testing])
        if paths and all(path.name[:3] in self.languages and path.suffix == ".txt" for path in paths):
            pairs = [pair for path in paths for pair in tatoeba.read(path, path.name[:3])]
            return self.dataset([], pairs, request, "card.split_all")
        if any(any(path.glob(f"{language}[.-]*")) for path in paths for language in self.languages):
            return self.read(paths, request)
        return load_pairs(request)

    def load(self, request: DataRequest) -> Corpus:
        if request.all_for_testing:
            return self.load_for_testing(request)
        folders = only_paths(request.data) or [tatoeba.download(it, request.on_download) for it in self.languages]
        corpus = self.read(folders, request)
        if request.test:
            given = self.load_for_testing(replace(request, data=request.test, test=(), all_for_testing=True))
            return replace(corpus, testing=given.testing, skipped=given.skipped, split="card.split_given")
        return corpus


TO_ENGLISH, FROM_ENGLISH = Direction(tatoeba.LANGUAGES), Direction(tuple(WRITES), from_english=True)

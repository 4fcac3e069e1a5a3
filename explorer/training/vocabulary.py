"""A trained model's vocabulary, with the tokens that new data needs."""

from explorer.data.directed import Directed
from explorer.data.tokenizers import UNKNOWN, Subwords, Symbols, Tokenizer
from explorer.messages import ExplorerError
from explorer.tasks.base import Dataset
from explorer.tasks.corpus import Corpus
from explorer.tasks.recordings import Recordings


def extended(known: Tokenizer, dataset: Dataset, name: str) -> Tokenizer:
    """Known tokens keep their ids, and new ones come after them.

    A task with a closed vocabulary of another unit, such as 一 to 九 for "one" to "nine", takes their rows over.
    """
    closed = not isinstance(dataset, Corpus | Recordings)
    if closed and isinstance(known, Symbols) and known.unit != (own := own_symbols(dataset)).unit:
        return own
    texts = texts_of(dataset)
    known = with_languages(known, dataset, name)
    if isinstance(known, Symbols):
        return with_symbols(known, texts, closed and known.closed)
    if isinstance(known, Subwords):
        return known.with_pieces([it for it in sorted(set().union(*texts)) if UNKNOWN in known.encode(it)])
    return known


def unknown_in(known: Tokenizer, dataset: Dataset, name: str) -> list[str]:
    """For a pretrained model, whose vocabulary stays as it is."""
    with_languages(known, dataset, name)
    characters = sorted(set().union(*texts_of(dataset)))
    return [it for it in characters if known.split(it).unknown and known.split_source(it).unknown]


def own_symbols(dataset: Dataset) -> Symbols:
    own = dataset.learn_tokenizer()
    assert isinstance(own, Symbols)
    return own


def texts_of(dataset: Dataset) -> list[str]:
    if isinstance(dataset, Corpus):
        return dataset.texts()
    return [it.text for it in dataset.training] if isinstance(dataset, Recordings) else own_symbols(dataset).symbols


def with_symbols(known: Symbols, texts: list[str], closed: bool) -> Symbols:
    found = {piece for text in texts for piece in (known.pattern.findall(text) if known.unit == "word" else text)}
    return Symbols([*known.symbols, *sorted(found - known.ids.keys())], known.unit, closed, known.verbatim)


def with_languages(known: Tokenizer, dataset: Dataset, name: str) -> Tokenizer:
    """A task that writes several languages has a token for each."""
    wanted = {example.language for example in dataset.draw(0, 0, 500)} if isinstance(dataset, Corpus) else set()
    if not (lacking := sorted(wanted - {"", *known.prompts().get("language", ())})):
        return known
    if not isinstance(known, Subwords):
        raise ExplorerError("error.init_languages", name=name)
    return Directed.of(known, lacking)

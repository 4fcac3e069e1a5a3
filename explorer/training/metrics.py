"""Scores of outputs against held-out answers, in percent."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

from explorer.tasks.base import Example

UNSPACED = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")  # scripts without spaces are scored by character


def is_right(text: str, example: Example) -> bool:
    return text == example.target or text in example.also


def exact(texts: list[str], examples: Sequence[Example]) -> float:
    return 100 * sum(map(is_right, texts, examples)) / len(texts)


def references(examples: Sequence[Example]) -> list[Any]:
    """As sacreBLEU takes them: all first answers, all second answers (or None), and so on."""
    return list(zip_longest(*([example.target, *example.also[:7]] for example in examples)))


def bleu(texts: list[str], examples: Sequence[Example]) -> float:
    from sacrebleu.metrics.bleu import BLEU

    unspaced = 2 * sum(bool(UNSPACED.search(example.target)) for example in examples) > len(examples)
    # With targets too short to have 4-grams, plain BLEU would be 0 even if all were right.
    metric = BLEU(tokenize="zh" if unspaced else "13a", force=True, effective_order=True)
    return metric.corpus_score(texts, references(examples)).score


def chrf(texts: list[str], examples: Sequence[Example]) -> float:
    from sacrebleu.metrics.chrf import CHRF

    return CHRF().corpus_score(texts, references(examples)).score


def word_errors(texts: list[str], examples: Sequence[Example]) -> float:
    import jiwer

    def words(text: str) -> str:
        """Letter case and punctuation are not heard."""
        return " ".join(re.findall(r"[\w']+", UNSPACED.sub(r" \g<0> ", text.casefold())))

    return 100 * float(jiwer.wer([words(example.target) or "-" for example in examples], list(map(words, texts))))


METRICS: dict[str, Callable[[list[str], Sequence[Example]], float]] = {
    "exact": exact,
    "bleu": bleu,
    "chrf": chrf,
    "wer": word_errors,
}

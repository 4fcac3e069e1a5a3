"""Scores of outputs against held-out answers, in percent, and how far chance could move them."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import regex

from explorer.tasks.base import Example

Interval = tuple[float, float]
CHINESE = regex.compile(r"\p{Han}")
# The other scripts that put no spaces between words. They are scored by character too.
UNSPACED = r"\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
BY_CHARACTER = rf"[\p{{Han}}{UNSPACED}ー]"
WORD = regex.compile(rf"{BY_CHARACTER}\p{{M}}*|(?:(?!{BY_CHARACTER})[\w'])+|\p{{S}}")  # here \w takes in marks
RESAMPLES = 500


def is_right(text: str, example: Example) -> bool:
    return text == example.target or text in example.also


def exact(texts: list[str], examples: Sequence[Example]) -> float:
    return 100 * sum(map(is_right, texts, examples)) / len(texts)


def references(examples: Sequence[Example]) -> list[Any]:
    """As sacreBLEU takes them: all first answers, all second answers (or None), and so on."""
    return list(zip_longest(*([example.target, *example.also[:7]] for example in examples)))


def bleu_for(examples: Sequence[Example]) -> Any:
    """With the tokenizer that suits the answers' script."""
    from sacrebleu.metrics.bleu import BLEU

    answers = "".join(example.target for example in examples[:2000])
    chinese, unspaced = len(CHINESE.findall(answers)), len(regex.findall(f"[{UNSPACED}]", answers))
    # `zh` splits Chinese characters and otherwise words, so it does no harm where only some answers are Chinese.
    tokenizer = "char" if 10 * unspaced > len(answers) else "zh" if 50 * chinese > len(answers) else "13a"
    # With targets too short to have 4-grams, plain BLEU would be 0 even if all were right.
    return BLEU(tokenize=tokenizer, force=True, effective_order=True)


def bleu(texts: list[str], examples: Sequence[Example]) -> float:
    return bleu_for(examples).corpus_score(texts, references(examples)).score


def chrf(texts: list[str], examples: Sequence[Example]) -> float:
    from sacrebleu.metrics.chrf import CHRF

    return CHRF().corpus_score(texts, references(examples)).score


def heard(text: str) -> str:
    """The words alone: letter case and punctuation are not heard."""
    return " ".join(WORD.findall(unicodedata.normalize("NFC", text.casefold().replace("’", "'"))))


def word_errors(texts: list[str], examples: Sequence[Example]) -> float:
    import jiwer

    return 100 * float(jiwer.wer([heard(example.target) or "-" for example in examples], list(map(heard, texts))))


def bootstrap(counts: list[list[float]], score: Callable[[Any], float]) -> Interval:
    """The middle 95% of the scores of test sets drawn from this one. `score` takes the sum of the examples' counts."""
    table, rng = np.array(counts), np.random.default_rng(0)
    scores = [score(table[rng.integers(len(table), size=len(table))].sum(axis=0)) for _ in range(RESAMPLES)]
    low, high = np.percentile(scores, [2.5, 97.5]).tolist()
    return low, high


def exact_interval(texts: list[str], examples: Sequence[Example]) -> Interval:
    """Wilson's, which unlike the bootstrap leaves room for doubt when every output is right."""
    share, spread = exact(texts, examples) / 100, 1.96**2 / len(texts)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    return max(100 * (share + spread / 2 - half) / (1 + spread), 0), 100 * (share + spread / 2 + half) / (1 + spread)


def bleu_interval(texts: list[str], examples: Sequence[Example]) -> Interval:
    metric = bleu_for(examples)
    each = (metric.sentence_score(text, [e.target, *e.also[:7]]) for text, e in zip(texts, examples, strict=True))
    return bootstrap(
        [[*score.counts, *score.totals, score.sys_len, score.ref_len] for score in each],
        lambda sums: metric.compute_bleu(list(sums[:4]), list(sums[4:8]), *sums[8:], "exp", None, True).score,
    )


def word_error_interval(texts: list[str], examples: Sequence[Example]) -> Interval:
    words = [len(heard(example.target).split()) or 1 for example in examples]
    errors = [word_errors([text], [example]) for text, example in zip(texts, examples, strict=True)]
    return bootstrap([[rate * n, n] for rate, n in zip(errors, words, strict=True)], lambda sums: sums[0] / sums[1])


METRICS: dict[str, Callable[[list[str], Sequence[Example]], float]] = {
    "exact": exact,
    "bleu": bleu,
    "chrf": chrf,
    "wer": word_errors,
}
INTERVALS = {"exact": exact_interval, "bleu": bleu_interval, "wer": word_error_interval}

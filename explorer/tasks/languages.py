"""Which of the two translators a text is for, by its runs of letters: naive Bayes on the everyday phrases."""

import math
import re
from collections import Counter
from functools import cache

from explorer.tasks.tatoeba import rows_of
from explorer.tasks.variation import careless

SURE = 9.0  # the logarithm of the odds
CHINESE = re.compile("[\u3400-\u9fff]")


def letter_runs(text: str) -> list[str]:
    words = (f" {word} " for word in re.findall(r"[a-z']+", careless(text)))
    return [word[at : at + size] for word in words for size in (3, 4) for at in range(len(word) - size + 1)]


@cache
def odds_of_english() -> dict[str, float]:
    rows = rows_of("phrases.tsv")
    english = Counter(letter_runs(" ".join(row[0] for row in rows)))
    other = Counter(letter_runs(" ".join(text for row in rows for text in row[1:3])))
    share = english.total() / other.total()
    return {run: math.log((english[run] + 0.5) / (share * other[run] + 0.5)) for run in english | other}


def translator_for(text: str) -> str | None:
    """None where the text could be either's."""
    odds = sum(odds_of_english().get(run, 0) for run in letter_runs(text)) - 2 * SURE * len(CHINESE.findall(text))
    return "translate-english" if odds > SURE else "translate" if odds < -SURE else None

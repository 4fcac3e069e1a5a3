"""Makes Tatoeba's sentences look like the ones that people type: other names, places and numbers, typed carelessly.

Nearly everyone in Tatoeba is called Tom or Mary and lives in Boston, so a model would never learn to copy a name.
"""

import json
import re
import unicodedata
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

PEOPLE = {"men": ("Tom", "汤姆", "湯姆"), "women": ("Mary", "玛丽", "瑪麗")}
DIGITS = re.compile(r"(?<![\d.,:])\d+(?![\d:ºª°]|[.,]\d|st|nd|rd|th)")
ACCENTS = re.compile("[\u0300-\u036f]")
PUNCTUATION = re.compile(r"[¿¡?!。，？！、；;\"“”]|[.,](?!\d)")
SYLLABLES = [
    start + vowel + end
    for start in ["", *"bcdfghjklmnprstvwxyz", "ch", "sh", "th", "br", "cr", "gr", "st", "ll"]
    for vowel in [*"aaeeiioouy", "ia", "ei", "au", "é", "í", "á"]
    for end in ["", "", "", "", "", *"nnlrsmk"]
]


@cache
def lists() -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_name("names.json").read_bytes()))


@cache
def whole(word: str) -> re.Pattern[str]:
    """Chinese has no spaces around its words."""
    return re.compile(rf"(?<![A-Za-zÀ-ÿ-]){word}(?![A-Za-zÀ-ÿ-])" if word < "\u2e80" else word)


def swapped(english: str, other: str, old: tuple[str, str], new: tuple[str, str]) -> tuple[str, str]:
    """Only where both sides have the word equally often."""
    new_english, count = whole(old[0]).subn(new[0], english)
    new_other, other_count = whole(old[1]).subn(new[1], other)
    return (new_english, new_other) if count == other_count else (english, other)


def a_name(kind: str, chinese: bool, rng: Random) -> tuple[str, str]:
    """In English, and in the other language. Made-up names teach copying; known ones would be learned by heart."""
    names = lists()
    if chinese and rng.random() < 0.45:
        family = rng.choice(list(names["family"].items()))
        given = rng.choices(list(names["given"].items()), k=rng.randint(1, 2))
        return f"{family[1]} {''.join(sound for _, sound in given).title()}", family[0] + "".join(c for c, _ in given)
    if chinese and rng.random() < 0.2:
        return rng.choice(list(names[f"{kind} in Chinese"].items()))
    made_up = "".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))).title()
    name = made_up if rng.random() < 0.4 else rng.choice(names[kind].split())
    name += f" {rng.choice(names['surnames'].split())}" * (rng.random() < 0.1)
    return name, name


def a_number(like: str, rng: Random) -> str:
    """Never 1, which would need the singular. A year stays a year, and an hour an hour."""
    value = int(like)
    if 1000 < value < 2100:
        return str(rng.randint(1400, 2100))
    return str(rng.randint(2, 12 if value <= 12 and rng.random() < 0.6 else 10 ** max(len(like), 2) - 1))


def with_other_words(english: str, other: str, language: str, rng: Random) -> tuple[str, str]:
    """The same pair about other people, places and numbers."""
    chinese = language == "cmn"
    for kind, (name, *in_chinese) in PEOPLE.items():
        if name in english and rng.random() < 0.6:
            written = next((form for form in in_chinese if form in other), name)
            english, other = swapped(english, other, (name, written), a_name(kind, chinese, rng))
    if "Boston" in english and rng.random() < 0.8:
        column = ["eng", "spa", "por", "cmn"].index(language)
        boston, city = lists()["cities"][0].split("|"), rng.choice(lists()["cities"]).split("|")
        english, other = swapped(english, other, (boston[0], boston[column]), (city[0], city[column]))
    if language != "cmn" and rng.random() < 0.3:  # Chinese numerals are parts of too many other words
        for digits, words in lists()["numbers"].items():
            if words["eng"] in english and not re.search("hundred|thousand|million|ty[- ]", english):
                english, other = swapped(english, other, (words["eng"], words[language]), (digits, digits))
    old = next(iter(DIGITS.findall(english)), "0")
    if int(old) > 1 and rng.random() < 0.7 and DIGITS.findall(english).count(old) == DIGITS.findall(other).count(old):
        new = a_number(old, rng)
        english, other = (DIGITS.sub(lambda it: new if it[0] == old else it[0], text) for text in (english, other))
    return english, other


def careless(text: str, lower: bool = True, plain: bool = True, bare: bool = True) -> str:
    """Without capitals, without accents and without punctuation."""
    typed = text.lower() if lower else text
    typed = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFD", typed))) if plain else typed
    return (" ".join(PUNCTUATION.sub("", typed).split()) if bare else typed) or text


def as_someone_types(text: str, rng: Random) -> str:
    chance = rng.random()
    if chance < 0.55:
        return text
    if chance < 0.75:
        return careless(text)
    if chance < 0.77:
        return text.upper() if len(text) < 30 else text
    typed = careless(text, *(rng.random() < 0.4 for _ in range(3)))
    if rng.random() < 0.5:  # as on an English keyboard
        typed = typed.translate(str.maketrans("，？！。", ",?!.", "¿¡" + "'" * (rng.random() < 0.5)))
    typed = typed.rstrip(".。") if rng.random() < 0.5 else typed
    return (typed[:1].lower() + typed[1:] if rng.random() < 0.3 else typed) or text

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
COUNTED = "[个個岁歲天本只隻次块塊张張位]|分钟|分鐘|小时|小時"  # after these, a Chinese numeral is surely a number
NUMERALS = "零一二三四五六七八九"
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
    return re.compile(rf"(?<![A-Za-zÀ-ÿ-]){word}(?![A-Za-zÀ-ÿ-])" if max(word) < "\u2e80" else word)


def swapped(english: str, other: str, old: tuple[str, str], new: tuple[str, str]) -> tuple[str, str]:
    """Only where both sides have the word equally often."""
    new_english, count = whole(old[0]).subn(new[0], english)
    new_other, other_count = whole(old[1]).subn(new[1], other)
    return (new_english, new_other) if count == other_count else (english, other)


def made_up(sentence: str, rng: Random) -> str:
    """A name of random syllables, or of parts of words. It has to be copied, where a known one is learned by heart."""
    parts = rng.choices(SYLLABLES, k=rng.choice((2, 2, 3)))
    if rng.random() < 0.6:
        names = f"{lists()['men']} {lists()['women']}".split()
        words = re.findall("[a-zà-ÿ]{4,}", sentence) + rng.sample(names, 3)
        start, end = rng.choice(words), rng.choice(words)
        parts = [start[: rng.randint(2, 5)], parts[0] * (rng.random() < 0.25), end[-rng.randint(2, 5) :]]
    return "".join(parts).title()


def a_name(kind: str, other: str, chinese: bool, rng: Random) -> tuple[str, str]:
    """In English, and in the other language."""
    names = lists()
    if chinese and rng.random() < 0.45:
        family = rng.choice(list(names["family"].items()))
        given = rng.choices(list(names["given"].items()), k=rng.randint(1, 2))
        return f"{family[1]} {''.join(sound for _, sound in given).title()}", family[0] + "".join(c for c, _ in given)
    if chinese and rng.random() < 0.2:
        return rng.choice(list(names[f"{kind} in Chinese"].items()))
    name = made_up(other, rng) if rng.random() < 0.65 else rng.choice(names[kind].split())
    name += f" {rng.choice(names['surnames'].split())}" * (rng.random() < 0.1)
    return name, name


def in_numerals(number: int) -> str:
    """From 2 to 99, as Chinese writes it before a measure word."""
    tens, ones = divmod(number, 10)
    return "两" if number == 2 else NUMERALS[tens] * (tens > 1) + "十" * (tens > 0) + NUMERALS[ones] * (ones > 0)


def a_number(like: str, rng: Random) -> str:
    """Never 1, which would need the singular. A year stays a year, and an hour an hour."""
    value = int(like)
    if 1000 < value < 2100:
        return str(rng.randint(1400, 2100))
    return str(rng.randint(2, 12 if value <= 12 and rng.random() < 0.6 else 10 ** max(len(like), 2) - 1))


def with_other_names(english: str, other: str, language: str, rng: Random) -> tuple[str, str]:
    chinese = language == "cmn"
    if "Wang" in english:
        character, sound = rng.choice(list(lists()["family"].items()))
        english, other = swapped(
            english, other, ("Wang", "王" if chinese else "Wang"), (sound, character if chinese else sound)
        )
    for kind, (name, *in_chinese) in PEOPLE.items():
        if name in english and rng.random() < 0.75:
            written = next((form for form in in_chinese if form in other), name)
            english, other = swapped(english, other, (name, written), a_name(kind, other, chinese, rng))
    if "Boston" in english and rng.random() < 0.9:
        column = ["eng", "spa", "por", "cmn"].index(language)
        boston, city = lists()["cities"][0].split("|"), rng.choice(lists()["cities"]).split("|")
        city = [made_up(other, rng)] * 3 if not chinese and rng.random() < 0.5 else city
        english, other = swapped(english, other, (boston[0], boston[column]), (city[0], city[column]))
    return english, other


def with_other_numbers(english: str, other: str, language: str, rng: Random) -> tuple[str, str]:
    if rng.random() < 0.3 and not re.search("hundred|thousand|million|ty[- ]", english):
        for digits, words in lists()["numbers"].items():
            if words["eng"] in english:
                word = (
                    f"(?<![{NUMERALS}十百第期周]){words['cmn']}(?={COUNTED})" if language == "cmn" else words[language]
                )
                english, other = swapped(english, other, (words["eng"], word), (digits, digits))
    old = next(iter(DIGITS.findall(english)), "0")
    if int(old) > 1 and rng.random() < 0.8 and DIGITS.findall(english).count(old) == DIGITS.findall(other).count(old):
        new = a_number(old, rng)
        english, other = (DIGITS.sub(lambda it: new if it[0] == old else it[0], text) for text in (english, other))
        if language == "cmn" and int(new) < 100 and rng.random() < 0.35:
            other = re.sub(rf"(?<![\d.,第]){new}(?={COUNTED})", in_numerals(int(new)), other)
    return english, other


def with_other_words(english: str, other: str, language: str, rng: Random) -> tuple[str, str]:
    """The same pair about other people, places and numbers."""
    return with_other_numbers(*with_other_names(english, other, language, rng), language, rng)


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

"""What people call the columns of a table, and the files of a corpus."""

import re
from typing import Literal

Part = Literal["", "train", "dev", "test"]


def words(text: str) -> set[str]:
    return {word.replace("_", " ") for word in text.split()}


SOURCE_NAMES = words("source src input question prompt original front file_name 源文 原文 输入 源文本 问题")
TARGET_NAMES = words(
    "target tgt trg output answer response completion translation back transcription transcript summary "
    "译文 输出 目标文本 答案"
)
LANGUAGES = """
    en eng english inglés inglês englisch anglais 英文 英语, es spa spanish español espanhol spanisch 西班牙语,
    pt por portuguese português 葡萄牙语, zh cmn zho chinese mandarin 中文 汉语, fr fra french français französisch,
    de deu german deutsch, it ita italian italiano, ja jpn japanese, ko kor korean, ru rus russian русский, ar arabic,
    hi hindi, nl dutch, sv swedish, danish, norwegian, fi finnish, pl polish polski, cs czech, el greek,
    tr turkish türkçe, uk ukrainian, he hebrew, persian, latin, vi vietnamese, th thai, indonesian, swahili
"""
LANGUAGE_OF = {name: names.split()[0] for names in LANGUAGES.split(",") for name in names.split()}
LANGUAGE_NAMES = set(LANGUAGE_OF)
# They say what a column holds, but not which side it is.
KIND_NAMES = words(
    "text sentence word words phrase term meaning definition singular plural present past participle infinitive "
    "past_tense present_tense past_participle verb noun adjective adverb lemma form base stem root inflected "
    "inflection masculine feminine comparative superlative synonym antonym opposite spelling pronunciation phonemes "
    "graphemes ipa pinyin hanzi kanji kana romaji simplified traditional wrong right correct incorrect correction "
    "corrected misspelled misspelling typo before after formal informal active passive complex simple paraphrase "
    "country capital name label value key number numeral roman digits date iso expression result problem solution "
    "equation plain plaintext cipher ciphertext encoded decoded document article title reference description code "
    "query reply command instruction abbreviation expansion raw normalized normalised clean noisy "
    "palabra significado traducción pregunta respuesta palavra tradução pergunta resposta "
    "单词 词语 释义 句子 单数 复数 汉字 拼音 翻译"
)
NUMBERING_NAMES = {"", "id", "index", "idx", "no", "nr", "#", "row", "unnamed: 0"}
PARTS: dict[Part, str] = {
    "train": "train|training|训练",
    "dev": "dev|val|valid|validation|验证|开发",
    "test": "test|testing|tst|newstest|devtest|eval|evaluation|heldout|holdout|测试",
}


def plain(name: str) -> str:
    """`Source_Text ` -> `source`, and `en-US` -> `en`"""
    name = re.sub(r"^([a-z]{2,3})[-_]([A-Z]{2}|[A-Z][a-z]{3})$", r"\1", name.strip())
    return re.sub(r" (text|sentence|language|form)$", "", re.sub(r"[\s_-]+", " ", name.lower()))


def meaning(name: str) -> str:
    """The same for `English`, `en` and `eng`."""
    return LANGUAGE_OF.get(plain(name), plain(name))


def part_named(path: str) -> Part:
    """`corpus/test-clean/19` and `test.en` are for testing. Of several such words, the last decides."""
    found = [
        part
        for word in re.findall(r"[^\W\d_]+", path.lower())
        for part, names in PARTS.items()
        if re.fullmatch(f"({names})(set|data|集|数据)?", word)
    ]
    return found[-1] if found else ""

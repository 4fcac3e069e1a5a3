"""What people call the columns of a table, and the files of a corpus."""

import re
from typing import Literal

Part = Literal["", "train", "dev", "test"]


def words(text: str) -> set[str]:
    return {word.replace("_", " ") for word in text.split()}


SOURCE_NAMES = words("source src input question prompt original front file_name 源文 原文 输入 源文本 问题")
TARGET_NAMES = words(
    "target tgt trg output answer response completion translation back transcription transcript 译文 输出 目标文本 答案"
)
LANGUAGE_NAMES = words(
    "english spanish portuguese chinese mandarin french german italian japanese korean russian arabic hindi dutch "
    "swedish danish norwegian finnish polish czech greek turkish ukrainian hebrew persian latin vietnamese thai "
    "indonesian swahili español português français deutsch inglés inglês englisch polski türkçe italiano русский "
    "en es pt zh fr de it ja ko ru ar hi nl pl tr el he th vi sv cs uk fi "
    "eng spa por cmn zho fra deu ita jpn kor rus 英文 中文 英语 汉语"
)
# They say what a column holds, but not which side it is.
KIND_NAMES = words(
    "text sentence word words phrase term meaning definition singular plural present past participle infinitive "
    "past_tense present_tense past_participle verb noun adjective adverb lemma form base stem root "
    "inflected inflection "
    "masculine feminine comparative superlative synonym antonym opposite spelling pronunciation phonemes graphemes ipa "
    "pinyin hanzi kanji kana romaji simplified traditional wrong right correct incorrect correction corrected "
    "misspelled misspelling typo before after formal informal active passive country capital name label value key "
    "number numeral roman digits date iso expression result problem solution equation plain plaintext cipher "
    "ciphertext encoded decoded document article summary title reference description code query reply command "
    "abbreviation expansion raw normalized normalised clean noisy "
    "palabra significado traducción pregunta respuesta palavra tradução pergunta resposta "
    "单词 词语 释义 句子 单数 复数 汉字 拼音 翻译"
)
NUMBERING_NAMES = {"", "id", "index", "idx", "no", "nr", "#", "row", "unnamed: 0"}
PARTS: dict[str, Part] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing", "tst", "newstest"), "test"),
}


def plain(name: str) -> str:
    """`Source_Text ` -> `source`"""
    return re.sub(r" (text|sentence|language|form)$", "", re.sub(r"[\s_-]+", " ", name.strip().lower()))


def part_named(path: str) -> Part:
    """`corpus/test-clean/19` and `test.en` are for testing. Of several such words, the last decides."""
    found = [PARTS[word] for word in re.findall(r"[^\W\d_]+", path.lower()) if word in PARTS]
    return found[-1] if found else ""

"""Whisper and T5 on our modules, against `transformers`."""

import functools

import numpy as np
import pytest
import torch
import transformers

from explorer.data.audio import read_audio
from explorer.model.modes import Mode
from tests.helpers import spoken, write_audio

WHISPER, T5 = "openai/whisper-tiny", "google-t5/t5-small"
SENTENCES = [
    "translate English to German: The house is wonderful.",
    "translate English to French: Is 3.5 < 4? She wasn't sure, so she asked twice!",
    "translate English to Romanian: The naïve café owner closed early.",
    "cola sentence: The books is on the table.",
    "summarize: "
    + " ".join(
        f"On day {day} the river rose by {day * 3} centimetres and the bridge stayed open." for day in range(1, 11)
    ),
]


@functools.cache
def reference(name):
    kind = (
        transformers.WhisperForConditionalGeneration if "whisper" in name else transformers.T5ForConditionalGeneration
    )
    return kind.from_pretrained(name, attn_implementation="eager").eval().requires_grad_(
        False
    ), transformers.AutoProcessor.from_pretrained(name)


def assert_same_numbers(trace, theirs):
    def relative(ours, expected):
        return float((torch.as_tensor(ours) - expected).abs().max() / expected.abs().max())

    read = tuple(slot.read for slot in trace.pick()[1])
    with torch.inference_mode():
        logits = trace.replay.network.embedding.logits(
            trace.replay.decoder(read, Mode.AR, "decoder.output")["decoder.output"]
        )
    assert relative(logits, theirs.logits) < 1e-4
    for kind in ("encoder", "decoder", "cross"):
        assert relative(trace.attention(kind), torch.cat(getattr(theirs, f"{kind}_attentions"))) < 1e-4, kind


@pytest.mark.parametrize("sentence", SENTENCES, ids=range(len(SENTENCES)))
def test_t5(load, sentence):
    trace = load(T5).decode(sentence)
    model, tokenizer = reference(T5)
    ids = tokenizer(sentence, return_tensors="pt").input_ids
    expected = model.generate(ids, max_new_tokens=200, do_sample=False, num_beams=1)
    assert trace.source.values.tolist() == ids[0].tolist() and trace.output.tokens == expected[0, 1:-1].tolist()
    assert (
        trace.text
        == tokenizer.decode(expected[0], skip_special_tokens=True, clean_up_tokenization_spaces=False).strip()
    )
    assert_same_numbers(trace, model(ids, decoder_input_ids=expected[:, :-1], output_attentions=True))


def features_of(path, name=WHISPER):
    return reference(name)[1](
        read_audio(path, "", 16_000, 30), sampling_rate=16_000, return_tensors="pt"
    ).input_features


def transcribed(path, name=WHISPER, **prompt):
    model, processor = reference(name)
    return processor.batch_decode(model.generate(features_of(path, name), **prompt), skip_special_tokens=True)[
        0
    ].strip()


def test_whisper_numbers(load, tmp_path):
    path = write_audio(tmp_path / "a.wav", spoken("27182", 16_000), 16_000)
    trace, features = load(WHISPER).decode(path), features_of(path)
    np.testing.assert_allclose(trace.source.values.T, features[0], atol=1e-4)
    assert trace.text == transcribed(path) and trace.tokens[:3] == ["<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    read = torch.tensor([[slot.read for slot in trace.pick()[1]]])
    assert_same_numbers(
        trace, reference(WHISPER)[0](trace.source.values.T[None], decoder_input_ids=read, output_attentions=True)
    )


@pytest.mark.parametrize(
    ("file", "prompt"),
    [
        ("sentences/LJ001-0002.wav", {}),
        ("sentences/another_door.wav", {"language": "en"}),
        ("mandarin-numerals/cmn-三.mp3", {"language": "zh"}),
        ("mandarin-numerals/cmn-九.mp3", {"language": "zh", "task": "translate"}),
    ],
)
def test_whisper_text_on_real_speech(load, public_data, file, prompt):
    assert load(WHISPER).decode(public_data / file, **prompt).text == transcribed(public_data / file, **prompt)


def test_byte_level_labels_show_whole_characters(load):
    tokenizer = load(WHISPER).checkpoint.engine.processor.tokenizer
    by_byte = {tokenizer.bytes_of(token): token for token in range(256)}
    assert tokenizer.labels([by_byte[bytes([byte])] for byte in "今a".encode()]) == ["今 1/3", "今 2/3", "今 3/3", "·a"]
    for text in ("今日好", "龘靐"):
        labels = "".join(tokenizer.split(text).labels)
        assert "\\x" not in labels and "\ufffd" not in labels and all(character in labels for character in text)


def test_every_ar_decoder_works_and_the_rest_says_why_not(load, refused, tmp_path):
    path = write_audio(tmp_path / "a.wav", spoken(), 8000)
    forced = load(WHISPER).decode(path, "teacher-forced", reference="3, 1, 4.")
    assert [forced.tokenizer.label(slot.read) for slot in forced.pick()[1][:5]] == [
        "BEGIN",
        "<|en|>",
        "<|transcribe|>",
        "<|notimestamps|>",
        "3",
    ]
    assert (
        load(T5).decode(SENTENCES[0], "beam").text
        == load(T5).decode(SENTENCES[0], "sample", top_k=1).text
        == "Das Haus ist wunderbar."
    )
    assert load(T5).decode(SENTENCES[0], prefix="Die Wohnung").text.startswith("Die Wohnung ist")
    assert "“今日好”" in str(load(T5).decode("summarize: 今日好").notes[0])
    assert load(T5).decode("a </s> b").source.tokens.labels.count("</s>") == 1
    refused("ar_only", load(T5).decode, "a", "nat-length")
    refused("setting_choice", load(WHISPER).decode, path, language="Elvish")
    refused("audio_long", load(WHISPER).decode, write_audio(path, np.tile(spoken(), 30), 8000))

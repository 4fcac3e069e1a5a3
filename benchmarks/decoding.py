"""Decoding on the CPU, beside `transformers` and CTranslate2."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

import explorer
from benchmarks.peers import marian, to_ctranslate2
from benchmarks.timing import HEADER, THREADS, Rows, race, row
from explorer.tasks.speech import spoken_example
from explorer.tasks.translation import own_sentences

KINDS = ("encoder", "decoder", "cross")
LONG = "Si llueve mañana, mi hermana y yo iremos al museo, y después compraremos pan y queso para los niños."


def with_attention(model: explorer.Model) -> tuple[int, list[Callable[[], object]]]:
    """The peer has random weights, and is made to write as many tokens as ours does."""
    engine, count = model.checkpoint.engine, model.decode(LONG).passes
    peer = marian(engine)

    def ours() -> object:
        trace = model.decode(LONG)
        return [trace.attention(kind) for kind in KINDS]

    def theirs() -> object:
        source = engine.codec.read(LONG).values[None].to(peer.device)
        options = {"output_attentions": True, "return_dict_in_generate": True, "num_beams": 1}
        return peer.generate(source, min_new_tokens=count, max_new_tokens=count, **options)

    return count, [ours, theirs]


def text_alone(model: explorer.Model) -> Rows:
    import ctranslate2

    codec, sentences, rows = model.checkpoint.engine.codec, [str(example.source) for example in own_sentences()], []
    with tempfile.TemporaryDirectory() as folder:
        to_ctranslate2(model.checkpoint.engine, Path(folder))
        peers = {
            threads: ctranslate2.Translator(folder, compute_type="float32", intra_threads=threads)
            for threads in THREADS
        }

    def theirs(batch: list[str]) -> list[str]:
        sources = [[*map(str, codec.tokenizer.encode(sentence)), "2"] for sentence in batch]
        found = peers[torch.get_num_threads()].translate_batch(sources, beam_size=1, max_batch_size=128)
        return [codec.tokenizer.join(list(map(int, result.hypotheses[0]))) for result in found]

    torch.set_num_threads(1)
    assert theirs(sentences) == model.predict(sentences)
    singly = race(lambda: [model.predict([s]) for s in sentences], lambda: [theirs([s]) for s in sentences], rounds=5)
    rows.append(
        row(
            "`predict`, a sentence at a time",
            singly[0] / len(sentences),
            "CTranslate2 fp32",
            singly[1] / len(sentences),
            1,
        )
    )
    batched = race(lambda: model.predict(sentences * 20), lambda: theirs(sentences * 20), rounds=3)
    return [*rows, row(f"`predict`, {20 * len(sentences)} sentences", batched[0], "CTranslate2 fp32", batched[1], 1)]


def whisper() -> list[str]:
    from transformers import AutoProcessor, WhisperForConditionalGeneration

    name = "openai/whisper-tiny"
    clip = np.resize(np.concatenate([spoken_example(f"en:{digits}", 16_000) for digits in ("314", "90567")]), 80_000)
    model, processor = explorer.load(name, "cpu"), AutoProcessor.from_pretrained(name)
    peer = WhisperForConditionalGeneration.from_pretrained(name, attn_implementation="eager").eval()

    def ours() -> object:
        trace = model.decode(clip, language="en")
        spans = [trace.replay.encoder_weights(layer, rows=slice(250)) for layer in range(4)]
        return trace.attention("cross"), trace.attention("decoder"), spans

    def theirs() -> object:
        features = processor(clip, sampling_rate=16_000, return_tensors="pt").input_features
        return peer.generate(features, language="en", output_attentions=True, return_dict_in_generate=True)

    times = race(ours, theirs, rounds=5)
    return row(
        f"whisper-tiny, a 5 s clip ({model.decode(clip, language='en').passes} passes), with attention",
        times[0],
        "`transformers`",
        times[1],
        2,
    )


def run() -> Rows:
    model = explorer.load("translate", "cpu")
    count, works = with_attention(model)
    ours, theirs = race(*works)
    return [
        HEADER,
        row(f"Greedy, {count} tokens, all attention", ours, "`transformers`", theirs, 3),
        *text_alone(model),
        whisper(),
    ]

"""Decoding on the CPU, beside `transformers` and CTranslate2."""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import torch

import explorer
from benchmarks.peers import marian, to_ctranslate2
from benchmarks.timing import HEADER, THREADS, Rows, race, row
from explorer.data.tokenizers import Subwords
from explorer.storage.sources import BUNDLED
from explorer.tasks.speech import spoken_example
from explorer.tasks.tatoeba import own_sentences

KINDS = ("encoder", "decoder", "cross")
Contender = tuple[str | None, int, int]
LONG = "Si llueve mañana, mi hermana y yo iremos al museo, y después compraremos pan y queso para los niños."


def with_attention(model: explorer.Model) -> tuple[int, list[Callable[[], object]]]:
    """The peer has random weights, and is made to write as many tokens as ours does."""
    engine, count = model.checkpoint.engine, model.decode(LONG).passes
    peer = marian(engine)

    def ours() -> object:
        trace = model.decode(LONG)
        return [trace.attention(kind) for kind in KINDS]

    def theirs() -> object:
        source = engine.processor.read(LONG).values[None].to(peer.device)
        options = {"output_attentions": True, "return_dict_in_generate": True, "num_beams": 1}
        return peer.generate(source, min_new_tokens=count, max_new_tokens=count, **options)

    return count, [ours, theirs]


@cache
def translator(folder: str | None, threads: int, workers: int) -> Callable[[list[str]], list[str]]:
    """Ours, or CTranslate2 on the same weights in `folder`. It can also give each of its `workers` a batch."""
    if folder is None:
        torch.set_num_threads(threads)
        return explorer.load("translate", "cpu").predict
    import ctranslate2

    tokenizer = Subwords((BUNDLED / "translate" / "tokenizer.model").read_bytes())
    peer = ctranslate2.Translator(folder, compute_type="float32", intra_threads=threads, inter_threads=workers)

    def theirs(batch: list[str]) -> list[str]:
        sources = [[*map(str, tokenizer.encode(sentence)), "2"] for sentence in batch]
        found = peer.translate_batch(sources, beam_size=1, max_batch_size=128)
        return [tokenizer.join(list(map(int, result.hypotheses[0]))) for result in found]

    return theirs


def translate(contender: Contender, batches: list[list[str]]) -> tuple[float, list[list[str]]]:
    work, started = translator(*contender), time.perf_counter()
    texts = [work(batch) for batch in batches]
    return (time.perf_counter() - started) / len(batches), texts


def text_alone(model: explorer.Model) -> Rows:
    """Each contender has a process of its own: in one, their pools of threads slow each other down."""
    sentences, rows = [str(example.source) for example in own_sentences()], []
    works = {
        "a sentence at a time": [[sentence] for sentence in sentences],
        f"{20 * len(sentences)} sentences": [sentences * 20],
    }
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        to_ctranslate2(model.checkpoint.engine, Path(folder))
        contenders = {*product((None, folder), THREADS, [1]), *product([folder], [1], THREADS)}
        pools = {each: stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"))) for each in contenders}
        for name, batches in works.items():
            times: dict[Contender, list[float]] = {contender: [] for contender in pools}
            expected = [model.predict(batch) for batch in batches]
            for _, (contender, pool) in product(range(6), pools.items()):
                spent, texts = pool.submit(translate, contender, batches).result()
                assert texts == expected
                times[contender].append(spent)
            ours, theirs = (min(median(times[c][1:]) for c in contenders if c[0] == side) for side in (None, folder))
            rows.append(row(f"`predict`, {name}", ours, "CTranslate2 fp32", theirs))
    return rows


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

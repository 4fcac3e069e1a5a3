"""Fine-tuning on 2,000 real pairs, beside training from nothing for as long."""

import tempfile
from random import Random
from typing import Any

import torch
import transformers

import explorer
from benchmarks.timing import DATA, Rows
from explorer.tasks import tatoeba

INIT, PAIRS, TESTED = "google/flan-t5-small", 2000, 300
STEPS = 50  # a quarter of the default, to keep this short
Pairs = list[tuple[str, str]]


def sample(part: str, count: int, language: str = "spa") -> Pairs:
    """Into English."""
    return Random(0).sample(
        [pair[:2] for pair in tatoeba.read(DATA / "tatoeba" / f"{language}.{part}.txt", language)], count
    )


def bleu(model: explorer.Model, test: Pairs) -> float:
    from sacrebleu import corpus_bleu

    return corpus_bleu(model.predict([source for source, _ in test]), [[target for _, target in test]]).score


def written_by_transformers(model: explorer.Model, sources: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder, format="transformers")
        peer = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        written = peer.generate(**tokenizer(sources, padding=True, return_tensors="pt"), max_length=64)
        return [text.strip() for text in tokenizer.batch_decode(written, skip_special_tokens=True)]


def run() -> Rows:
    torch.set_num_threads(1)  # as a run in the app has on two cores
    data, test = sample("train", PAIRS), sample("test", TESTED)

    def train(**settings: Any) -> tuple[explorer.Model, float, int]:
        model = explorer.train("pairs", data, test=test[:16], device="cpu", on_progress=lambda _: False, **settings)
        return model, model.checkpoint.training.seconds, model.checkpoint.training.step

    tuned, seconds, steps = train(init=INIT, steps=STEPS)
    _, trial, _ = train(steps=40, nat=False)
    fresh, its_seconds, its_steps = train(steps=round(40 * seconds / trial), nat=False)
    sources = [source for source, _ in test[:50]]
    same = sum(a == b for a, b in zip(tuned.predict(sources), written_by_transformers(tuned, sources), strict=True))
    other = [(f"translate Portuguese to English: {source}", target) for source, target in sample("test", 100, "por")]

    def scores(model: explorer.Model) -> list[str]:
        return [f"{bleu(model, pairs):.1f}" for pairs in (test, other)]

    return [
        ["Model", "Steps", "Training", "BLEU, Spanish", "BLEU, Portuguese", "Same text in `transformers`"],
        [f"{INIT}, as it comes", "0", "", *scores(explorer.load(INIT, "cpu")), ""],
        [f"{INIT}, fine-tuned", str(steps), f"{seconds:.0f} s", *scores(tuned), f"{same} of {len(sources)}"],
        ["From nothing", str(its_steps), f"{its_seconds:.0f} s", f"{bleu(fresh, test):.1f}", "", ""],
    ]

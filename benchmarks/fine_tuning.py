"""Fine-tuning on 2,000 real pairs, beside training from nothing for as long."""

import os
import sys
import tempfile
from pathlib import Path
from random import Random
from typing import Any

import transformers

import explorer
from benchmarks.timing import ROOT, Rows
from explorer.tasks import tatoeba

DATA = Path(os.environ.get("SEQ2SEQ_EXPLORER_TEST_DATA", ROOT.parent / "shared" / "data")) / "tatoeba"
INIT, LANGUAGE, PAIRS, TESTED = "google/flan-t5-small", "spa", 2000, 300
Pairs = list[tuple[str, str]]


def sample(part: str, count: int) -> Pairs:
    """Spanish to English."""
    return Random(0).sample([pair[:2] for pair in tatoeba.read(DATA / f"{LANGUAGE}.{part}.txt", LANGUAGE)], count)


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
    data, test = sample("train", PAIRS), sample("test", TESTED)

    def train(**settings: Any) -> tuple[explorer.Model, float, int]:
        model = explorer.train("pairs", data, test=test[:16], device="cpu", on_progress=lambda _: False, **settings)
        return model, model.checkpoint.training.seconds, model.checkpoint.training.step

    tuned, seconds, steps = train(init=INIT, steps=int(os.environ.get("STEPS", 60)))
    _, trial, _ = train(steps=60, nat=False)
    fresh, its_seconds, its_steps = train(steps=round(60 * seconds / trial), nat=False)
    sources = [source for source, _ in test[:100]]
    same = sum(a == b for a, b in zip(tuned.predict(sources), written_by_transformers(tuned, sources), strict=True))
    print(f"{same} of {len(sources)} texts are the same", file=sys.stderr)
    return [
        ["Model", "Steps", "Training", f"BLEU on {TESTED} test pairs", "Same text in `transformers`"],
        [f"{INIT}, as it comes", "0", "", f"{bleu(explorer.load(INIT, 'cpu'), test):.1f}", ""],
        [
            f"{INIT}, fine-tuned",
            str(steps),
            f"{seconds:.0f} s",
            f"{bleu(tuned, test):.1f}",
            f"{same} of {len(sources)}",
        ],
        ["From nothing", str(its_steps), f"{its_seconds:.0f} s", f"{bleu(fresh, test):.1f}", ""],
    ]

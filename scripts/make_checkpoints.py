"""Remake bundled models: python -m scripts.make_checkpoints [NAME ...] [--data DIR]

DIR holds `tatoeba`, `synthetic`, `fsdd` and `speech-commands` (see docs/models.md); the toy tasks need none. Runs are
kept in `runs/`, so one that was interrupted goes on, and one that has finished is only packed again.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import explorer
from explorer.storage.card import describe, stamped
from explorer.storage.checkpoint import Checkpoint
from explorer.storage.folder import CONFIG, RESUME
from explorer.storage.sources import BUNDLED
from explorer.tasks import TASKS
from explorer.tasks.base import DataRequest
from explorer.training.evaluation import comparable, evaluate
from explorer.training.plan import Plan, make_plan

VOICES = ["fsdd", "speech-commands"]
# `translate` is trained in stages, each from the one before. The first, on Tatoeba alone, fixes the token ids.
STAGES: list[dict[str, Any]] = [
    {"precision": "bf16", "augment": False},
    {"precision": "bf16", "steps": 3600, "learning_rate": 0.0025, "warmup": 100, "weight_decay": 0.05},
    {"precision": "bf16", "steps": 7000, "learning_rate": 0.003, "weight_decay": 0.1, "ctc": True},
]
# The bundled toys have had longer, plainer runs than the default ones. The lessons point at their heads.
PLAIN = {"learning_rate": 0.01, "warmup": 20, "momentum": 0.9, "embedding_rate": 1.0}
PLAIN |= {"weight_decay": 0.0, "initial_scale": 1.0}
SINUSOIDS = PLAIN | {"positions": "sinusoidal"}
RUNS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "copy": ([], PLAIN | {"steps": 200, "learning_rate": 0.02}),
    "reverse": ([], PLAIN | {"steps": 200, "learning_rate": 0.02}),
    "sort": ([], PLAIN | {"steps": 600}),
    "add": ([], SINUSOIDS | {"steps": 2000, "weight_decay": 0.1}),
    "dates": ([], PLAIN | {"steps": 600}),
    "qa": ([], SINUSOIDS | {"steps": 1500, "learning_rate": 0.006, "encoder_layers": 2}),
    "two-answers": ([], PLAIN | {"steps": 700}),
    "blackboard": ([], {"seed": 1}),  # with this seed, one head plainly follows the words
    "translate-english": (["tatoeba"], {"precision": "bf16", "steps": 4500}),
    "translate": (["tatoeba", "synthetic"], STAGES[-1]),
    "speech": (VOICES, {"steps": 8000, "encoder_layers": 3, "ctc": True}),
    "speech-translate": (VOICES, {"steps": 8000, "encoder_layers": 3, "ctc": True}),
    "speech-mandarin": ([], {"steps": 6000, "encoder_layers": 3, "ctc": True}),
}
VOICES_CREDIT = (
    "`fsdd` is the Free Spoken Digit Dataset, by Jakobovski and contributors (CC BY-SA 4.0). `speech-commands` is a "
    "small part of Speech Commands v0.02, by Pete Warden (CC BY 4.0): 393 clips of 135 speakers in `train`, and 86 "
    "clips of 34 other speakers in `test`."
)
CREDITS = {
    "speech": f"{VOICES_CREDIT}\n\n",
    "speech-translate": f"{VOICES_CREDIT}\n\n",
    "translate": (
        "`synthetic` holds pairs whose English is real: 97,000 with Portuguese that Apertium made of the Spanish, and "
        "others with Traditional Chinese that OpenCC made of the Simplified. The model that this run started from had "
        "9,000 steps on Tatoeba alone and 3,600 on all the data, without CTC (see `scripts/make_checkpoints.py`).\n\n"
    ),
}


def trained(name: str, paths: list[Path], runs: Path) -> Checkpoint:
    if name == "speech-translate":
        return renamed(trained("speech", paths, runs), make_plan(name, paths, **RUNS[name][1]))
    settings = RUNS[name][1]
    if name == "translate" and not (runs / name / CONFIG).exists():
        first = finished(name, paths[:1], runs / "first" / name, STAGES[0])
        old, new = (model.checkpoint.engine.processor.tokenizer for model in (explorer.load(name), first))
        assert new.labels(range(len(new))) == old.labels(range(len(new))), "share links hold token ids"
        settings = settings | {"init": finished(name, paths, runs / "second" / name, STAGES[1] | {"init": first})}
    return finished(name, paths, runs / name, settings).checkpoint


def finished(name: str, paths: list[Path], out: Path, settings: dict[str, Any]) -> explorer.Model:
    if (out / RESUME).exists() or not (out / CONFIG).exists():
        explorer.train(name, paths, out=out, **settings)
    return explorer.load(out, "cpu")


def renamed(speech: Checkpoint, plan: Plan) -> Checkpoint:
    """`speech-translate` differs from `speech` only in what its ten tokens are called, so its own run would arrive
    at the very same weights (a test checks that). They are reused instead of being trained twice."""
    tokenizer = TASKS[plan.task].load(DataRequest()).learn_tokenizer()
    engine = replace(speech.engine, processor=replace(speech.engine.processor, tokenizer=tokenizer))
    return replace(speech, task=plan.task, engine=engine, training=replace(speech.training, command=plan.command))


def make(name: str, data: Path, runs: Path) -> None:
    folders = RUNS[name][0]
    paths = [data / folder for folder in folders]
    checkpoint = trained(name, paths, runs)
    engine, task = checkpoint.engine, TASKS[name]
    engine.network.half().float()  # the scores are those of the weights as stored
    dataset = task.load(make_plan(name, paths, **RUNS[name][1]).request())
    assert dataset.digest() == checkpoint.training.data or name == "speech-translate", "trained on other data"
    start = checkpoint.training.start
    training = replace(checkpoint.training, data=dataset.digest(), start=start and replace(start, scores=()))
    dataset.keep_fitting(engine.processor)
    dataset.leave_out(seen := dataset.seen())
    decoders = [engine.decoder(decoder) for decoder in comparable(engine)]
    scores = evaluate(engine, dataset.held_out(), decoders, task.metrics).scores
    snapshots = checkpoint.snapshots if name in ("reverse", "blackboard") else {}
    packed = replace(
        checkpoint, training=training, scores=tuple(scores), snapshots=snapshots, examples=task.examples, card=""
    )
    card = describe(packed).replace("## Training", CREDITS.get(name, "") + "## Training")
    packed = replace(packed, card=stamped(card), seen=None if task.generated else seen)
    explorer.Model(packed).save(BUNDLED / name, overwrite=True, half=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(RUNS))
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    given = parser.parse_args()
    for name in given.names:
        make(name, given.data, given.runs)

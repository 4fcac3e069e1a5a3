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
from explorer.training.experiments import PLAIN
from explorer.training.plan import Plan, make_plan
from scripts.released_ids import begin_with_released_ids

VOICES = ["fsdd", "speech-commands"]
TRANSLATOR = {
    "encoder_layers": 5,
    "width": 256,
    "feed_forward": 768,
    "dropout": 0.2,
    "batch_size": 1024,
    "warmup": 400,
    "ctc": True,
}
RUNS: dict[str, tuple[list[str], dict[str, Any]]] = {
    name: ([], {}) for name, task in TASKS.items() if task.generated
} | {
    "copy": ([], PLAIN),
    "reverse": ([], PLAIN),
    "blackboard": ([], {"seed": 1}),  # with this seed, one head plainly follows the words
    "translate-english": (["tatoeba"], TRANSLATOR | {"steps": 8000}),
    "translate": (["tatoeba", "synthetic"], TRANSLATOR | {"steps": 16_000, "vocabulary": 10_000}),
    "speech": (VOICES, {"steps": 8000, "encoder_layers": 3, "ctc": True}),
    "speech-translate": (VOICES, {"steps": 8000, "encoder_layers": 3, "ctc": True}),
    "speech-mandarin": ([], {"steps": 6000, "encoder_layers": 3, "ctc": True}),
}
VOICES_CREDIT = (
    "`fsdd` is the Free Spoken Digit Dataset, by Jakobovski and contributors (CC BY-SA 4.0). `speech-commands` is a "
    "small part of Speech Commands v0.02, by Pete Warden (CC BY 4.0): 393 clips of 135 speakers in `train`, and 86 "
    "clips of 34 other speakers in `test`."
)


def trained(name: str, paths: list[Path], runs: Path) -> Checkpoint:
    if name == "speech-translate":
        return renamed(trained("speech", paths, runs), make_plan(name, paths, **RUNS[name][1]))
    if name == "translate" and not (runs / name / CONFIG).exists():
        begin_with_released_ids(make_plan(name, paths, **RUNS[name][1]), runs / name)
    if (runs / name / RESUME).exists() or not (runs / name / CONFIG).exists():
        explorer.train(name, paths, out=runs / name, **RUNS[name][1])
    return explorer.load(runs / name, "cpu").checkpoint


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
    dataset = task.load(DataRequest(paths))
    assert dataset.digest() == checkpoint.training.data or name == "speech-translate", "trained on other data"
    training = replace(checkpoint.training, data=dataset.digest())
    dataset.keep_fitting(engine.processor)
    dataset.leave_out(seen := dataset.seen())
    decoders = [engine.decoder(decoder) for decoder in comparable(engine)]
    scores = evaluate(engine, dataset.held_out(), decoders, task.metrics).scores
    snapshots = checkpoint.snapshots if name in ("reverse", "blackboard") else {}
    packed = replace(
        checkpoint, training=training, scores=tuple(scores), snapshots=snapshots, examples=task.examples, card=""
    )
    card = describe(packed).replace("## Training", f"{VOICES_CREDIT}\n\n" * (folders == VOICES) + "## Training")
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

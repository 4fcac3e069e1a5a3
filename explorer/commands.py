"""What each command does. Results go to standard output; progress and notes to standard error."""

import json
import signal
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from explorer import api
from explorer.messages import say
from explorer.storage import space
from explorer.storage.card import markdown, score_table
from explorer.tasks.base import Dataset
from explorer.terminal import counting_bar, download_bar, training_bar
from explorer.training import driver, evaluation
from explorer.training.devices import choose_device, process_group
from explorer.training.plan import as_paths, make_plan
from explorer.training.trainer import Progress


def tell(text: object) -> None:
    print(text, file=sys.stderr)


def result(given: Namespace, data: Any, text: str) -> None:
    print(json.dumps(data, ensure_ascii=False) if given.json else text)


def tell_reading(dataset: Dataset) -> None:
    """What was chosen among a table's columns, and which rows were left out."""
    for file in dataset.files:
        if len(file.columns) > 2:
            tell(say("cli.columns", source=file.columns[file.source_column], target=file.columns[file.target_column]))
    for row in dataset.skipped:
        tell(say("cli.skipped", line=row.line, reason=row.reason))


def serve(given: Namespace) -> None:
    from explorer.ui.server import Hosting, launch

    launch(
        Hosting(
            given.classroom,
            given.shared,
            given.password,
            given.certificate,
            given.key,
            given.lessons,
            given.device,
            given.open,
        )
    )


def train(given: Namespace) -> int:
    plan, interrupted = make_plan(given.task, given.data, given.preset, **given.settings), list[int]()
    with process_group(choose_device(given.device)) as device:
        with download_bar() as on_download:
            run = driver.start(plan, device, given.out, on_download)
        if run.rank == 0:
            tell_reading(run.dataset)
            if run.step:
                tell(say("cli.resuming", step=run.step))
        usual = signal.getsignal(signal.SIGINT)
        if run.processes == 1:  # Ctrl+C ends the step first, so that what is saved is whole
            signal.signal(signal.SIGINT, lambda number, _: interrupted.append(number))
        with training_bar(run, shown=run.rank == 0) as show:

            def should_stop(progress: Progress) -> bool:
                show(progress)
                return bool(interrupted)

            try:
                checkpoint = driver.drive(run, given.out, should_stop)
            finally:
                signal.signal(signal.SIGINT, usual)
    if run.rank == 0:
        if run.status != "finished":
            tell(say("run.diverged" if run.status == "diverged" else "cli.stopped", step=run.step))
        data = {
            "folder": str(given.out),
            "status": run.status,
            "steps": run.step,
            "seconds": round(run.seconds, 2),
            "device": device.type,
        }
        text = f"{markdown(score_table(checkpoint.scores))}\n{say('cli.saved', folder=given.out)}"
        result(
            given, data | {"skipped": len(run.dataset.skipped), "scores": list(map(asdict, checkpoint.scores))}, text
        )
    return {"diverged": 1, "stopped": 130}.get(run.status, 0)


def decode(given: Namespace) -> None:
    model = api.load(given.model, given.device)
    trace = model.decode(
        Path(given.input) if model.checkpoint.engine.codec.audio else given.input, given.decoder, **given.settings
    )
    if given.html:
        trace.save_html(given.html)
    for note in trace.notes:
        tell(note)
    data = {
        "text": trace.text,
        "tokens": trace.tokens,
        "decoder": given.decoder,
        "passes": trace.passes,
        "cut_off": trace.cut_off,
    }
    result(given, data | {"notes": list(map(str, trace.notes))}, trace.text)


def evaluate(given: Namespace) -> None:
    checkpoint = api.load(given.model, given.device).checkpoint
    dataset = evaluation.held_out_data(checkpoint, as_paths(given.data), **given.settings)
    tell_reading(dataset)
    tell(say(dataset.split))
    with counting_bar("evaluate") as on_progress:
        scores = evaluation.assess(checkpoint, dataset, given.decoder, given.limit, on_progress)
    result(given, list(map(asdict, scores)), markdown(score_table(scores)))


def publish(given: Namespace) -> None:
    name = api.load(given.model, "cpu").publish(given.name, private=not given.public, overwrite=given.overwrite)
    result(given, {"id": name, "private": not given.public}, say("publish.done", name=name))


def deploy(given: Namespace) -> None:
    name = space.deploy(given.name, private=not given.public, overwrite=given.overwrite, hardware=given.hardware)
    result(given, {"id": name, "private": not given.public}, say("cli.deployed", name=name))

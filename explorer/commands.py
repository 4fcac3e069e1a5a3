"""What each command does. Results go to standard output; progress and notes to standard error."""

import json
import sys
import warnings
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from explorer import api
from explorer.data.corpora import as_data
from explorer.messages import say
from explorer.model.config import ModelConfig
from explorer.options import Layout
from explorer.own_code import files
from explorer.own_code.files import Code
from explorer.own_code.parts import Parts, fitting, unused
from explorer.settings import settings_of
from explorer.storage import space
from explorer.storage.card import markdown, score_table
from explorer.tasks.report import report
from explorer.terminal import counting_bar, download_bar, training_bar
from explorer.training import driver, evaluation
from explorer.training.devices import choose_device, process_group
from explorer.training.held_out import HeldOut, held_out_data
from explorer.training.plan import make_plan, pairs_from


def tell(*lines: object) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def load(name: str, device: str | None) -> api.Model:
    with warnings.catch_warnings(record=True) as notes:
        model = api.load(name, device)
    tell(*(note.message for note in notes))
    return model


def own_code(given: Namespace) -> Code:
    code = files.load(given.code or ())
    code.refuse_errors()
    return code


def load_with_code(given: Namespace, code: Code) -> api.Model:
    """With the parts and the decoders of the user's files."""
    model = load(given.model, given.device)
    engine = model.checkpoint.engine
    engine = engine.using(announce_parts(code, engine.network.config)).offering(code.marked("decoder").values())
    return replace(model, checkpoint=replace(model.checkpoint, engine=engine))


def announce_parts(code: Code, config: ModelConfig) -> Parts:
    parts = fitting(code.marked("part"), config)
    tell(*(unused(name) for name in code.marked("part") if name not in parts))
    tell(*[say("code.replaced", names=", ".join(parts))] * bool(parts))
    return parts


def result(given: Namespace, data: Any, text: str) -> None:
    print(json.dumps(data, ensure_ascii=False) if given.json else text)


def serve(given: Namespace) -> None:
    from explorer.ui.server.app import Hosting, launch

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
            given.host,
            given.port,
            given.code or (),
        )
    )


def train(given: Namespace) -> int:
    code = own_code(given)
    task = code.marked("task").get(given.task, given.task)
    plan = make_plan(task, given.data, given.preset, given.test, init=given.init, **given.settings)
    plan = replace(plan, using=announce_parts(code, plan.model), teacher=api.as_teacher(given.teacher, given.device))
    with process_group(choose_device(given.device)) as device, driver.destination(given.out) as keeper:
        with download_bar() as on_download:
            run = driver.start(plan, device, given.out, on_download)
        if run.rank == 0:
            tell(*report(run.dataset), *run.notes)
            if run.dataset.readings:
                tell(*HeldOut(run.dataset, certain=True).notes)
            if run.step:
                tell(say("cli.resuming", step=run.step))
        try:
            with training_bar(run, shown=run.rank == 0) as show:
                checkpoint = driver.drive(run, keeper, show)
        finally:
            tell(*filter(None, [keeper.note]))
    if run.rank == 0:
        if run.status != "finished":
            tell(say("run.diverged" if run.status == "diverged" else "cli.stopped", step=run.step))
        data = {
            "folder": keeper.folder and str(keeper.folder),
            "status": run.status,
            "steps": run.step,
            "seconds": round(run.seconds, 2),
            "device": device.type,
            "skipped": len(run.dataset.skipped),
            "scores": list(map(asdict, checkpoint.scores)),
        }
        saved = [say("cli.saved", folder=keeper.folder)] if keeper.folder else []
        tables = [markdown(score_table(checkpoint.scores))]
        if run.start and run.start.scores:
            data["scores_before"] = list(map(asdict, run.start.scores))
            tables += [say("card.before"), markdown(score_table(run.start.scores))]
        result(given, data, "\n".join([*tables, *saved]))
    return 3 if keeper.note else {"diverged": 1, "stopped": 130}.get(run.status, 0)


def decode(given: Namespace) -> None:
    model = load_with_code(given, own_code(given))
    trace = model.decode(
        Path(given.input) if model.checkpoint.engine.processor.audio else given.input, given.decoder, **given.settings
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
    checkpoint = load_with_code(given, code := own_code(given)).checkpoint
    task = code.marked("task").get(checkpoint.training.own_task if checkpoint.training else "")
    layout = {name: given.settings.pop(name) for name in given.settings.keys() & settings_of(Layout).keys()}
    test = held_out_data(checkpoint, as_data(given.data or (pairs_from(task) if task else None)), **layout)
    tell(*report(test.dataset), *test.notes)
    with counting_bar("evaluate") as on_progress:
        scores = evaluation.assess(checkpoint, test, given.decoder, given.limit, on_progress, given.settings)
    result(given, list(map(asdict, scores)), markdown(score_table(scores)))


def save(given: Namespace) -> None:
    load(given.model, "cpu").save(given.out, given.overwrite, given.half, given.format)
    result(given, {"folder": str(given.out), "format": given.format}, say("cli.saved", folder=given.out))


def publish(given: Namespace) -> None:
    name = load(given.model, "cpu").publish(given.name, private=not given.public, overwrite=given.overwrite)
    result(given, {"id": name, "private": not given.public}, say("publish.done", name=name))


def deploy(given: Namespace) -> None:
    name = space.deploy(given.name, private=not given.public, overwrite=given.overwrite, hardware=given.hardware)
    result(given, {"id": name, "private": not given.public}, say("cli.deployed", name=name))

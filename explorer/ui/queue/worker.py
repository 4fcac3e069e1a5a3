"""Trains for the app, in a process of its own: an order comes as a line of JSON, and reports go back the same way.

The app steers a run with empty files in its folder: one to stop it, and one to have the model so far saved.
Files also reach ZeroGPU's forked process, which shares no pipe with the app.
"""

import json
import math
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import psutil
import torch

from explorer.data.audio import as_wav, find_speech, power_spectrum, to_mel
from explorer.data.budget import BUDGET, Budget
from explorer.messages import ExplorerError, Message, say
from explorer.own_code import files
from explorer.storage.checkpoint import Status
from explorer.storage.folder import read_checkpoint
from explorer.tasks import find_task
from explorer.tasks.base import Dataset
from explorer.training.devices import choose_device, describe_device
from explorer.training.driver import Keeper, start
from explorer.training.fine_tuning import Init
from explorer.training.metrics import METRICS
from explorer.training.plan import Plan, make_plan
from explorer.training.teaching import Teacher
from explorer.training.trainer import Run
from explorer.ui.store.records import CLIPS, Report
from explorer.views.maps import Maps
from explorer.views.still import still

CHECKED = 64  # held-out examples behind the live accuracy
RESULT, STOP, SAVE = "model", "stop", "save"
SAVE_SECONDS = 5.0  # between two saves, unless saving would then take more than a twentieth of the time


class Watcher:
    """Looks at the model between steps, but never for more than a fifth of the time."""

    def __init__(self, run: Run) -> None:
        self.run, self.due = run, 0.0
        self.examples = run.dataset.held_out()[: min(CHECKED, run.affordable)]
        self.sources = [example.read_by(run.engine.processor) for example in self.examples]
        lengths = [len(run.engine.processor.tokenizer.encode(example.target)) for example in self.examples]
        self.drawn = min(range(len(lengths)), key=lambda index: abs(lengths[index] - 7))
        self.metric = find_task(run.plan.task).metrics[0]

    def look(self, anyway: bool = False) -> Report:
        if time.monotonic() < self.due and not anyway:
            return {}
        started, run, engine = time.monotonic(), self.run, self.run.engine
        decoders = [engine.decoder(name) for name in engine.basic_decoders]
        texts = [
            [engine.processor.tokenizer.join(out.tokens) for out in engine.predict(self.sources, decoder)]
            for decoder in decoders
        ]
        run.history.accuracy[:] = [point for point in run.history.accuracy if point[0] < run.step]
        run.history.accuracy.append(
            [run.step, *(round(METRICS[self.metric](found, self.examples), 1) for found in texts)]
        )
        reference = [*run.feed.prompt, *engine.processor.tokenizer.encode(self.examples[self.drawn].target)]
        maps = Maps(
            engine.trace(engine.encode(self.sources[self.drawn]), engine.decoder("teacher-forced", reference=reference))
        )
        head = maps.most_telling("cross")
        samples = [
            [source.text, [example.target, *example.also], *found]
            for source, example, *found in list(zip(self.sources, self.examples, *texts, strict=True))[:5]
        ]
        self.due = time.monotonic() + max(4 * (time.monotonic() - started), run.seconds / 40)
        return {
            "samples": samples,
            "heatmap": still(maps, head, say),
            "head": head,
            "metric": self.metric,
            "checked": len(self.examples),
        }


def keep_clips(watcher: Watcher, folder: Path) -> list[str]:
    """Writes a few held-out recordings for the page to offer, and returns what each says."""
    heard = [(source.clip, example) for source, example in zip(watcher.sources, watcher.examples, strict=True)]
    said: list[str] = []
    for clip, example in heard:
        if clip and len(said) < 3 and find_speech(to_mel(power_spectrum(clip.samples, clip.config), clip.config)):
            folder.mkdir(exist_ok=True)
            (folder / f"{len(said)}.wav").write_bytes(as_wav(clip.samples, clip.config.rate))
            said.append(example.target)
    return said


def plan_of(order: dict[str, Any]) -> Plan:
    BUDGET.set(Budget(*order["budget"]))
    code = files.run({Path(path): bytes.fromhex(content) for path, content in order["code"].items()})
    parts = code.parts(order["parts"])
    path, name = order.get("init") or ("", "")
    init = Init.of(read_checkpoint(Path(path), name), name) if path else None
    return make_plan(order["task"], order["data"], test=order["test"], using=parts, init=init, **order["settings"])


def prepared_data(order: dict[str, Any]) -> Dataset | None:
    """For a run that goes on where time is dear. A generated task has nothing to read."""
    plan = plan_of(order)
    return None if find_task(plan.task).generated else find_task(plan.task).load(plan.request())


def train(order: dict[str, Any], tell: Any, dataset: Dataset | None = None) -> Iterator[Report]:
    """Ends with a report that has `status`. "running" means paused: the same order goes on from there."""
    folder, began, plan = Path(order["folder"]), time.monotonic(), plan_of(order)
    device = choose_device(order["device"])
    if order["teacher"]:
        plan = replace(plan, teacher=Teacher.at(Path(order["teacher"][0]), order["teacher"][1], device))

    def on_download(name: str, done: int, total: int) -> None:
        if (folder / STOP).exists():
            raise ExplorerError("error.stopped_early")
        tell({"download": [name, done, total]})

    run = start(plan, device, folder / RESULT, on_download, dataset)
    preparing, pause_at = time.monotonic() - began, time.monotonic() + order.get("pause_after", math.inf)
    keeper, watcher, due = Keeper(folder / RESULT), Watcher(run), time.monotonic() + SAVE_SECONDS

    def save(status: Status) -> Report:
        checkpoint = run.checkpoint(scored=status != "running", status=status)
        keeper.save(run, checkpoint)
        if keeper.folder is None:
            raise ExplorerError("error.disk_full")
        return {"status": status, "step": run.step, "scores": [asdict(score) for score in checkpoint.scores]}

    clips = [] if find_task(plan.task).examples else keep_clips(watcher, folder / CLIPS)
    yield {
        "device": describe_device(run.device),
        "steps": run.recipe.steps,
        "download": None,
        "clips": clips,
        "preparing": preparing,
        **watcher.look(),
    }
    if run.notes:
        yield {"notes": [note.to_json() for note in run.notes]}
    for progress in run.train():
        yield {"progress": asdict(progress), **watcher.look(), "history": asdict(run.history)}
        if run.status == "running" and ((folder / STOP).exists() or preparing + run.seconds > order["seconds"]):
            run.status = "stopped"
        if run.status != "running" or time.monotonic() > pause_at:
            break
        if (asked := (folder / SAVE).exists()) or time.monotonic() > due:
            (folder / SAVE).unlink(missing_ok=True)
            started, ending = time.monotonic(), save("stopped" if asked else "running")
            yield {"saved": str(keeper.folder), "step": run.step, "for_those_leaving": asked and ending}
            due = time.monotonic() + max(SAVE_SECONDS, 20 * (time.monotonic() - started))
    last = watcher.look(anyway=True)
    yield {**last, "history": asdict(run.history), **save(run.status), "saved": str(keeper.folder)}


def failure(error: Message) -> Report:
    return {"status": "failed", "error": error.to_json()}


def guarded(reports: Iterator[Report]) -> Iterator[Report]:
    """A run that fails ends with a report too."""
    try:
        yield from reports
    except ExplorerError as error:
        yield failure(error.message)
    except (MemoryError, RuntimeError) as error:
        memory = isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(error)
        yield failure(Message("error.out_of_memory" if memory else "error.run_failed", {"cause": str(error)[:300]}))


def main() -> None:
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a library prints is not a report
    pipe = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, loading a library can hang while stdin is being read
    orders: queue.Queue[str] = queue.Queue()

    def listen() -> None:
        for line in pipe:
            orders.put(line)
        os._exit(0)  # the app has gone, however it went

    def tell(report: Report) -> None:
        reports.write(json.dumps(report) + "\n")

    threading.Thread(target=listen, daemon=True).start()
    while True:
        order = json.loads(orders.get())
        torch.set_num_threads(order["threads"])
        if order["gives_way"]:  # to the visitors' requests, when the cores are all in use
            with suppress(psutil.AccessDenied):
                psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
        for report in guarded(train(order, tell)):
            tell(report)


if __name__ == "__main__":
    main()

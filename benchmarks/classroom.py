"""A class on one server. All traffic goes to the loopback, and every loop is bounded."""

import json
import random
import secrets
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil

import explorer
from benchmarks.serving import chromium, served
from benchmarks.timing import Rows, p95, show
from explorer.storage.sources import bundled_names
from explorer.tasks.tatoeba import own_sentences

VISITORS, ROUNDS, PAUSE = 60, 6, 5.0
VISITS = 2000
TRAINING_MINUTES = 10


class Visitor:
    def __init__(self, address: str, component: int) -> None:
        self.address, self.component, self.secret = address, component, secrets.token_hex(16)

    def ask(self, name: str, args: Any = None, **scene: Any) -> dict[str, Any]:
        data = {"name": name, "visitor": self.secret, "scene": scene, "args": args}
        body = json.dumps(
            {"data": data, "component_id": self.component, "fn_name": "ask", "session_hash": self.secret}
        ).encode()
        request = urllib.request.Request(
            f"{self.address}gradio_api/component_server", body, {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request, timeout=60) as response:
            reply = json.load(response)
        assert not reply["error"], reply["error"]
        return reply

    def decode(self, source: str, expected: str) -> float:
        """The two requests that Run makes."""
        started = time.perf_counter()
        lane = self.ask("trace", source=source)["data"]["lanes"][0]
        self.ask("bar", source=source)
        assert lane["footer"][-1][2] == [expected], "a mixed-up result"
        return time.perf_counter() - started

    def start(self, **settings: Any) -> dict[str, Any]:
        return {"watch": self.ask("start_run", train={"settings": settings})["set"]["train.watch"]}


def component_of(address: str) -> int:
    with urllib.request.urlopen(f"{address}config", timeout=60) as response:
        return next(part["id"] for part in json.load(response)["components"] if part["type"] == "html")


def decoding_while_training(new: Any) -> Rows:
    rng, sentences = random.Random(0), [str(example.source) for example in own_sentences()]
    sources = [f"{sentence} {number}" for number in range(1, 10) for sentence in sentences]
    cases = list(zip(sources, explorer.load("translate", "cpu").predict(sources), strict=True))
    rng.shuffle(cases)
    alone = []
    for _ in range(40):
        alone.append(new().decode(*cases.pop()))
        time.sleep(0.1)
    teacher = new()
    run = teacher.start(steps=20_000)
    time.sleep(5)

    def visit(offset: float) -> list[float]:
        visitor, times = new(), []
        for number in range(ROUNDS):
            time.sleep(max(began + offset + number * PAUSE - time.monotonic(), 0))
            times.append(visitor.decode(*cases.pop()))
        return times

    began = time.monotonic()
    with ThreadPoolExecutor(VISITORS) as pool:
        busy = [time for times in pool.map(visit, [rng.uniform(0, PAUSE) for _ in range(VISITORS)]) for time in times]
    assert teacher.ask("runs", train=run)["again"], "the run had ended"
    teacher.ask("stop_run", run["watch"][0])
    result = (
        f"no errors or mix-ups in {len(busy)}; "
        f"p95 {show(p95(busy))}, a lone visitor's {show(p95(alone[1:]))}: {p95(busy) / p95(alone[1:]):.1f}x"
    )
    return [[f"{VISITORS} visitors translate every {PAUSE:.0f} s while a model trains", result, "p95 within 5x"]]


def all_press_train(new: Any) -> Rows:
    def wait(seed: int) -> float:
        visitor = new()
        run = visitor.start(seed=seed)
        for _ in range(600):
            if not (reply := visitor.ask("runs", train=run))["again"]:
                break
            time.sleep(reply["again"] / 1000)
        assert "Finished" in json.dumps(reply)
        return time.monotonic() - began

    began = time.monotonic()
    with ThreadPoolExecutor(30) as pool:
        times = list(pool.map(wait, [index % 3 for index in range(30)]))
    return [
        [
            "30 press Train at once, with 3 seeds among them",
            f"all done; first after {show(min(times))}, last after {show(max(times))}",
            "",
        ]
    ]


def levelling_off(new: Any, app: psutil.Process, folder: Path) -> Rows:
    memory, disk, rng = [], [], random.Random(0)
    for number in range(1, VISITS + 1):
        visitor = new()
        visitor.ask("trace", model="reverse", source=str(rng.randrange(10**9)))
        visitor.ask("paste_data", ["a,b\n" * 2500])
        if number % (VISITS // 4) == 0:
            memory.append(f"{app.memory_info().rss / 1e6:.0f}")
            disk.append(f"{sum(path.stat().st_size for path in folder.rglob('*')) / 1e6:.0f}")
    return [
        [
            f"Memory and disk at each quarter of {VISITS:,} visits",
            f"{', '.join(memory)} MB; {', '.join(disk)} MB",
            "level off",
        ]
    ]


def left_training() -> Rows:
    with served("app.py") as (address, _), chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        page.get_by_role("tab", name="Train").click()
        page.get_by_text("Settings", exact=True).click()
        page.get_by_label("steps", exact=True).fill("60000")
        page.locator("#start").click()
        tools, samples = page.context.new_cdp_session(page), []
        for _ in range(5):
            page.wait_for_timeout(TRAINING_MINUTES * 12_000)
            tools.send("HeapProfiler.collectGarbage")
            samples.append(
                (tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6, tools.send("Memory.getDOMCounters")["nodes"])
            )
        assert page.locator("[data-status=running]").count()
    result = (
        f"heap {', '.join(f'{heap:.0f}' for heap, _ in samples)} MB; "
        f"{', '.join(str(nodes) for _, nodes in samples)} DOM nodes"
    )
    return [[f"A page left training, at each fifth of {TRAINING_MINUTES} minutes", result, "bounded"]]


def run() -> Rows:
    with tempfile.TemporaryDirectory() as folder, served("app.py", "--shared", TMPDIR=folder) as (address, process):
        component, app = component_of(address), psutil.Process(process.pid)

        def new() -> Visitor:
            return Visitor(address, component)

        for name in bundled_names():
            new().ask("trace", model=name)
        rows = [
            ["Load", "Result", "Target"],
            ["The app with all bundled models in use", f"{app.memory_info().rss / 1e6:.0f} MB", "under 1 GB"],
        ]
        rows += decoding_while_training(new) + all_press_train(new) + levelling_off(new, app, Path(folder))
    return rows + left_training()

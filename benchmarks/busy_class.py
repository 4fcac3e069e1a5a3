"""A class that does the heavy things together. All traffic goes to the loopback, and every loop is bounded."""

import json
import random
import statistics
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import explorer
from benchmarks.classroom import Visitor, component_of
from benchmarks.serving import served
from benchmarks.timing import Rows, p95, seconds, show
from explorer.data.audio import as_wav
from explorer.tasks.speech import spoken_example
from explorer.tasks.tatoeba import own_sentences
from explorer.ui.lessons.files import read_lessons

VISITORS, HEAVY, SECONDS, PAUSE = 120, 30, 100, 12.0
PANELS = {"inside": "inside", "attention": "cell"}  # by tab
SENTENCES = [pair.source for pair in own_sentences()]


class Student(Visitor):
    def until_done(self, name: str, args: Any = None, **scene: Any) -> dict[str, Any]:
        for _ in range(2000):
            if not (reply := self.ask(name, args, **scene))["again"]:
                return reply
            time.sleep(reply["again"] / 1000)
        raise TimeoutError(name)

    def upload(self, content: bytes) -> str:
        head = b'--x\r\nContent-Disposition: form-data; name="files"; filename="clip.wav"\r\n\r\n'
        kind = {"Content-Type": "multipart/form-data; boundary=x"}
        request = urllib.request.Request(f"{self.address}gradio_api/upload", head + content + b"\r\n--x--\r\n", kind)
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)[0]

    def compare(self, number: int) -> None:
        comparing = self.ask("start_comparing", model="translate")["set"]["comparing"]
        assert "BLEU" in json.dumps(self.until_done("compare", model="translate", comparing=comparing))

    def rank(self, number: int) -> None:
        assert "ranking" in json.dumps(self.until_done("ablation", source=SENTENCES[number], ranking=True))

    def attribute(self, number: int) -> None:
        asked = {"source": SENTENCES[number], "why": {"method": "integrated-gradients"}}
        assert "heatmap" in json.dumps(self.until_done("why", **asked))

    def wide_beam(self, number: int) -> None:
        source, lanes = " ".join(SENTENCES[number : number + 8]), [{"decoder": "beam", "options": {"width": 8}}, {}]
        assert self.until_done("trace", source=source, lanes=lanes)["data"]["source"] == source

    def whisper(self, number: int) -> None:
        sound = np.resize(spoken_example(f"en:{314150 + number}", 16_000), 20 * 16_000)
        path, model = self.upload(as_wav(sound, 16_000)), "openai/whisper-tiny"
        clip = self.until_done("add_clip", path, model=model)["set"]["clip"]
        assert self.until_done("trace", model=model, clip=clip)["data"]["sound"]

    def lesson_step(self, shown: dict[str, Any]) -> None:
        """The requests that the page makes when a step sets the tabs."""
        assert self.until_done("trace", **shown)["data"]["model"] == (shown["model"] or "translate")
        for name in filter(None, ("bar", "sidebar", PANELS.get(shown["tab"]))):
            self.until_done(name, **shown, sidebar="lessons")


def megabytes(app: psutil.Process) -> float:
    total = 0
    for process in (app, *app.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def run() -> Rows:
    rng, lessons = random.Random(0), read_lessons()
    steps = [step.show.model_dump(mode="json") for lesson in lessons.values() for step in lesson.steps if step.show]
    sources = [f"{sentence} {number}" for number in range(1, 10) for sentence in SENTENCES]
    cases = list(zip(sources, explorer.load("translate", "cpu").predict(sources), strict=True))
    rng.shuffle(cases)
    with (
        tempfile.TemporaryDirectory() as folder,
        served("app.py", "--shared", SEQ2SEQ_EXPLORER_HOME=str(Path(folder))) as (address, process),
        ThreadPoolExecutor(VISITORS + HEAVY + 1) as pool,
    ):
        component, app = component_of(address), psutil.Process(process.pid)
        teacher, *students = (Student(address, component) for _ in range(VISITORS + 1))
        alone = [(teacher.decode(*cases.pop()), time.sleep(0.1))[0] for _ in range(40)][1:]
        training, began = teacher.start(steps=20_000), time.monotonic() + 5

        def follow(student: Student, offset: float, first: int) -> list[float]:
            """Every other time, the student types a sentence that nobody has typed yet."""
            times = []
            for number in range(int(SECONDS / PAUSE)):
                time.sleep(max(began + offset + number * PAUSE - time.monotonic(), 0))
                if (first + number) % 2:
                    times.append(student.decode(*cases.pop()))
                else:
                    student.lesson_step(steps[(first + number) % len(steps)])
            return times

        def heavy(number: int) -> tuple[str, float]:
            kinds = (Student.compare, Student.rank, Student.attribute, Student.wide_beam, Student.whisper)
            time.sleep(began + 10 - time.monotonic())
            return (kind := kinds[number % len(kinds)]).__name__, seconds(lambda: kind(students[number], number))

        light = [pool.submit(follow, it, rng.uniform(0, PAUSE), rng.randrange(len(steps))) for it in students]
        slow, loads, memory = [pool.submit(heavy, number) for number in range(HEAVY)], [], []
        while not all(future.done() for future in (*light, *slow)):
            loads.append(seconds(lambda: urllib.request.urlopen(address, timeout=30).read()))
            memory.append(megabytes(app))
            time.sleep(1)
        busy, waits = [time for future in light for time in future.result()], [future.result() for future in slow]
        assert teacher.ask("runs", train=training)["again"], "the run had ended"
    longest = {kind: max(time for its, time in waits if its == kind) for kind, _ in waits}
    ratio = f"{show(p95(busy))}; a lone visitor's {show(p95(alone))}: {p95(busy) / p95(alone):.1f}x"
    return [
        ["Measure", "Result", "Target"],
        ["Errors and mix-ups", f"none in {len(busy)} decodings, as many lesson steps and {HEAVY} heavy jobs", "none"],
        ["A light decoding, p95", ratio, "under 1 s, within 10x"],
        ["Loading the page, median / longest", f"{show(statistics.median(loads))} / {show(max(loads))}", "it loads"],
        ["The app and its worker, at the peak", f"{max(memory):.0f} MB", "under 3 GB"],
        ["The longest wait for heavy work", ", ".join(f"{kind} {show(time)}" for kind, time in longest.items()), ""],
    ]

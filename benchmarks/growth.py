"""Everything else, at a usual size and at ten times that."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import torch

import explorer
from benchmarks.timing import ROOT, Rows, seconds, show
from explorer.analysis.ranking import rank_heads
from explorer.inference.replay import Head
from explorer.messages import say
from explorer.own_code.files import load
from explorer.tasks import TASKS
from explorer.tasks.base import DataRequest
from explorer.tasks.speech import spoken_example
from explorer.tasks.tatoeba import own_sentences
from explorer.ui.panels.decode import BUDGET
from explorer.views.cell import explain_cell
from explorer.views.inside.page import Chosen, inside
from explorer.views.lanes import Lane
from explorer.views.maps import Maps
from explorer.views.player import player

Work = Callable[[], object]
SOLUTIONS = ROOT / "tests/exercises/solutions/with_tensors.py"


def measure(work: Work) -> str:
    """The best of two runs, and how far memory rose during them."""
    me, done = psutil.Process(), threading.Event()

    def used() -> int:
        try:
            return sum(each.memory_info().rss for each in (me, *me.children()))
        except psutil.NoSuchProcess:
            return 0

    def watch() -> None:
        while not done.wait(0.01):
            seen.append(used())

    seen = [used()]
    (watcher := threading.Thread(target=watch)).start()
    time = min(seconds(work) for _ in range(2))
    done.set()
    watcher.join()
    return f"{show(time)}, +{(max(seen) - seen[0]) / 1e6:.0f} MB"


def command(*arguments: object) -> Work:
    line = [sys.executable, "-m", "explorer", *map(str, arguments)]
    return lambda: subprocess.run(line, cwd=ROOT, capture_output=True, check=True)


def works(folder: Path, scale: int) -> dict[str, Work]:
    model, speech = explorer.load("translate", "cpu"), explorer.load("speech", "cpu")
    examples = own_sentences()
    source, target = (" ".join(str(getattr(e, side)) for e in examples[:scale]) for side in ("source", "target"))
    found: dict[str, Work] = {}
    for (
        name
    ) in model.decoders:  # the AR decoders are made to go all the way, whatever the model thinks of so long an input
        options = {
            "teacher-forced": {"reference": target},
            "nat-length": {"length": 8 * scale},
            "mask-predict": {"length": 8 * scale},
            "nat-end": {},
        }
        found[f"`{name}`, 8 / 80 tokens"] = partial(model.decode, source, name, **options.get(name, {"prefix": target}))
    trace = model.decode(source, prefix=target)
    maps, last, clip = (
        Maps(trace),
        trace.passes - 1,
        np.resize(spoken_example("en:31415", 8000), 8000 * 3 * scale - 800),
    )
    rows = (
        f"{e.source} {number}\t{e.target} {number}\n"
        for number in range(20_000 * scale // len(examples))
        for e in examples
    )
    (table := folder / f"{scale}.tsv").write_text("".join(rows), "utf-8")
    own = model.using(**load([SOLUTIONS]).marked("part"))
    own_trace, submissions = own.decode(source, prefix=target), folder / f"class-{scale}"
    submissions.mkdir()
    for number in range(3 * scale):
        shutil.copy(SOLUTIONS, submissions / f"{number}.py")
    return found | {
        "The player's payload": lambda: json.dumps(player([Lane(Maps(trace))], "", say, BUDGET)),
        "One cell explained": lambda: explain_cell(maps, Head("cross", 1, 1), last, 0, (1, 1), say),
        "An Inside stop": lambda: inside(maps, 0, (last, 0, 1), Chosen("decoder.cross.attention", 1, 0), say),
        "Ranking all heads": lambda: rank_heads(trace),
        "`save_html`": lambda: trace.save_html(folder / "page.html"),
        "`speech`, 3 / 30 s": lambda: speech.decode(clip).attention("cross"),
        "`speech` with `ctc`, 3 / 30 s": lambda: speech.decode(clip, "ctc").attention("cross"),
        "`greedy` with seven own parts": partial(own.decode, source, prefix=target),
        "The player's payload with those": lambda: json.dumps(player([Lane(Maps(own_trace))], "", say, BUDGET)),
        "Command `check`, 3 / 30 files of all exercises": command("check", submissions),
        "Loading 20,000 / 200,000 pairs": lambda: TASKS["pairs"].load(DataRequest([table])),
        "Command `decode`": command("decode", "translate", source),
        "Command `evaluate reverse`, 30 / 300": command("evaluate", "reverse", "--limit", 30 * scale),
        "Command `train`, 20 / 200 steps": lambda: command(
            "train", "reverse", "--steps", 20 * scale, "--out", folder / os.urandom(8).hex()
        )(),
    }


def run() -> Rows:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        usual, large = (works(Path(folder), scale) for scale in (1, 10))
        rows = [[name, measure(usual[name]), measure(large[name])] for name in usual]
    once = {"`load`, `translate`": lambda: explorer.load("translate", "cpu"), "Command `--help`": command("--help")}
    return [["Work", "Usual size", "Ten times"], *rows, *([name, measure(work), ""] for name, work in once.items())]

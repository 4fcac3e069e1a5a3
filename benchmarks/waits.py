"""What people wait for, beside version 0.1.0. Needs the project's git history and the public data."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random
from typing import Any

import torch

from benchmarks.timing import DATA, ROOT, Rows, row, show
from benchmarks.training import PATIENCE, peer_to_99
from explorer.tasks.takes import ENGLISH
from explorer.tasks.toys import dates
from explorer.training.experiments import EXPERIMENTS

EARLIER = "61863e2"


@contextmanager
def release_in(folder: Path) -> Iterator[Callable[..., Any]]:
    command, pipe = [sys.executable, ROOT / "benchmarks" / "waiting.py"], subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as worker:

        def ask(*job: object) -> Any:
            print(json.dumps(job, default=str), file=worker.stdin, flush=True)
            return json.loads(worker.stdout.readline())

        yield ask


def own_data(folder: Path) -> tuple[Path, Path, Path]:
    """A few hundred pairs, 20,000 pairs, and a few hundred recordings."""
    few, many, clips, rng = folder / "dates.tsv", folder / "spanish.tsv", folder / "clips", Random(0)
    few.write_text("".join(f"{it.source}\t{it.target}\n" for it in (dates(rng) for _ in range(500))), "utf-8")
    lines = rng.sample((DATA / "tatoeba" / "spa.train.txt").read_text("utf-8").splitlines(), 20_000)
    many.write_text("".join("{1}\t{0}\n".format(*line.split("\t")) for line in lines), "utf-8")
    clips.mkdir()
    chosen = rng.sample(sorted((DATA / "fsdd" / "recordings").glob("*.wav")), 500)
    for path in chosen:
        (clips / path.name).write_bytes(path.read_bytes())
    rows = [f"{path.name},{ENGLISH[int(path.name[0])]}\n" for path in chosen]
    (clips / "metadata.csv").write_text("".join(["file_name,transcription\n", *rows]), "utf-8")
    return few, many, clips


def beside_torch(task: str) -> str:
    spent, exact = peer_to_99(task, 0, PATIENCE)
    return f"`nn.Transformer` has {exact:.0%} after {spent:.0f} s"


def run() -> Rows:
    rows = [["Wait", "Now", "Version 0.1.0", "Ratio", "Target", "Note"]]
    torch.set_num_threads(1)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        archive = subprocess.run(["git", "archive", EARLIER], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        releases = [stack.enter_context(release_in(it)) for it in (ROOT, folder)]

        def race(name: str, job: tuple[object, ...], target: int, note: Callable[[Any, Any], str]) -> None:
            now, before = (ask(*job) for ask in releases)
            title, ours, _, *rest = row(name, now[0], "", before[0], target)
            rows.append([title, ours, *rest, note(now, before)])
            print(*rows[-1], sep=" | ", file=sys.stderr)

        def score(name: str, metric: str, group: str = "") -> Callable[[Any, Any], str]:
            return lambda now, before: f"{name} {now[2][group][metric]:.1f}, and was {before[2][group][metric]:.1f}"

        for task in ("sort", "dates", "two-answers", "add", "qa"):
            race(f"`{task}`", ("train", task), 2, lambda *_, task=task: beside_torch(task))
        for name in [name for name in EXPERIMENTS if name != "distillation"]:  # which 0.1.0 lacks
            race(f"Experiment: {name}", ("experiment", name), 2, lambda *_: "")
        few, many, clips = own_data(folder)
        race("`pairs`, 500 dates", ("train", "pairs", few), 2, score("exact match", "exact"))
        race("`pairs`, 20,000 sentences", ("train", "pairs", many), 2, score("BLEU", "bleu"))
        race("`recordings`, 500 digits", ("train", "recordings", clips), 2, score("word errors", "wer"))
        race("`speech` on `fsdd`", ("train", "speech", DATA / "fsdd"), 3, score("word errors", "wer", "fsdd strings"))
        for name, job in (("Compare on `translate`", "compare"), ("Ranking t5-small's heads", "rank")):
            race(name, (job,), 3, lambda now, _: f"first results after {show(now[1])}")
    return rows

"""Finds the submissions in a folder, and checks each in a process of its own. This is no sandbox."""

import multiprocessing
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from explorer.data.files import files_in, unpacked
from explorer.exercises import EXERCISE_OF, EXERCISES, NOTEBOOK
from explorer.exercises.verdicts import Verdict, Verdicts
from explorer.messages import ExplorerError, Message

CODE, BUNDLES = (".py", ".ipynb"), (".zip",)
STARTERS = {NOTEBOOK, *(exercise.file for exercise in EXERCISES.values())}
AN_ANSWER = re.compile(rf"def\s+(my_)?({'|'.join(EXERCISE_OF)})\s*\(".encode())
POLL_SECONDS, MOST_PROCESSES = 0.02, 4


def holds_answers(path: Path) -> bool:
    return path.suffix.lower() in CODE and (path.name in STARTERS or bool(AN_ANSWER.search(path.read_bytes())))


def answer_files(folder: Path) -> list[Path]:
    """A student's other files, such as a script that trains, are not run."""
    return [file for name, file in files_in(folder).items() if "site-packages" not in name and holds_answers(file)]


def all_answer_files(path: Path, stack: ExitStack) -> list[Path]:
    """Of a folder or a zip, and of the zips in it, as course platforms hand them out."""
    folder = stack.enter_context(unpacked(path))
    zips = (file for file in files_in(folder).values() if file.suffix.lower() in BUNDLES)
    return [
        file for inside in (folder, *map(stack.enter_context, map(unpacked, zips))) for file in answer_files(inside)
    ]


def find_submissions(path: Path, one: bool) -> list[Path]:
    """A file is one, and so is a folder whose answers all stand in our starter files. Else each entry is one."""
    if not path.exists():
        raise ExplorerError("error.no_file", name=str(path))
    if one or path.is_file():
        return [path]
    entries = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith((".", "__"))]
    entries = [entry for entry in entries if entry.is_dir() or entry.suffix.lower() in CODE + BUNDLES]
    if not entries:
        raise ExplorerError("check.no_submissions", name=str(path))
    others = [entry for entry in entries if entry.name not in STARTERS]
    answering = (
        answer_files(it) if it.is_dir() else it.suffix.lower() in BUNDLES or holds_answers(it) for it in others
    )
    return entries if others == entries or any(answering) else [path]


def check_here(path: Path, pipe: Any, in_class: bool) -> None:
    """The work of the submission's own process. What its code prints never mixes with the results."""
    import torch

    from explorer.exercises.checking import check_file

    os.dup2(os.open(os.devnull, os.O_WRONLY) if in_class else 2, 1)
    os.dup2(1, 2)
    torch.set_num_threads(1)
    is_bundle = path.is_dir() or path.suffix.lower() in BUNDLES
    try:
        with ExitStack() as stack:
            for file in all_answer_files(path, stack) if is_bundle else [path] * (not in_class or holds_answers(path)):
                for result in check_file(file):
                    pipe.send(result)
    except ExplorerError as error:
        pipe.send(error.message)
    sys.stdout.flush()
    pipe.send(None)


def family_of(process: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        parent = psutil.Process(process)
        return [parent, *parent.children(recursive=True)]
    return []


def megabytes_of(processes: Sequence[psutil.Process]) -> float:
    with suppress(psutil.Error):
        return float(sum(process.memory_info().rss for process in processes) / 2**20)
    return 0


@dataclass(frozen=True)
class Checker:
    seconds: int
    megabytes: int
    language: str
    in_class: bool  # the files were found in a folder, not named

    def check_all(self, submissions: Sequence[Path]) -> Iterator[Verdicts]:
        """Where processes can be forked, torch is imported once for all of them."""
        forks = "forkserver" in multiprocessing.get_all_start_methods()
        context = multiprocessing.get_context("forkserver" if forks else "spawn")
        context.set_forkserver_preload(["explorer.exercises.checking", __name__])
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_PROCESSES))
        try:
            yield from pool.map(lambda path: self.check(path, context), submissions)
        finally:
            pool.shutdown(cancel_futures=True)

    def check(self, path: Path, context: Any) -> Verdicts:
        """The verdicts that came before a limit was reached still count."""
        found, (receiving, sending) = Verdicts(path.resolve().name, self.language), context.Pipe(duplex=False)
        process = context.Process(target=check_here, args=(path.absolute(), sending, self.in_class), daemon=True)
        process.start()
        sending.close()
        try:
            for result in self.results(receiving, process.pid):
                if isinstance(result, Verdict):
                    found.add(result)
                else:
                    found.problems.append(result)
        finally:
            for member in family_of(process.pid) if process.is_alive() else []:
                with suppress(psutil.Error):
                    member.kill()
            process.join()
            receiving.close()
        if not (found.by_exercise or found.problems):
            found.problems.append(Message("check.no_answers", {"known": ", ".join(EXERCISE_OF)}))
        return found

    def results(self, pipe: Any, process: int) -> Iterator[Verdict | Message]:
        deadline = time.monotonic() + self.seconds
        while time.monotonic() < deadline:
            if pipe.poll(POLL_SECONDS):
                try:
                    result = pipe.recv()
                except EOFError:
                    yield Message("check.crashed")
                    return
                if result is None:
                    return
                yield result
            elif megabytes_of(family_of(process)) > self.megabytes:
                yield Message("check.too_large", {"megabytes": self.megabytes})
                return
        yield Message("check.too_long", {"seconds": self.seconds})

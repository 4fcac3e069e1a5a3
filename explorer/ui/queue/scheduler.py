"""The queue of training runs: in turns, and shared by visitors who ask for the same."""

import logging
import shutil
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from explorer.messages import ExplorerError, Message
from explorer.own_code.files import Code, Contents
from explorer.tasks import find_task
from explorer.training.fine_tuning import Init
from explorer.training.plan import Plan
from explorer.training.teaching import Teacher
from explorer.ui.queue.backends import WorkerProcess
from explorer.ui.queue.worker import RESULT, SAVE, STOP, failure
from explorer.ui.state.limits import Limits
from explorer.ui.store.records import CLIPS, Report, Stored
from explorer.ui.store.scratch import Scratch, app_folder

log = logging.getLogger(__name__)
MOST_WAITING = 200
GRACE_SECONDS = 3  # in which most runs are prepared; ending the worker would cost the next run a new start
LEAST_PREPARING = 60  # seconds, however short the time limit


@dataclass(eq=False)
class Job:
    """The worker saves into `scratch`, and each save is copied into the store for everyone who follows the run."""

    plan: Plan
    owner: str
    turn: int  # a visitor's second run goes behind everyone's first
    earlier: Path | None = None  # the unfinished model that it goes on from
    code: Contents = field(default_factory=dict)  # the files with the plan's own parts, as they were when it was asked
    followers: list[Stored] = field(default_factory=list)
    leaving: set[Stored] = field(default_factory=set)  # they have pressed Stop, and wait for the model so far
    report: Report = field(default_factory=dict)
    saved: Path | None = None
    scratch: Scratch = field(default_factory=Scratch)
    storing: threading.Lock = field(default_factory=threading.Lock)
    prepared: threading.Event = field(default_factory=threading.Event)  # the worker now looks for Stop by itself
    cut_short: Message | None = None  # why it was ended before that

    @property
    def effort(self) -> float:
        """About the seconds that it takes on one core."""
        task = find_task(self.plan.task)
        size = self.plan.model.size(0 if task.generated else 2000)
        steps: int = self.report.get("steps", self.plan.recipe.steps)  # they may have followed the data
        return 2 + steps * (0.008 + self.plan.recipe.batch_size * size * (5e-9 if task.listens else 2.5e-9))

    @property
    def stopping(self) -> bool:
        return self.leaving >= set(self.followers)


class Jobs:
    def __init__(self, trainers: Sequence[WorkerProcess], device: str | None, limits: Limits, threads: int) -> None:
        """Each trainer carries out one run at a time. The first is kept warm."""
        self.trainers, self.trainer, self.idle = trainers, trainers[0], list(trainers)
        self.device, self.seconds, self.budget, self.threads = device, limits.seconds, limits.budget, threads
        self.gives_way = limits.shared
        self.waiting: list[Job] = []
        self.running: list[Job] = []
        self.followed: dict[Stored, Job] = {}
        self.pace = 1.0  # seconds for each unit of effort, as last measured
        self.changed = threading.Condition()
        for _ in trainers:
            threading.Thread(target=self.work, daemon=True).start()

    def close(self) -> None:
        for trainer in self.trainers:
            trainer.close()

    def check_room(self, runs: int) -> None:
        if len(self.waiting) + runs > MOST_WAITING:
            raise ExplorerError("error.queue_full")

    def submit(self, stored: Stored, owner: str, code: Code, teacher: Teacher | None, init: Init | None = None) -> None:
        """Starts the run that `stored` describes, or goes on with it."""
        plan = replace(stored.plan(), using=code.parts(stored.record.parts), teacher=teacher, init=init)
        earlier = stored.model
        report = {name: x for name, x in stored.record.report.items() if name not in ("status", "error", "scores")}
        stored.update(app=str(app_folder()), report=report)
        with self.changed:
            pending = [job for job in (*self.running, *self.waiting) if not job.stopping]
            same = [job for job in pending if job.plan == plan and not (job.earlier or "status" in job.report)]
            job = same[0] if same and not earlier else None
            if job is None:
                turn = sum(other.owner == owner for other in pending)
                job = Job(plan, owner, turn, earlier, code.files if plan.using else {}, report=report)
                self.waiting = sorted([*self.waiting, job], key=lambda other: other.turn)
                self.changed.notify()
            job.report = job.report | {"shared": job.report.get("shared") or job.owner != owner}
            job.followers.append(stored)
            self.followed[stored] = job

    def stop(self, stored: Stored) -> bool:
        """Whether the run had begun. It goes on for anyone else who follows it."""
        with self.changed:
            if (job := self.followed.get(stored)) is None or "status" in job.report:
                return True
            if job in self.waiting:
                self.forget(stored)
                return False
            job.leaving.add(stored)
            (job.scratch.path / (STOP if job.stopping else SAVE)).touch()
            return True

    def forget(self, stored: Stored) -> None:
        """After this, nothing more is written for it."""
        with self.changed:
            if (job := self.followed.pop(stored, None)) is None:
                return
            job.followers.remove(stored)
            self.waiting = [other for other in self.waiting if other.followers]
            if job.stopping:
                (job.scratch.path / STOP).touch()
        with job.storing:
            pass

    def place(self, job: Job) -> tuple[int, float]:
        """How many runs are ahead of it, and the seconds that they should take."""
        with self.changed:
            if job not in self.waiting:
                return 0, 0.0
            ahead, free = [*self.running, *self.waiting[: self.waiting.index(job)]], [0.0] * len(self.trainers)
            for other in ahead:  # each goes to the trainer that is free first
                free[free.index(min(free))] += self.seconds_left(other)
            return len(ahead) * (min(free) > 0), min(free)

    def seconds_left(self, job: Job) -> float:
        """Until it ends, or reaches the time limit."""
        progress = job.report.get("progress", {})
        allowed = self.seconds - progress.get("seconds", 0) - job.report.get("preparing", 0)
        return float(max(min(progress.get("seconds_left", job.effort * self.pace), allowed), 0.1))

    def work(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.waiting)
                job, trainer = self.waiting.pop(0), min(self.idle, key=self.trainers.index)
                self.running.append(job)
                self.idle.remove(trainer)
                for other in self.waiting:  # one turn less to wait, or a stream of first runs would starve the rest
                    other.turn = max(other.turn - (other.owner != job.owner), 0)
            self.carry_out(job, trainer)

    def watch_preparation(self, job: Job, trainer: WorkerProcess) -> None:
        """Reading data and learning a vocabulary cannot be interrupted, so the worker is ended instead."""
        began = time.monotonic()
        while not job.prepared.wait(0.2):
            spent = time.monotonic() - began
            if spent > GRACE_SECONDS and (job.stopping or spent > max(self.seconds, LEAST_PREPARING)):
                job.cut_short = Message("error.stopped_early" if job.stopping else "error.preparing_long")
                return trainer.close()

    def carry_out(self, job: Job, trainer: WorkerProcess) -> None:
        plan = job.plan
        order: dict[str, Any] = {
            "task": plan.task,
            "data": list(map(str, plan.data)),
            "test": list(map(str, plan.test)),
            "settings": plan.settings,
            "code": {str(path): content.hex() for path, content in job.code.items() if content is not None},
            "teacher": plan.teacher and [str(plan.teacher.path), plan.teacher.name],
            "init": plan.init and [str(plan.init.path), plan.init.start.name],
            "parts": list(plan.using),
            "folder": str(job.scratch.path),
            "device": self.device,
            "seconds": self.seconds,
            "budget": self.budget,
            "threads": self.threads,
            "gives_way": self.gives_way,
        }
        ending = failure(Message("error.worker_died"))
        watcher = threading.Thread(target=self.watch_preparation, args=(job, trainer), daemon=True)
        watcher.start()
        try:
            if job.earlier:
                shutil.copytree(job.earlier, job.scratch.path / RESULT)
            for report in trainer.run(order):
                if "progress" in report:
                    job.prepared.set()
                if "status" in report:
                    ending = report
                else:
                    self.hear(job, report)
        except Exception as error:  # whatever happens to one run, the queue goes on
            log.exception("A run failed")
            ending = failure(Message("error.run_failed", {"cause": str(error)[:300]}))
        job.prepared.set()
        watcher.join()
        if not threading.main_thread().is_alive():  # the app is closing: the run has not failed, but is interrupted
            raise SystemExit
        ending = failure(job.cut_short) if job.cut_short else ending
        if ending["status"] == "finished" and not job.earlier:
            self.pace = (2 + job.report["progress"]["seconds"]) / job.effort
        with self.changed:
            self.running.remove(job)  # nobody can join it now
            self.idle.append(trainer)
        self.hear(job, ending | {"ended": time.time()})

    def hear(self, job: Job, report: Report) -> None:
        """A report with `saved` says where the model so far is; one with `status`, that the run has ended."""
        saved, ended = report.pop("saved", None), "status" in report
        left = report.pop("for_those_leaving", None)
        job.saved, whole = Path(saved) if saved else job.saved, job.report | report
        for stored in list(job.followers) if saved or ended else []:
            leaves = bool(left) and stored in job.leaving
            try:
                self.store(job, stored, whole | left if leaves else whole, with_model=bool(saved))
            except (OSError, ExplorerError) as error:
                log.warning("A model could not be stored: %s", error)
                whole["unsaved"] = ended
            else:
                if ended or leaves:
                    self.forget(stored)
        job.report = whole

    def store(self, job: Job, stored: Stored, report: Report, with_model: bool) -> None:
        with job.storing:
            if stored in job.followers:
                if with_model and job.saved:
                    stored.keep_model(job.saved)
                    if (job.scratch.path / CLIPS).exists() and not stored.clip(0).exists():
                        shutil.copytree(job.scratch.path / CLIPS, stored.clip(0).parent, dirs_exist_ok=True)
                stored.update(report=report | {"unsaved": False})

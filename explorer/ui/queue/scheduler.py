"""The queue of training runs: one at a time, in turns, and shared by visitors who ask for the same."""

import contextvars
import logging
import shutil
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from explorer.messages import ExplorerError, Message
from explorer.own_code.files import Code, Contents
from explorer.tasks import find_task
from explorer.training.fine_tuning import Init
from explorer.training.plan import Plan
from explorer.training.teaching import Teacher
from explorer.ui.queue.backends import Trainer
from explorer.ui.queue.worker import RESULT, SAVE, STOP, failure
from explorer.ui.store.records import CLIPS, Report, Stored
from explorer.ui.store.scratch import Scratch, app_folder

log = logging.getLogger(__name__)
MOST_WAITING = 200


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
    context: contextvars.Context = field(default_factory=contextvars.copy_context)  # ZeroGPU bills the request in it

    @property
    def effort(self) -> float:
        """About the seconds that it takes on one core."""
        task = find_task(self.plan.task)
        size = self.plan.model.size(0 if task.generated else 2000)
        return 2 + self.plan.recipe.steps * (
            0.008 + self.plan.recipe.batch_size * size * (5e-9 if task.listens else 2.5e-9)
        )

    @property
    def stopping(self) -> bool:
        return self.leaving >= set(self.followers)


class Jobs:
    def __init__(self, trainer: Trainer, device: str | None, seconds: float) -> None:
        self.trainer, self.device, self.seconds = trainer, device, seconds
        self.waiting: list[Job] = []
        self.current: Job | None = None
        self.followed: dict[Stored, Job] = {}
        self.pace = 1.0  # seconds for each unit of effort, as last measured
        self.changed = threading.Condition()
        threading.Thread(target=self.work, daemon=True).start()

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
            pending = [job for job in (self.current, *self.waiting) if job and not job.stopping]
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
            ahead = [other for other in (self.current, *self.waiting[: self.waiting.index(job)]) if other]
            left = [other.report.get("progress", {}).get("seconds_left", other.effort * self.pace) for other in ahead]
            return len(ahead), sum(min(seconds, self.seconds) for seconds in left)

    def work(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.waiting)
                self.current = self.waiting.pop(0)
                for other in self.waiting:  # one turn less to wait, or a stream of first runs would starve the rest
                    other.turn = max(other.turn - 1, 0)
            self.current.context.run(self.carry_out, self.current)

    def carry_out(self, job: Job) -> None:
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
        }
        ending = failure(Message("error.worker_died"))
        try:
            if job.earlier:
                shutil.copytree(job.earlier, job.scratch.path / RESULT)
            for report in self.trainer.run(order):
                if "status" in report:
                    ending = report
                else:
                    self.hear(job, report)
        except Exception as error:  # whatever happens to one run, the queue goes on
            log.exception("A run failed")
            ending = failure(Message("error.run_failed", {"cause": str(error)[:300]}))
        if ending["status"] == "finished" and not job.earlier:
            self.pace = (2 + job.report["progress"]["seconds"]) / job.effort
        with self.changed:
            self.current, job.context = None, contextvars.Context()  # nobody can join it now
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

"""The queue of training runs: one at a time, in turns, and shared by visitors who ask for the same."""

import contextvars
import logging
import threading
from dataclasses import dataclass, field
from typing import Any

from explorer.messages import ExplorerError
from explorer.tasks import find_task
from explorer.training.plan import Plan
from explorer.ui.trainers import Trainer
from explorer.ui.visitors import Owned, Scratch
from explorer.ui.worker import RESULT, Report

log = logging.getLogger(__name__)
MOST_WAITING = 200


@dataclass(eq=False)
class Job:
    plan: Plan
    owner: str
    turn: int  # a visitor's second run goes behind everyone's first
    data: Scratch | None  # keeps an upload alive
    followers: dict[str, Owned] = field(default_factory=dict)
    joined: int = 0
    stopping: bool = False
    report: Report = field(default_factory=dict)
    scratch: Scratch = field(default_factory=Scratch)
    context: contextvars.Context = field(default_factory=contextvars.copy_context)  # ZeroGPU bills the request in it

    @property
    def effort(self) -> float:
        """About the seconds that it takes on one core."""
        task = find_task(self.plan.task)
        size = self.plan.model.size(0 if task.generated else 2000)
        return 2 + self.plan.recipe.steps * (
            0.008 + self.plan.recipe.batch_size * size * (5e-9 if task.listens else 2.5e-9)
        )


class Jobs:
    def __init__(self, trainer: Trainer, device: str | None, seconds: float) -> None:
        self.trainer, self.device, self.seconds = trainer, device, seconds
        self.waiting: list[Job] = []
        self.current: Job | None = None
        self.pace = 1.0  # seconds for each unit of effort, as last measured
        self.changed = threading.Condition()
        threading.Thread(target=self.work, daemon=True).start()

    def submit(self, plan: Plan, owner: str, title: Any, data: Scratch | None = None) -> Owned:
        with self.changed:
            pending = [job for job in (self.current, *self.waiting) if job and not job.stopping]
            job = next((job for job in pending if job.plan == plan and not plan.data), None)
            if job is None:
                if len(self.waiting) >= MOST_WAITING:
                    raise ExplorerError("error.queue_full")
                job = Job(plan, owner, sum(other.owner == owner for other in pending), data)
                self.waiting = sorted([*self.waiting, job], key=lambda other: other.turn)
                self.changed.notify()
            run = Owned(title, job.scratch, job=job)
            job.followers[run.id] = run
            job.joined += 1
            return run

    def stop(self, run: Owned) -> bool:
        """Whether there will be a model. The run goes on for anyone else who follows it."""
        with self.changed:
            job = run.job
            if job is None or run.id not in job.followers:
                return True
            if job in self.waiting:
                del job.followers[run.id]
                self.waiting = [other for other in self.waiting if other.followers]
                return False
            leaving = {wish.name.removeprefix("keep-") for wish in job.scratch.path.glob("keep-*")}
            job.stopping = not job.followers.keys() - leaving - {run.id}
            (job.scratch.path / ("stop" if job.stopping else f"keep-{run.id}")).touch()
            return True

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
            "settings": plan.settings,
            "folder": str(job.scratch.path),
            "device": self.device,
            "seconds": self.seconds,
        }
        ending: Report = {"status": "failed", "error": ["error.worker_died", {}]}
        try:
            for report in self.trainer.run(order):
                if "status" in report:
                    ending = report
                else:
                    self.hear(job, report)
        except Exception as error:  # whatever happens to one run, the queue goes on
            log.exception("A run failed")
            ending = {"status": "failed", "error": ["error.run_failed", {"cause": str(error)[:300]}]}
        with self.changed:
            if ending["status"] == "finished":
                self.pace = (2 + job.report["progress"]["seconds"]) / job.effort
            for run in job.followers.values():
                run.path = None if ending["status"] == "failed" else job.scratch.path / RESULT
            job.report, job.followers, job.data, self.current = job.report | ending, {}, None, None
            job.context = contextvars.Context()

    def hear(self, job: Job, report: Report) -> None:
        with self.changed:
            job.report = job.report | report
            if run := job.followers.pop(report.get("kept", ""), None):
                stopped: Report = job.report | {
                    "status": "stopped",
                    "step": job.report["progress"]["step"],
                    "scores": [],
                }
                run.path = job.scratch.path / run.id
                run.job = Job(
                    job.plan,
                    job.owner,
                    0,
                    None,
                    joined=job.joined,
                    report=stopped,
                    scratch=job.scratch,
                    context=contextvars.Context(),
                )

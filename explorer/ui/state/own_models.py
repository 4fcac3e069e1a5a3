"""One of a visitor's models as it is just now: what the store holds of it, and the run that may be going on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from explorer.messages import Voice
from explorer.storage.checkpoint import History
from explorer.ui.queue.scheduler import Job
from explorer.ui.store.records import Record, Report, Stored
from explorer.ui.store.scratch import app_folder, is_alive

Status = Literal["loaded", "running", "elsewhere", "interrupted", "finished", "stopped", "diverged", "failed"]


@dataclass(frozen=True)
class OwnModel:
    stored: Stored
    record: Record
    job: Job | None  # while it runs here, or if its model could not be stored
    report: Report
    status: Status

    @classmethod
    def of(cls, stored: Stored, job: Job | None) -> "OwnModel":
        """Ask for the job first: when a run ends, its record is written before its job is forgotten."""
        record = stored.record
        report = job.report if job else record.report
        status: Status = report.get("status") or ("running" if job else "interrupted" if record.task else "loaded")
        if status == "interrupted" and Path(record.app) != app_folder() and is_alive(Path(record.app)):
            status = "elsewhere"
        return cls(stored, record, job, report, status)

    @property
    def id(self) -> str:
        return self.stored.id

    @property
    def going(self) -> bool:
        return self.status in ("running", "elsewhere")

    @property
    def path(self) -> Path | None:
        """The checkpoint, if there is one to use."""
        return None if self.going else self.job.saved if self.job else self.stored.model

    @property
    def history(self) -> History:
        return History(**self.report.get("history", {}))

    def name(self, say: Voice) -> str:
        return self.record.name or say(self.record.title)

    def title(self, say: Voice) -> str:
        return f"{self.record.number}. {self.name(say)}"

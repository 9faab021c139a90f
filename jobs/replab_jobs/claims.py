"""One process's right to run a job. Every write is conditional, so a superseded claim is harmless."""

import logging
import os
import socket
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from django.db import InterfaceError, OperationalError, connection
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from replab_jobs.models import Job, JobState
from replab_jobs.services import dismiss_earlier_attempts, due_jobs

logger = logging.getLogger(__name__)
DATABASE_ERRORS = (OperationalError, InterfaceError)
HEARTBEAT_SECONDS = 1.0
MAX_CRASHES = 3


def process_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


@dataclass(frozen=True)
class Claim:
    job_id: int
    number: int

    @classmethod
    def take(cls, job_id: int, worker: str) -> Self | None:
        """None if the job is not waiting: a message can arrive twice, or after a cancel."""
        waiting = due_jobs().filter(pk=job_id)
        last = waiting.values_list("claim", flat=True).first()
        if last is None:
            return None
        taken = waiting.filter(claim=last).update(
            state=JobState.RUNNING,
            claim=last + 1,
            worker=worker,
            started_at=Now(),
            heartbeat_at=Now(),
            step="",
        )
        return cls(job_id, last + 1) if taken else None

    @property
    def row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, claim=self.number, state=JobState.RUNNING)

    def heartbeat(self, **fields: Any) -> bool:
        """False once the job has ended, was cancelled, or went to another worker."""
        try:
            return bool(self.row.update(heartbeat_at=Now(), **fields))
        except DATABASE_ERRORS as error:
            logger.warning("Job %s goes on without the database: %s", self.job_id, error)
            connection.close()
            return True

    def succeed(self, result: Any) -> None:
        if self.row.update(state=JobState.DONE, result=result, progress=1, step="", finished_at=Now()):
            dismiss_earlier_attempts(Job.objects.defer("payload", "result").get(pk=self.job_id))

    def fail(self, error: str, for_good: bool = False) -> None:
        self.row.update(
            state=JobState.FAILED, error=error, failed_for_good=for_good, step="", finished_at=Now()
        )

    def hand_back(self, reason: str, seconds: float = 0) -> None:
        wake = Now() + timedelta(seconds=seconds)
        self.row.update(state=JobState.QUEUED, step=reason, sent_at=None, not_before=wake)


def recover(crashed: QuerySet[Job], cause: str) -> None:
    """Queue running jobs again, except one that keeps crashing."""
    crashed.filter(crashes__gte=MAX_CRASHES - 1).update(
        state=JobState.FAILED, error=f"Gave up after {MAX_CRASHES} tries. {cause}", step="", finished_at=Now()
    )
    crashed.update(
        state=JobState.QUEUED, crashes=F("crashes") + 1, sent_at=None, step=f"{cause} Trying again."
    )

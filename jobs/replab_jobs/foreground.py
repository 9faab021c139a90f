"""Do jobs in this process, for commands, which need no worker."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import connection
from django.db.models import QuerySet
from django.db.models.functions import Now

from replab_core.errors import UserError
from replab_core.progress import Progress, ignore_progress, within
from replab_jobs import sweeper
from replab_jobs.claims import HEARTBEAT_SECONDS, Claim, process_name
from replab_jobs.execution import execute
from replab_jobs.models import ACTIVE, Job, JobState
from replab_jobs.services import cancel, due_jobs


def save_claimed(job: Job) -> Claim:
    """Save a new job as this process's own, so that no worker takes it."""
    job.state, job.claim, job.worker = JobState.RUNNING, 1, process_name()
    job.started_at = job.heartbeat_at = Now()
    job.save()
    return Claim(job.pk, job.claim)


def run_here(claim: Claim, progress: Progress = ignore_progress, device: str = "auto") -> Job:
    """Raises the job's error if it fails. Ctrl-C cancels it."""
    try:
        with _heartbeats(claim):
            execute(claim, device, progress)
    except KeyboardInterrupt:
        cancel(claim.row)
        raise
    job = Job.objects.get(pk=claim.job_id)
    if job.state != JobState.DONE:
        raise UserError(job.error or job.step or f"{job.title} was cancelled.")
    return job


def work_through(jobs: QuerySet[Job], progress: Progress = ignore_progress, at_once: int = 1) -> list[Job]:
    """Do the queued jobs among `jobs` until none is active, beside any workers. Gives those that failed."""
    seen = _active(jobs)
    # Other threads cannot see what an open transaction has queued.
    with _other_threads(jobs, 0 if connection.in_atomic_block else min(at_once, len(seen)) - 1):
        while active := _active(jobs):
            seen |= active
            done = len(seen) - len(active)
            if not _do_next(jobs, within(progress, done / len(seen), (done + 1) / len(seen))):
                step = jobs.filter(pk=min(active)).values_list("step", flat=True).first()
                progress(done / len(seen), step or "Waiting")
                sweeper.recover_orphans()
                time.sleep(0.2)
    return [job for job in jobs.filter(state=JobState.FAILED) if job.pk in seen]


def _active(jobs: QuerySet[Job]) -> set[int]:
    return set(jobs.filter(state__in=ACTIVE).values_list("pk", flat=True))


def _do_next(jobs: QuerySet[Job], progress: Progress) -> bool:
    """False if none is due."""
    job_id = (due_jobs() & jobs).order_by("pk").values_list("pk", flat=True).first()
    if job_id is None:
        return False
    if claim := Claim.take(job_id, process_name()):  # None if another thread or a worker was quicker
        try:
            with _heartbeats(claim):
                execute(claim, "auto", progress)
        finally:
            claim.hand_back("The command that ran it was stopped.")
    return True


@contextmanager
def _other_threads(jobs: QuerySet[Job], threads: int) -> Iterator[None]:
    """Each does jobs while any is due. On leaving, as at Ctrl-C, they hand back those that they are doing."""
    leaving = threading.Event()

    def stop_if_leaving(done: float, step: str) -> None:
        if leaving.is_set():
            raise KeyboardInterrupt

    def work() -> None:
        with suppress(KeyboardInterrupt):
            while not leaving.is_set() and _do_next(jobs, stop_if_leaving):
                pass
        connection.close()

    others = [threading.Thread(target=work) for _ in range(threads)]
    for thread in others:
        thread.start()
    try:
        yield
    finally:
        leaving.set()
        for thread in others:
            thread.join()


@contextmanager
def _heartbeats(claim: Claim) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            claim.heartbeat()
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    # A job saved in an open transaction needs no heartbeat: neither that thread nor a sweeper can see it.
    if not connection.in_atomic_block:
        thread.start()
    try:
        yield
    finally:
        ended.set()

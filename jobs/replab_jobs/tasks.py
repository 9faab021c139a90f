"""The one Celery task: claim waiting jobs in turn, and watch over the process that does each."""

import os
import re
import shutil
import signal
import threading
from contextlib import suppress
from pathlib import Path

from celery import shared_task
from celery.signals import worker_shutting_down
from django.conf import settings
from django.db import close_old_connections, connection
from django.db.models import Q

from replab_jobs.broker import TASK_NAME, celery_app
from replab_jobs.claims import DATABASE_ERRORS, HEARTBEAT_SECONDS, Claim, process_name, recover
from replab_jobs.job_process import JobProcess
from replab_jobs.kinds import KINDS, Queue
from replab_jobs.turns import give_way_if_slow, take_next

BACKGROUND_NICENESS = 10

_stopping = threading.Event()


@worker_shutting_down.connect
def _stop(**_: object) -> None:
    _stopping.set()


@shared_task(name=TASK_NAME)
def run(job_id: int) -> None:
    """A message only wakes this process: the job that it names may not be the one whose turn it is."""
    close_old_connections()
    queues, worker = celery_app().conf.job_queues, process_name(os.getppid())
    process = JobProcess(celery_app().conf.job_device)
    try:
        while not _stopping.is_set() and (claim := take_next(queues, worker)):
            attempt(claim, process)
            # Starting up and loading the pose networks takes as long as a short video does, so a backlog
            # of videos shares a process. Any other job gets a new one, and gives all its memory back.
            if Queue.PREPARE not in queues:
                process.stop()
    finally:
        process.stop()
        connection.close()  # an idle process holds none of the database's connections


def attempt(claim: Claim, process: JobProcess) -> None:
    _clear_ended_attempts()
    # The job's temporary files go with it, even when it is killed. Each attempt has a folder of its own,
    # since a retry can start before the attempt that failed has cleared up.
    scratch = settings.REPLAB_SCRATCH / f"job-{claim.job_id}-{claim.number}"
    try:
        scratch.mkdir()
        _watch(claim, process, scratch)
    except OSError as error:
        claim.fail(str(error))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _clear_ended_attempts() -> None:
    """A worker that is killed leaves its folder behind, also for a job that never runs again."""
    for folder in settings.REPLAB_SCRATCH.glob("job-*"):
        named = re.fullmatch(r"job-(\d+)-(\d+)", folder.name)
        if named and not Claim(int(named[1]), int(named[2])).row.exists():
            shutil.rmtree(folder, ignore_errors=True)


def _watch(claim: Claim, process: JobProcess, scratch: Path) -> None:
    process.give(claim, scratch, _niceness(claim))
    try:
        while not _stopping.is_set() and claim.heartbeat() and not process.wait(HEARTBEAT_SECONDS):
            with suppress(*DATABASE_ERRORS):
                give_way_if_slow(claim)
    finally:
        status = process.stop() if process.is_busy else 0
        # Neither call changes a job that has recorded its own end.
        if _stopping.is_set():
            claim.hand_back("Its worker was stopped.")
        else:
            recover(claim.row, _describe_exit(status))


def _niceness(claim: Claim) -> int:
    """Background work gives way, so that pages stay quick while every core is busy."""
    writers = [name for name, kind in KINDS.items() if kind.mostly_writes]
    keeps_priority = claim.row.filter(Q(queue=Queue.INTERACTIVE) | Q(kind__in=writers)).exists()
    return 0 if keeps_priority else BACKGROUND_NICENESS


def _describe_exit(status: int) -> str:
    if status == -signal.SIGKILL:
        return "Its process was killed, perhaps for lack of memory."
    return f"Its process ended with status {status}."

"""The one Celery task: claim waiting jobs in turn, and watch over the process that does each."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from celery import shared_task
from celery.signals import worker_shutting_down
from django.conf import settings
from django.db import close_old_connections, connection
from django.db.models import Q

from replab_jobs.broker import TASK_NAME, celery_app
from replab_jobs.claims import DATABASE_ERRORS, HEARTBEAT_SECONDS, Claim, process_name, recover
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
    try:
        while not _stopping.is_set() and (claim := take_next(queues, worker)):
            attempt(claim)
    finally:
        connection.close()  # an idle process holds none of the database's connections


def attempt(claim: Claim) -> None:
    _clear_ended_attempts()
    # The job's temporary files go with it, even when it is killed. Each attempt has a folder of its own,
    # since a retry can start before the attempt that failed has cleared up.
    scratch = settings.REPLAB_SCRATCH / f"job-{claim.job_id}-{claim.number}"
    try:
        scratch.mkdir()
        _watch(claim, scratch=str(scratch))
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


def _watch(claim: Claim, scratch: str) -> None:
    arguments = (claim.job_id, claim.number, celery_app().conf.job_device, os.getpid(), _niceness(claim))
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "replab_jobs.child", *map(str, arguments)],
        # A job shares its cores, where torch's threads would lose much of their time spinning for each other.
        env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ, "TMPDIR": scratch},
        stdin=subprocess.DEVNULL,
        # Not a new session: Linux shares the cores equally between sessions, whatever their niceness.
        process_group=0,
    )
    try:
        while not _stopping.is_set() and claim.heartbeat():
            with suppress(subprocess.TimeoutExpired):
                child.wait(HEARTBEAT_SECONDS)
                break
            with suppress(*DATABASE_ERRORS):
                give_way_if_slow(claim)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        # Neither call changes a job that has recorded its own end.
        if _stopping.is_set():
            claim.hand_back("Its worker was stopped.")
        else:
            recover(claim.row, _describe_exit(child.returncode))


def _niceness(claim: Claim) -> int:
    """Background work gives way, so that pages stay quick while every core is busy."""
    writers = [name for name, kind in KINDS.items() if kind.mostly_writes]
    keeps_priority = claim.row.filter(Q(queue=Queue.INTERACTIVE) | Q(kind__in=writers)).exists()
    return 0 if keeps_priority else BACKGROUND_NICENESS


def _describe_exit(status: int) -> str:
    if status == -signal.SIGKILL:
        return "Its process was killed, perhaps for lack of memory."
    return f"Its process ended with status {status}."

"""The one Celery task: claim a job and watch over the process that does it."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

from celery import shared_task
from celery.worker import state as worker_state
from django.conf import settings
from django.db import close_old_connections

from replab_jobs.broker import TASK_NAME, celery_app
from replab_jobs.claims import HEARTBEAT_SECONDS, Claim, process_name, recover


@shared_task(name=TASK_NAME)
def run(job_id: int) -> None:
    close_old_connections()
    _clear_ended_attempts()
    claim = Claim.take(job_id, process_name(os.getppid()))
    if claim is None:
        return
    # The job's temporary files go with it, even when it is killed. Each attempt has a folder of its own,
    # since a retry can start before the attempt that failed has cleared up.
    scratch = settings.REPLAB_SCRATCH / f"job-{job_id}-{claim.number}"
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
    arguments = (claim.job_id, claim.number, celery_app().conf.job_device, os.getpid())
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "replab_jobs.child", *map(str, arguments)],
        # A job shares its cores, where torch's threads would lose much of their time spinning for each other.
        env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ, "TMPDIR": scratch},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        while not _is_stopping() and claim.heartbeat():
            with suppress(subprocess.TimeoutExpired):
                child.wait(HEARTBEAT_SECONDS)
                break
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        # Neither call changes a job that has recorded its own end.
        if _is_stopping():
            claim.hand_back("Its worker was stopped.")
        else:
            recover(claim.row, _describe_exit(child.returncode))


def _is_stopping() -> bool:
    return worker_state.should_stop is not None or worker_state.should_terminate is not None


def _describe_exit(status: int) -> str:
    if status == -signal.SIGKILL:
        return "Its process was killed, perhaps for lack of memory."
    return f"Its process ended with status {status}."

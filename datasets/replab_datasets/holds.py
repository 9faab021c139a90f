"""Holds protect a file in the time between storing it and saving the row that refers to it.

A writer records its hold, and only then looks whether the file is there. The collector deletes a file
under a lock that keeps new holds waiting, and only if no hold on it is newer than its own survey.
So the writer either stops the deletion, or finds the file gone and stores it again.
"""

import atexit
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.core.signals import request_finished
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from replab_datasets.models.holds import FileHold
from replab_jobs.kinds import current_job
from replab_jobs.models import Job, JobState

EVERY_FILE = "*"
LONGEST_HOLD = timedelta(days=1)
LONGEST_PAUSE = timedelta(minutes=30)
TIME_TO_STOP = timedelta(seconds=3)  # a cancelled job runs on until its next heartbeat
_POSTGRESQL_LOCK = 0x5265704C6162  # any number would do; this one spells RepLab

_this_thread = threading.local()


def hold(hashes: Iterable[str]) -> None:
    """Until this job, request or command ends."""
    if job_id := current_job.get():
        _record(FileHold(sha256=sha256, job_id=job_id) for sha256 in hashes)
        return
    holder = vars(_this_thread).setdefault("holder", secrets.token_hex(16))
    _record(FileHold(sha256=sha256, holder=holder, until=Now() + LONGEST_HOLD) for sha256 in hashes)


def release(**_: object) -> None:
    """Ends the holds that this thread took outside any job."""
    if holder := vars(_this_thread).pop("holder", None):
        FileHold.objects.filter(holder=holder).update(until=None)


@contextmanager
def collection_paused() -> Iterator[Callable[[], object]]:
    """For work that reads rows now and needs their files later. Gives a function that renews the pause."""
    holder = secrets.token_hex(16)
    pause = FileHold.objects.filter(holder=holder)
    _record([FileHold(sha256=EVERY_FILE, holder=holder, until=Now() + LONGEST_PAUSE)])
    try:
        yield lambda: pause.update(until=Now() + LONGEST_PAUSE)
    finally:
        pause.update(until=None)


def stopping_jobs() -> QuerySet[Job]:
    """Cancelled, but perhaps still at work."""
    recently = Now() - TIME_TO_STOP
    return Job.objects.filter(state=JobState.CANCELLED, heartbeat_at__gt=recently)


def live_holds() -> QuerySet[FileHold]:
    at_work = Job.objects.filter(state=JobState.RUNNING) | stopping_jobs()
    return FileHold.objects.filter(Q(until__gt=Now()) | Q(job_id__in=at_work.values("pk")))


@contextmanager
def new_holds_waiting() -> Iterator[None]:
    """A transaction in which every hold so far can be seen, and no other can be taken."""
    with _locked("pg_advisory_xact_lock"):
        yield


def _record(holds: Iterable[FileHold]) -> None:
    with _locked("pg_advisory_xact_lock_shared"):
        FileHold.objects.bulk_create(holds, batch_size=500)


@contextmanager
def _locked(postgresql_function: str) -> Iterator[None]:
    """On SQLite the transaction itself is the lock."""
    with transaction.atomic(savepoint=False):
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(f"SELECT {postgresql_function}(%s)", [_POSTGRESQL_LOCK])
        yield


@atexit.register
def _release_at_exit() -> None:
    with suppress(Exception):  # without the database, the holds run out by themselves
        release()


request_finished.connect(release)

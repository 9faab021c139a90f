"""Queue, cancel and retry jobs."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from replab_core.errors import Conflict, UserError
from replab_jobs import broker
from replab_jobs.kinds import CUDA_QUEUE, KINDS, Queue
from replab_jobs.models import ACTIVE, STOPPED, UPKEEP, Job, JobState
from replab_jobs.requesters import current_requester
from replab_jobs.workers import queue_for_any_device

PREPARE_ALLOWANCE = 20
"""How many times the usual limit may wait in `prepare`, where each uploaded video is a job."""


def new_job(
    kind: str,
    payload: Mapping[str, Any],
    *,
    scope: str,
    title: str,
    key: str = "",
    queue: Queue | None = None,
    needs_cuda: bool = False,
    not_before: datetime | None = None,
) -> Job:
    """Not yet saved: pass it to `enqueue` or `replab_jobs.foreground.save_claimed`.

    A job of the queue `train` whose payload has the `device` "auto" waits for a GPU worker, if one is alive.
    """
    waits_in: str = CUDA_QUEUE if needs_cuda else (queue or KINDS[kind].queue)
    if waits_in == Queue.TRAIN and payload.get("device") == "auto":
        waits_in = queue_for_any_device()
    return Job(
        kind=kind,
        queue=waits_in,
        requested_by_id=None if scope == UPKEEP else current_requester().user_id,
        payload=dict(payload),
        scope=scope,
        title=title,
        key=key,
        not_before=not_before,
    )


def enqueue(job: Job) -> Job:
    """Gives the active job with the same key instead, where there is one."""
    if job.key and (twin := Job.objects.filter(key=job.key, state__in=ACTIVE).first()):
        return twin
    if job.scope != UPKEEP:
        _check_limit(job.queue)
    try:
        with transaction.atomic():
            job.save()
    except IntegrityError:
        if not job.key:
            raise
        return enqueue(job)  # a twin was queued in the meantime
    if job.not_before is None:
        transaction.on_commit(lambda: broker.send([job]))
    return job


def _check_limit(queue: str) -> None:
    requester = current_requester()
    if not requester.is_limited:
        return
    limit = settings.JOBS_MAX_WAITING * (PREPARE_ALLOWANCE if queue == Queue.PREPARE else 1)
    waiting = Job.objects.filter(state=JobState.QUEUED, queue=queue, requested_by=requester.user_id).count()
    if waiting >= limit:
        raise UserError(
            f"You have {waiting:,} jobs waiting in the queue “{queue}”, which is the most for one account. "
            "Let some finish, or cancel some under “Jobs and workers”."
        )


def due_jobs() -> QuerySet[Job]:
    due = Q(not_before=None) | Q(not_before__lte=Now())
    return Job.objects.filter(due, state=JobState.QUEUED).order_by("pk")


def cancel(jobs: QuerySet[Job], for_good: bool = False) -> int:
    """A worker notices at its next heartbeat, and kills the job's process.

    `for_good` is for jobs whose subject is gone or replaced. None of them can then be tried again.
    """
    if for_good:
        jobs.exclude(state=JobState.DONE).update(failed_for_good=True, dismissed=True)
    return jobs.filter(state__in=ACTIVE).update(state=JobState.CANCELLED, finished_at=Now(), step="")


def retry(job: Job) -> None:
    """The job then belongs to whoever asked for the retry."""
    if job.failed_for_good:
        raise Conflict(f"Trying again cannot help. {job.error or 'What it worked on is gone or replaced.'}")
    _check_limit(job.queue)
    stopped = Job.objects.filter(pk=job.pk, state__in=STOPPED)
    try:
        with transaction.atomic():
            changed = stopped.update(
                state=JobState.QUEUED,
                requested_by=current_requester().user_id or job.requested_by_id,
                error="",
                crashes=0,
                dismissed=False,
                not_before=None,
                sent_at=None,
                finished_at=None,
            )
    except IntegrityError as error:
        raise Conflict("The same work is already in the queue.") from error
    if not changed:
        raise Conflict("Only a job that failed or was cancelled can be run again.")
    transaction.on_commit(lambda: broker.send([job]))


def dismiss(jobs: QuerySet[Job]) -> None:
    """Hide jobs that failed or were cancelled. Their rows stay, since runs and imports point at them."""
    jobs.filter(state__in=STOPPED, dismissed=False).update(dismissed=True)


def dismiss_earlier_attempts(done: Job) -> None:
    """Attempts are matched by key, or by title if they have none.

    One that failed for good is matched by title too: a sound copy of a damaged file has another key.
    """
    same_work = Q(title=done.title) & (Q(key="") | Q(failed_for_good=True))
    if done.key:
        same_work |= Q(key=done.key)
    dismiss(Job.objects.filter(same_work, scope=done.scope, kind=done.kind))

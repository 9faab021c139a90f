"""Queue, cancel and retry jobs."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from replab_core.errors import Conflict
from replab_jobs import broker
from replab_jobs.kinds import CUDA_QUEUE, KINDS, Queue
from replab_jobs.models import ACTIVE, Job, JobState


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
    """Not yet saved: pass it to `enqueue` or `replab_jobs.foreground.save_claimed`."""
    return Job(
        kind=kind,
        queue=CUDA_QUEUE if needs_cuda else queue or KINDS[kind].queue,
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


def due_jobs() -> QuerySet[Job]:
    due = Q(not_before=None) | Q(not_before__lte=Now())
    return Job.objects.filter(due, state=JobState.QUEUED).order_by("pk")


def cancel(jobs: QuerySet[Job]) -> int:
    """A worker notices at its next heartbeat, and kills the job's process."""
    return jobs.filter(state__in=ACTIVE).update(state=JobState.CANCELLED, finished_at=Now(), step="")


def retry(job: Job) -> None:
    stopped = Job.objects.filter(pk=job.pk, state__in=(JobState.FAILED, JobState.CANCELLED))
    try:
        with transaction.atomic():
            changed = stopped.update(
                state=JobState.QUEUED,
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
    """Hide failures that have been read. Their rows stay, since runs and imports point at them."""
    jobs.filter(state=JobState.FAILED).update(dismissed=True)

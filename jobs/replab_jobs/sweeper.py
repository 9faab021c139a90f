"""Mend what faults leave behind: jobs whose worker died, and jobs whose message was lost."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.db.models.functions import Now

from replab_jobs import broker
from replab_jobs.claims import recover
from replab_jobs.kinds import CUDA_QUEUE, Queue
from replab_jobs.models import Job, JobState
from replab_jobs.services import due_jobs
from replab_jobs.workers import queue_for_any_device

IN_FLIGHT = timedelta(seconds=5)


def recover_orphans() -> None:
    orphans = Job.objects.filter(
        state=JobState.RUNNING, heartbeat_at__lt=Now() - settings.JOBS_ORPHANED_AFTER
    )
    if orphans.exists():
        recover(orphans, "Its worker stopped answering.")


def follow_gpu_workers() -> None:
    """Runs that take any device move to a GPU worker that has come, and away from one that has gone."""
    best = queue_for_any_device()
    other = Queue.TRAIN if best == CUDA_QUEUE else CUDA_QUEUE
    misplaced = Job.objects.filter(state=JobState.QUEUED, queue=other, payload__device="auto")
    if misplaced.exists():
        misplaced.update(queue=best, sent_at=None)


def send_waiting() -> None:
    waiting = due_jobs().filter(Q(sent_at=None) | Q(sent_at__lt=Now() - IN_FLIGHT))
    for queue in set(waiting.order_by().values_list("queue", flat=True).distinct()):
        # While a queue holds messages its workers have something to do, and more would only pile up.
        if broker.waiting_messages(queue) == 0:
            broker.send(list(waiting.filter(queue=queue).only("queue")[: broker.WINDOW]))

"""Who is at work now."""

from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now

from replab_jobs.kinds import CUDA_QUEUE, Queue
from replab_jobs.models import Worker

GONE_AFTER = timedelta(seconds=30)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=Now() - GONE_AFTER).order_by("name")


def served_queues() -> set[str]:
    return {queue for worker in live_workers() for queue in worker.queues}


def queue_for_any_device() -> str:
    """Where a run waits whose device is `auto`: with the GPU workers, while there is one."""
    return CUDA_QUEUE if CUDA_QUEUE in served_queues() else Queue.TRAIN

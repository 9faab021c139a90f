"""Which waiting job a free process takes, so that one person's backlog keeps nobody else waiting."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Min
from django.db.models.functions import Now

from replab_jobs.claims import Claim
from replab_jobs.kinds import Queue
from replab_jobs.models import Job, JobState
from replab_jobs.services import due_jobs

LONG_JOBS_OF_A_KIND = 2
"""How many of a worker's `long` processes one person may fill with one kind of job."""
QUICK = timedelta(seconds=10)
PATIENCE = timedelta(seconds=1)


def take_next(queues: Sequence[str], worker: str) -> Claim | None:
    while (job_id := _next_in_turn(queues, worker)) is not None:
        if claim := Claim.take(job_id, worker):  # None if another process was quicker
            return claim
    return None


def _next_in_turn(queues: Sequence[str], worker: str) -> int | None:
    """The oldest job of whoever has the fewest running and, among equals, was served longest ago."""
    waiting = due_jobs().filter(queue__in=queues).order_by()
    oldest = list(waiting.values_list("requested_by", "kind").annotate(Min("pk")))
    if not oldest:
        return None
    running = Job.objects.filter(state=JobState.RUNNING, queue__in=queues)
    if Queue.LONG in queues:
        here = Counter(running.filter(worker=worker).values_list("requested_by", "kind"))
        oldest = [
            (person, kind, job_id)
            for person, kind, job_id in oldest
            if here[person, kind] < LONG_JOBS_OF_A_KIND
        ]
    running_of = Counter(running.values_list("requested_by", flat=True))
    ranks = {
        job_id: (running_of[person], _last_served(person, queues), job_id) for person, _, job_id in oldest
    }
    return min(ranks, key=lambda job_id: ranks[job_id], default=None)


def _last_served(person: int | None, queues: Sequence[str]) -> float:
    started = Job.objects.filter(requested_by=person, queue__in=queues, started_at__isnull=False)
    latest = started.order_by("-started_at").values_list("started_at", flat=True).first()
    return latest.timestamp() if latest else 0


def give_way_if_slow(claim: Claim) -> None:
    """Some jobs turn out slower than their kind usually is. One starts again in `long` if others wait."""
    slow = claim.row.filter(queue=Queue.INTERACTIVE, started_at__lt=Now() - QUICK)
    kept_waiting = due_jobs().filter(queue=Queue.INTERACTIVE, created_at__lt=Now() - PATIENCE)
    if slow.exists() and kept_waiting.exists():
        slow.update(state=JobState.QUEUED, queue=Queue.LONG, sent_at=None, step="Made way for quicker jobs.")

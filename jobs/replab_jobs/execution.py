"""Call a claimed job's handler, and record how it ended."""

import logging
import time
from pkgutil import resolve_name

from django.db import connection

from replab_core.errors import UserError
from replab_core.progress import Progress, ignore_progress
from replab_jobs.claims import DATABASE_ERRORS, Claim, recover
from replab_jobs.kinds import KINDS, Later, RunningJob
from replab_jobs.models import Job

logger = logging.getLogger(__name__)
SECONDS_BETWEEN_PROGRESS_WRITES = 0.5


def execute(claim: Claim, device: str, on_progress: Progress = ignore_progress) -> None:
    job = Job.objects.get(pk=claim.job_id)
    written_at = 0.0

    def progress(done: float, step: str) -> None:
        nonlocal written_at
        on_progress(done, step)
        # Inside the handler's transaction, a write would lock the row against heartbeats and cancelling.
        if time.monotonic() - written_at > SECONDS_BETWEEN_PROGRESS_WRITES and not connection.in_atomic_block:
            written_at = time.monotonic()
            claim.heartbeat(progress=min(max(done, 0), 1), step=step)

    try:
        handler = resolve_name(KINDS[job.kind].handler)
        result = handler(RunningJob(job.pk, progress, device), **job.payload)
    except Later as later:
        claim.hand_back(str(later), later.seconds)
    except DATABASE_ERRORS as error:
        connection.close()
        recover(claim.row, f"The database failed: {error}.")
    except (UserError, OSError) as error:
        claim.fail(str(error))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        claim.fail(f"{type(error).__name__}: {error}")
    else:
        claim.succeed(result)

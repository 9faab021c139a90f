"""Call a claimed job's handler, and record how it ended."""

import logging
import time
from pkgutil import resolve_name

from django.core.exceptions import ObjectDoesNotExist
from django.db import connection

from replab_core.errors import UserError
from replab_core.progress import Progress, ignore_progress
from replab_jobs.claims import DATABASE_ERRORS, Claim, recover
from replab_jobs.kinds import KINDS, FinalError, Later, RunningJob, current_job
from replab_jobs.models import Job
from replab_jobs.requesters import Requester, asked_by

logger = logging.getLogger(__name__)
SECONDS_BETWEEN_PROGRESS_WRITES = 0.5


class _ClaimLost(BaseException):
    """The job was cancelled, or went to another worker. No handler's `except Exception` holds this up."""


def execute(claim: Claim, device: str, on_progress: Progress = ignore_progress) -> None:
    job = Job.objects.get(pk=claim.job_id)
    written_at = 0.0

    def progress(done: float, step: str) -> None:
        nonlocal written_at
        on_progress(done, step)
        if time.monotonic() - written_at < SECONDS_BETWEEN_PROGRESS_WRITES:
            return
        written_at = time.monotonic()
        # Inside the handler's transaction, a write would lock the row against heartbeats and cancelling.
        if connection.in_atomic_block:
            is_ours = claim.row.exists()
        else:
            is_ours = claim.heartbeat(progress=min(max(done, 0), 1), step=step)
        if not is_ours:
            raise _ClaimLost

    outer_job = current_job.set(job.pk)
    try:
        handler = resolve_name(KINDS[job.kind].handler)
        with asked_by(lambda: Requester(job.requested_by_id)):
            result = handler(RunningJob(job.pk, progress, device), **job.payload)
    except _ClaimLost:
        return
    except Later as later:
        claim.hand_back(str(later), later.seconds)
    except DATABASE_ERRORS as error:
        connection.close()
        recover(claim.row, f"The database failed: {error}.")
    except ObjectDoesNotExist as error:
        claim.fail(f"Something that it works on has been deleted. {error}", for_good=True)
    except (UserError, OSError) as error:
        claim.fail(str(error), for_good=isinstance(error, FinalError))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        claim.fail(f"{type(error).__name__}: {error}")
    else:
        claim.succeed(result)
    finally:
        current_job.reset(outer_job)

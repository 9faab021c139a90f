"""The jobs that change a dataset's clips: those at work, and those that need someone's attention."""

from contextlib import suppress

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT

from replab_core.errors import Conflict
from replab_datasets.models import Dataset, Video
from replab_jobs.models import ACTIVE, STOPPED, Job, JobState
from replab_jobs.services import retry

CLIP_JOB_KINDS = (
    "prepare",
    "demo",
    "import",
    "download",
    "attach",
    "add-sets",
    "repair",
    "flow",
    "delete-clips",
    "erase",
    "suggest",
)


def clip_jobs(dataset: Dataset) -> QuerySet[Job]:
    return Job.objects.filter(scope=dataset.scope, kind__in=CLIP_JOB_KINDS).defer("payload", "result")


def stopped_jobs(dataset: Dataset) -> QuerySet[Job]:
    """Failures that nothing has mended, and cancelled preparations whose clips still lack them."""
    stopped = clip_jobs(dataset).filter(state__in=STOPPED, dismissed=False).alias(video=KT("payload__sha256"))
    its_video = Video.objects.filter(pk=OuterRef("video"))
    is_prepared = Q(kind="prepare") & Exists(its_video.exclude(proxy=""))
    is_needed = Q(kind="prepare") & Exists(its_video.filter(clips__dataset=dataset))
    is_queued_again = Exists(Job.objects.filter(key=OuterRef("key"), state__in=ACTIVE).exclude(key=""))
    return stopped.filter(Q(state=JobState.FAILED) | is_needed, ~is_prepared, ~is_queued_again)


def retry_stopped(dataset: Dataset) -> None:
    for job in stopped_jobs(dataset).filter(failed_for_good=False).order_by("pk"):
        with suppress(Conflict):  # the same work failed twice, or someone else was quicker
            retry(job)

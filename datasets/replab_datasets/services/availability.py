"""Which of a dataset's YouTube clips have their video, and why the others do not."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Case, CharField, Count, QuerySet, Value, When
from django.db.models.functions import Coalesce

from replab_datasets.models import Clip, Dataset
from replab_datasets.models.downloads import Download, DownloadState

READY, NOT_ASKED = "ready", "not_asked"
STATUSES = (READY, *DownloadState.values, NOT_ASKED)
MISSING = (DownloadState.GONE, DownloadState.BLOCKED, DownloadState.FAILED)


def with_status(dataset: Dataset) -> QuerySet[Any]:
    """Its YouTube clips, each with one of STATUSES as `status`."""
    return _with_status(dataset.clips.exclude(youtube_id=""))


def missing(dataset: Dataset, statuses: Sequence[str] = MISSING) -> QuerySet[Any]:
    """Those whose video was gone, blocked or failed."""
    return _with_status(_asked_for(dataset, statuses))


def _asked_for(dataset: Dataset, states: Sequence[str]) -> QuerySet[Clip]:
    asked = Download.objects.filter(state__in=states)
    return dataset.clips.filter(pk__in=asked.values("clip"), video=None)


def _with_status(clips: QuerySet[Clip]) -> QuerySet[Any]:
    status = Case(
        When(video__isnull=False, then=Value(READY)),
        default=Coalesce("download__state", Value(NOT_ASKED)),
        output_field=CharField(),
    )
    return clips.annotate(status=status).order_by("pk")


def counts_by_action(dataset: Dataset) -> dict[str, dict[str, int]]:
    """For each action in order of name ("" for none), how many clips have each status."""
    clips = dataset.clips.filter(youtube_id__gt="")
    counts = {}
    # In two steps, so that the first needs one index alone, and the second only the clips with no video.
    for action, listed, ready in clips.values_list("action").annotate(Count("pk"), Count("video")):
        counts[action] = dict.fromkeys(STATUSES, 0) | {READY: ready, NOT_ASKED: listed - ready}
    asked = _asked_for(dataset, DownloadState.values).values_list("action", "download__state")
    for action, status, number in asked.annotate(Count("pk")):
        if action in counts:  # or it was added since the first step
            counts[action][status] = number
            counts[action][NOT_ASKED] -= number
    names = dict(dataset.actions.values_list("pk", "name"))
    return dict(sorted((names.get(action, ""), row) for action, row in counts.items()))


def totals(counts: dict[str, dict[str, int]]) -> dict[str, int]:
    return {status: sum(row[status] for row in counts.values()) for status in STATUSES}

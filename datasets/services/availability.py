"""Which of a dataset's YouTube clips have their video, and why the others do not."""

from collections import defaultdict
from typing import Any

from django.db.models import Case, CharField, Count, QuerySet, Value, When
from django.db.models.functions import Coalesce

from datasets.models import Dataset
from datasets.models.downloads import DownloadState

READY, NOT_ASKED = "ready", "not_asked"
STATUSES = (READY, *DownloadState.values, NOT_ASKED)
MISSING = (DownloadState.GONE, DownloadState.BLOCKED, DownloadState.FAILED)


def with_status(dataset: Dataset) -> QuerySet[Any]:
    """Its YouTube clips, each with one of STATUSES as `status`."""
    status = Case(
        When(video__isnull=False, then=Value(READY)),
        default=Coalesce("download__state", Value(NOT_ASKED)),
        output_field=CharField(),
    )
    return dataset.clips.filter(youtube_id__gt="").annotate(status=status).order_by("pk")


def counts_by_action(dataset: Dataset) -> dict[str, dict[str, int]]:
    """For each action in order of name ("" for none), how many clips have each status."""
    counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(STATUSES, 0))
    rows = with_status(dataset).order_by().values_list("action__name", "status").annotate(Count("pk"))
    for action, status, clips in rows:
        counts[action or ""][status] = clips
    return dict(sorted(counts.items()))


def totals(counts: dict[str, dict[str, int]]) -> dict[str, int]:
    return {status: sum(row[status] for row in counts.values()) for status in STATUSES}

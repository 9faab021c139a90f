"""A dataset's clips as plain values, read in one query, for imports, audits and releases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q

from replab_core.collector import collector_paused
from replab_core.progress import Progress, ignore_progress
from replab_datasets import storage
from replab_datasets.audit.clip_facts import ClipFacts, Coverage
from replab_datasets.formats.releases.snapshot import StoredClip, source_from_json
from replab_datasets.labels import BOUNDS, Labels, Origin
from replab_datasets.models import ClipState, Dataset
from replab_datasets.models.audits import PoseFacts
from replab_datasets.records import Split
from replab_datasets.services.bulk import insert_rows

SET_ASIDE = (ClipState.SKIPPED, ClipState.REJECTED)

_SPLITS = {split.value: split for split in Split}
_COLUMNS = (
    *("pk", "split", "name", "occurrence", "action__name", "spelling", "labels", "source", "fields"),
    *("video", "poses", "key_poses", "state", "frame_count", "video__rate", "video__poses", "imported_as"),
)


@dataclass(slots=True)
class LiveClip:
    id: int
    clip: StoredClip
    state: str
    frame_count: int
    rate: float  # 0 without a prepared video
    has_video_poses: bool  # and not imported ones
    imported_as: str


@collector_paused()
def live_clips(dataset: Dataset, lock: bool = False) -> list[LiveClip]:
    """In the order in which they were added. A lock lasts to the end of the transaction."""
    clips = dataset.clips.select_for_update(of=["self"], no_key=True) if lock else dataset.clips.all()
    rows = clips.order_by("pk").values_list(*_COLUMNS, named=True)
    return [_live_clip(row) for row in rows.iterator(chunk_size=5000)]


def _live_clip(row: Any) -> LiveClip:
    labels = Labels.from_json(row.labels) if row.labels else None
    # Imported key poses show the imported marks. Once a person has set others, the video's poses count.
    is_corrected = row.key_poses and row.video and labels and _has_own_pose_marks(labels)
    clip = StoredClip(
        _SPLITS[row.split],
        row.name,
        row.occurrence,
        action=row.action__name or "",
        spelling=row.spelling,
        labels=labels,
        source=source_from_json(row.source),
        video=row.video or "",
        poses=row.poses,
        key_poses="" if is_corrected else row.key_poses,
        fields=row.fields,
    )
    has_video_poses = row.poses == row.video__poses
    return LiveClip(
        row.pk, clip, row.state, row.frame_count, row.video__rate or 0, has_video_poses, row.imported_as
    )


def _has_own_pose_marks(labels: Labels) -> bool:
    return any(mark.kind not in BOUNDS and mark.origin is not Origin.IMPORTED for mark in labels.credits)


def facts_of(
    dataset: Dataset, clips: Sequence[LiveClip], progress: Progress = ignore_progress
) -> list[ClipFacts]:
    """Opens only the pose files that no import, audit or release has opened before."""
    own = Q(pk__in=dataset.clips.values("poses")) | Q(pk__in=dataset.clips.values("key_poses"))
    rows = PoseFacts.objects.filter(own).values_list("pk", *Coverage._fields)
    known = {sha256: Coverage(*facts) for sha256, *facts in rows}
    measured = {}
    for done, live in enumerate(clips):
        poses, key_poses = live.clip.poses, live.clip.key_poses
        if poses and poses not in known:
            progress(done / len(clips), "Reading poses")
            known[poses] = measured[poses] = Coverage.of(storage.read_poses(poses).found)
        if key_poses and key_poses not in known:
            count = len(storage.read_key_poses(key_poses))
            known[key_poses] = measured[key_poses] = Coverage(count, count)
    remember_coverage(measured)
    return [
        ClipFacts(
            live.clip,
            live.frame_count,
            live.rate,
            coverage=known[live.clip.poses] if live.clip.poses else None,
            key_pose_count=known[live.clip.key_poses].frames if live.clip.key_poses else 0,
        )
        for live in clips
    ]


def remember_coverage(by_hash: Mapping[str, Coverage]) -> None:
    if by_hash:
        # Sorted, so that two writers take their locks in one order.
        rows = sorted((sha256, *coverage) for sha256, coverage in by_hash.items())
        with transaction.atomic():
            insert_rows(PoseFacts, ("sha256", *Coverage._fields), rows, skip_existing=True)

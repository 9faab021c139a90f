"""Cut, open and compare releases."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from replab_core.collector import collector_paused
from replab_core.digest import sha256_of
from replab_core.errors import Conflict, UserError
from replab_datasets import holds, storage
from replab_datasets.audit.codes import Found
from replab_datasets.audit.release_checks import CheckedRelease, check_release
from replab_datasets.events import release_cut
from replab_datasets.formats.releases.comparison import Comparison, compare
from replab_datasets.formats.releases.snapshot import About, Snapshot
from replab_datasets.models import ClipState, Dataset, Release, Video
from replab_datasets.records import Collection
from replab_datasets.services.clips import lock_dataset
from replab_datasets.services.live_clips import SET_ASIDE, LiveClip, facts_of, live_clips
from replab_jobs.kinds import RunningJob
from replab_jobs.models import Job
from replab_jobs.services import enqueue, new_job

QUICK_CLIPS = 20_000


@dataclass(frozen=True)
class Draft:
    """What a release cut now would hold. The findings' positions are those of `snapshot.clips`."""

    snapshot: Snapshot
    clip_ids: list[int]
    findings: list[Found]
    summary: dict[str, Any]
    obstacle: str  # why it cannot be cut, if it cannot

    def sha256(self) -> str:
        return sha256_of(self.snapshot.to_bytes())


@collector_paused()
def draft_release(dataset: Dataset) -> Draft:
    dataset.refresh_from_db()
    everything = live_clips(dataset)
    chosen = sorted(filter(None, map(_as_released, everything)), key=lambda live: live.clip.order)
    clips, clip_ids = tuple(live.clip for live in chosen), [live.id for live in chosen]
    used = {clip.action for clip in clips}
    actions = tuple(action.spec for action in dataset.actions.all() if action.name in used)
    about = About(
        description=dataset.description,
        credit=dataset.credit,
        licence=dataset.licence,
        synthetic=dataset.synthetic,
        official_split=dataset.official_split,
        split_by=dataset.split_by,
    )
    checked = check_release(dataset.name, facts_of(dataset, chosen), actions, about)
    released = set(clip_ids)
    left_out = Counter(live.state for live in everything if live.id not in released)
    summary = checked.summary | {"left_out": dict(left_out)}
    snapshot = Snapshot(checked.about, actions, clips)
    return Draft(snapshot, clip_ids, checked.findings, summary, checked.obstacle)


def _as_released(live: LiveClip) -> LiveClip | None:
    """Labels go in only once accepted. Published key poses and spans need no labels to go in."""
    clip = live.clip
    if live.state == ClipState.ACCEPTED:
        return live
    is_published = clip.key_poses or (clip.source and clip.source.repetition_count is not None)
    if is_published and live.state not in SET_ASIDE:
        return replace(live, clip=replace(clip, labels=None))
    return None


def is_quick(dataset: Dataset) -> bool:
    """Whether a request can audit and cut it within a few seconds."""
    return dataset.clips.count() <= QUICK_CLIPS


def queue_release(dataset: Dataset, by: User) -> Job:
    payload, key = {"dataset_id": dataset.pk, "user_id": by.pk}, f"release:{dataset.pk}"
    return enqueue(new_job("release", payload, scope=dataset.scope, title=f"Release {dataset}", key=key))


def run_release(job: RunningJob, dataset_id: int, user_id: int) -> dict[str, int]:
    dataset, row = Dataset.objects.get(pk=dataset_id), Job.objects.get(pk=job.id)
    # An earlier attempt may have got as far as the release.
    release = dataset.releases.filter(created_by=user_id, created_at__gte=row.created_at).first()
    job.progress(0.1, "Auditing its clips")
    return {"release": (release or cut_release(dataset, User.objects.filter(pk=user_id).first())).pk}


@collector_paused()
def cut_release(dataset: Dataset, by: User | None = None) -> Release:
    with holds.collection_paused():  # or a file of a clip that changes meanwhile could be deleted
        draft = draft_release(dataset)
        if draft.obstacle:
            raise UserError(draft.obstacle)
        release = _save(dataset, draft, storage.put_bytes(draft.snapshot.to_bytes()), by)
    release_cut.send_robust(
        Release, release=release, clips=draft.snapshot.collection(storage.local_path).clips
    )
    return release


@transaction.atomic
def _save(dataset: Dataset, draft: Draft, sha256: str, by: User | None) -> Release:
    lock_dataset(dataset)  # so that two cuts never take one number, and no erased clip comes back
    dataset.refresh_from_db()
    if dataset.being_deleted or not set(draft.clip_ids) <= set(dataset.clips.values_list("pk", flat=True)):
        raise Conflict(f"Clips of {dataset} were deleted while it was being released. Cut the release again.")
    last = dataset.releases.aggregate(last=Max("number"))["last"] or 0
    return dataset.releases.create(
        number=max(last, dataset.last_deleted_release) + 1,
        sha256=sha256,
        clip_ids=draft.clip_ids,
        summary=draft.summary,
        official_split=draft.snapshot.about.official_split,
        created_by=by,
    )


def check_again(dataset: Dataset, snapshot: Snapshot) -> CheckedRelease:
    """For what remains of a release. Its clips may be live no longer."""
    rows = Video.objects.exclude(proxy="").values_list("pk", "frame_count", "rate")
    videos = {sha256: (frame_count, rate) for sha256, frame_count, rate in rows.iterator()}
    clips = []
    for clip in snapshot.clips:
        frame_count, rate = videos.get(clip.video, (0, 0))
        clips.append(
            LiveClip(0, clip, ClipState.ACCEPTED, frame_count, rate, has_video_poses=False, imported_as="")
        )
    audited = facts_of(dataset, clips)
    for facts in audited:
        if facts.coverage and not facts.frame_count:
            facts.frame_count = facts.coverage.frames
    return check_release(dataset.name, audited, snapshot.actions, snapshot.about)


def same_content(dataset: Dataset, sha256: str, but: Release | None = None) -> Release | None:
    """The dataset's latest release with this hash."""
    return dataset.releases.filter(sha256=sha256).exclude(pk=but.pk if but else 0).defer("clip_ids").first()


def snapshot_of(release: Release) -> Snapshot:
    return Snapshot.from_bytes(storage.read_bytes(release.manifest))


def about_of(release: Release) -> About:
    """Reads the snapshot's first line alone."""
    with storage.local_path(release.manifest).open("rb") as file:
        return Snapshot.from_bytes(file.readline()).about


@collector_paused()
def open_release(release: Release) -> Collection:
    """Its clips are in the order of `release.clip_ids`."""
    return snapshot_of(release).collection(storage.local_path)


def compare_releases(before: Release, after: Release) -> Comparison:
    """Within one dataset, a clip is followed when it moves to another split."""
    return _compared(before, after, before.manifest + after.manifest)


@lru_cache(maxsize=4)
@collector_paused()
def _compared(before: Release, after: Release, content: str) -> Comparison:
    """Kept for the next page of it. `content` is part of the key alone."""
    ids = (before.clip_ids, after.clip_ids) if before.dataset_id == after.dataset_id else None
    return compare(storage.read_bytes(before.manifest), storage.read_bytes(after.manifest), ids)


def released_files() -> Iterator[str]:
    """Every release's manifest, and the files that it names."""
    for manifest in {release.manifest for release in Release.objects.only("sha256", "remaining")}:
        yield manifest
        for clip in map(json.loads, storage.read_bytes(manifest).splitlines()[1:]):
            yield from (clip["video"], clip["poses"], clip["key_poses"])

"""Cut, open and compare releases."""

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
from replab_core.errors import UserError
from replab_datasets import storage
from replab_datasets.audit.codes import Found
from replab_datasets.audit.report import find_defects, overview
from replab_datasets.audit.statistics import statistics
from replab_datasets.events import release_cut
from replab_datasets.formats.reading.imported import some
from replab_datasets.formats.releases.comparison import Comparison, compare
from replab_datasets.formats.releases.snapshot import About, Snapshot
from replab_datasets.models import ClipState, Dataset, Release
from replab_datasets.records import Collection, Split
from replab_datasets.services.clips import lock_dataset
from replab_datasets.services.live_clips import SET_ASIDE, LiveClip, facts_of, live_clips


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
        dataset.description, dataset.credit, dataset.licence, dataset.synthetic, dataset.official_split
    )
    audited = facts_of(dataset, chosen)
    findings = find_defects(audited, actions)
    leaks = [
        clips[found.position].name
        for found in findings
        if found.code == "source-in-two-splits" and clips[found.position].split is Split.TEST
    ]
    released = set(clip_ids)
    summary = statistics(audited) | {
        "synthetic": dataset.synthetic,
        "left_out": dict(Counter(live.state for live in everything if live.id not in released)),
        "findings": list(Counter(found.code for found in findings).items()),
        "overview": list(overview(audited)),
        "test_clips_seen_in_training": len(leaks),
    }
    obstacle = ""
    if not clips:
        obstacle = f"{dataset} has no accepted labels yet. Label or import some clips first."
    elif leaks and not dataset.official_split:
        obstacle = (
            f"{dataset} cannot be released while test clips share their source video with training clips "
            f"({len(leaks):,}): {some(leaks)}. Move each video's clips into one split."
        )
    return Draft(Snapshot(about, actions, clips), clip_ids, findings, summary, obstacle)


def _as_released(live: LiveClip) -> LiveClip | None:
    """Labels go in only once accepted. Published key poses and spans need no labels to go in."""
    clip = live.clip
    if live.state == ClipState.ACCEPTED:
        return live
    is_published = clip.key_poses or (clip.source and clip.source.repetition_count is not None)
    return (
        replace(live, clip=replace(clip, labels=None))
        if is_published and live.state not in SET_ASIDE
        else None
    )


@collector_paused()
def cut_release(dataset: Dataset, by: User | None = None) -> Release:
    draft = draft_release(dataset)
    if draft.obstacle:
        raise UserError(draft.obstacle)
    sha256 = storage.put_bytes(draft.snapshot.to_bytes())
    with transaction.atomic():
        lock_dataset(dataset)  # so that two cuts never take one number
        release = dataset.releases.create(
            number=(dataset.releases.aggregate(last=Max("number"))["last"] or 0) + 1,
            sha256=sha256,
            clip_ids=draft.clip_ids,
            summary=draft.summary,
            official_split=draft.snapshot.about.official_split,
            created_by=by,
        )
    release_cut.send_robust(
        Release, release=release, clips=draft.snapshot.collection(storage.local_path).clips
    )
    return release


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
def _compared(before: Release, after: Release, content: str) -> Comparison:
    """Kept for the next page of it. `content` is part of the key alone."""
    ids = (before.clip_ids, after.clip_ids) if before.dataset_id == after.dataset_id else None
    return compare(storage.read_bytes(before.manifest), storage.read_bytes(after.manifest), ids)


def released_files() -> Iterator[str]:
    """Every release's manifest, and the files that it names."""
    for manifest in {release.manifest for release in Release.objects.only("sha256", "remaining")}:
        yield manifest
        for clip in Snapshot.from_bytes(storage.read_bytes(manifest)).clips:
            yield from (clip.video, clip.poses, clip.key_poses)

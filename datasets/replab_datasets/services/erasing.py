"""Erase clips for good: from a dataset, from each of its releases, and from the disk."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.db import connection, transaction

from replab_core.collector import collector_paused
from replab_core.digest import sha256_of
from replab_core.errors import Conflict, UserError
from replab_core.progress import within
from replab_datasets import holds, storage
from replab_datasets.events import withdrawing_clips
from replab_datasets.formats.fields import value_key
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.models import Clip, Dataset, Release
from replab_datasets.services import collecting, deleting
from replab_datasets.services.bulk import batches
from replab_datasets.services.clips import lock_dataset
from replab_datasets.services.leftovers import discard_waiting
from replab_datasets.services.releases import check_again, snapshot_of
from replab_datasets.services.searching import FieldValue, parse_condition
from replab_jobs.kinds import RunningJob
from replab_jobs.models import Job
from replab_jobs.services import new_job

WHAT_GOES = (
    "Their videos, proxies, thumbnails, poses, flow, cached features, labels and fields go for good.",
    "Each release keeps its hash, and lists their names as withdrawn. Its archives are deleted, and its "
    "scores and new exports leave these clips out.",
    "Imports that wait to be confirmed are discarded, since they may hold copies.",
    "A video stays for as long as another clip, in any dataset, or somebody's count has the same one.",
)
OUT_OF_REACH = (
    "RepLab cannot reach earlier backups, exports that were downloaded, the files that you imported from, "
    "or what models have learnt from these clips."
)


@dataclass
class Erasure:
    """What an erasure would take. A release knows a clip by its id, even after the clip is deleted."""

    dataset: Dataset
    names: dict[int, str] = field(default_factory=dict)  # by the clip's id
    releases: dict[str, int] = field(default_factory=dict)  # how many clips each would lose
    videos: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)  # the videos and the poses

    @property
    def digest(self) -> str:
        """A confirmation sends it back, so that nothing is erased that its sender has not seen."""
        return sha256_of(repr(sorted(self.names)).encode())

    @property
    def clip_names(self) -> list[str]:
        return sorted(self.names.values())

    def add(self, clip_id: int, name: str, video: str | None, *others: str) -> None:
        self.names.setdefault(clip_id, name)
        self.videos.update(filter(None, [video]))
        self.files.update(filter(None, [video, *others]))

    def describe(self) -> list[str]:
        clips = f"{len(self.names):,} clip{'' if len(self.names) == 1 else 's'}"
        losses = ", ".join(f"{number:,} from {release}" for release, number in self.releases.items())
        withdrawal = f", and withdraws {losses}" if losses else ""
        return [f"This erases {clips} from {self.dataset}{withdrawal}.", *WHAT_GOES, OUT_OF_REACH]


@collector_paused()
def plan_erasure(
    dataset: Dataset, *, clip_ids: Sequence[int] = (), names: Sequence[str] = (), where: str = ""
) -> Erasure:
    """The clips with any of those ids or names, and those that fit `where`, which is `FIELD=VALUE`."""
    if not (clip_ids or names or where):
        raise UserError("Say which clips to erase: by name, or by a field, such as person=p03.")
    field_name, value = parse_condition(where) if where else ("", "")
    if where and not value:
        raise UserError(f"Say which {field_name} to erase, after the “=”.")
    live = dict(dataset.clips.values_list("pk", "name"))
    wanted_ids, wanted_names = set(clip_ids), set(names)
    chosen = {pk for pk, name in live.items() if pk in wanted_ids or name in wanted_names}
    if where:
        values = dataset.clips.values_list("pk", FieldValue(field_name))
        chosen.update(pk for pk, own in values if own and value_key(own) == value_key(value))

    erasure = Erasure(dataset)
    for batch in batches(sorted(chosen), 1000):
        for row in Clip.objects.filter(pk__in=batch).values_list(
            "pk", "name", "video", "damaged_video", "poses", "key_poses"
        ):
            erasure.add(*row)

    def was_wanted(clip: StoredClip) -> bool:
        fits = bool(where) and value_key(clip.fields.get(field_name, "")) == value_key(value)
        return fits or clip.name in wanted_names or clip.video in erasure.videos

    releases = list(dataset.releases.order_by("number"))
    for release in releases:
        for clip_id, clip in zip(release.clip_ids, snapshot_of(release).clips, strict=True):
            # Only a deleted clip is judged by its release. A live one's fields may have been corrected.
            if clip_id in erasure.names or (clip_id not in live and was_wanted(clip)):
                erasure.add(clip_id, clip.name, clip.video, clip.poses, clip.key_poses)
    for release in releases:
        if withdrawn := len(erasure.names.keys() & release.clip_ids):
            erasure.releases[str(release)] = withdrawn

    if unknown := sorted(wanted_names - set(erasure.names.values())):
        raise UserError(f"Neither {dataset} nor its releases have a clip called {unknown[0]}.")
    if not erasure.names:
        condition = f"has {where}" if where else "was chosen"
        raise UserError(f"No clip of {dataset} or its releases {condition}.")
    return erasure


def erasure_job(erasure: Erasure, digest_seen: str = "") -> Job:
    """Not yet saved. It holds neither a name nor a field's value, since its row stays."""
    if digest_seen and digest_seen != erasure.digest:
        raise Conflict("The clips that match have changed since you looked. Nothing was erased.")
    dataset = erasure.dataset
    payload = {"dataset_id": dataset.pk, "clip_ids": sorted(erasure.names), "erased": sorted(erasure.files)}
    key = f"erase:{dataset.pk}:{erasure.digest}"
    return new_job("erase", payload, scope=dataset.scope, title=f"Erase clips from {dataset}", key=key)


def run_erase(job: RunningJob, dataset_id: int, clip_ids: list[int], erased: list[str]) -> dict[str, Any]:
    """Its result counts the videos and pose files that stay because something else has the same ones."""
    dataset = Dataset.objects.get(pk=dataset_id)
    # The live clips go first, so that no release that is cut from now on can hold them.
    deleting.remove_clips(dataset, clip_ids, within(job.progress, 0, 0.3))
    for release_id in list(dataset.releases.values_list("pk", flat=True)):
        job.progress(0.4, "Withdrawing the clips from releases")
        with holds.collection_paused():  # or a run that is deleted meanwhile could take files being read
            while not _withdraw(release_id, set(clip_ids)):
                job.progress(0.4, "Another erasure changed the release. Trying again")
    discard_waiting(dataset.uploads.all())
    collecting.collect_or_wait(within(job.progress, 0.5, 1), seconds=2)
    _empty_the_database_log()
    return {"clips": len(clip_ids), "files_kept": sum(map(storage.exists, erased))}


@collector_paused()
def _withdraw(release_id: int, clip_ids: set[int]) -> bool:
    """False if the release changed meanwhile, and nothing was done."""
    release = Release.objects.select_related("dataset").filter(pk=release_id).first()
    if release is None or clip_ids.isdisjoint(release.clip_ids):
        return True
    before = snapshot_of(release)
    positions = [place for place, clip_id in enumerate(release.clip_ids) if clip_id in clip_ids]
    gone = [before.clips[place] for place in positions]
    kept = {
        clip_id: clip
        for clip_id, clip in zip(release.clip_ids, before.clips, strict=True)
        if clip_id not in clip_ids
    }
    after = replace(before, clips=tuple(kept.values()))
    checked = check_again(release.dataset, after)
    listed = [{"split": clip.split, "name": clip.name, "occurrence": clip.occurrence} for clip in gone]
    changes = {
        "remaining": storage.put_bytes(replace(after, about=checked.about).to_bytes()),
        "clip_ids": list(kept),
        "withdrawn": release.withdrawn + listed,
        "summary": release.summary | checked.summary,
        "official_split": checked.about.official_split,
    }
    answers: list[Any] = withdrawing_clips.send(Release, release=release, positions=positions)
    with transaction.atomic():
        lock_dataset(release.dataset)
        if not Release.objects.filter(pk=release.pk, remaining=release.remaining).update(**changes):
            return False
        release.refresh_from_db()
        deleting.delete_exports(release)
        for _, save in answers:
            save()
    return True


def _empty_the_database_log() -> None:
    """SQLite's log keeps old copies of rows until it is written over."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            # It holds up writers while it waits for readers, so it must not wait for long.
            usual = cursor.execute("PRAGMA busy_timeout").fetchone()[0]
            cursor.execute("PRAGMA busy_timeout = 500")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            cursor.execute(f"PRAGMA busy_timeout = {usual}")

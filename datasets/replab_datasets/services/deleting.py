"""Delete clips, releases and datasets, and free the disk of their files."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from replab_core.errors import Conflict
from replab_core.progress import Progress, ignore_progress
from replab_datasets import holds
from replab_datasets.events import deleting_release
from replab_datasets.models import Clip, ClipState, Dataset, Release
from replab_datasets.services import collecting
from replab_datasets.services.bulk import batches_with_pauses
from replab_datasets.services.clips import forget_official_split, lock_dataset
from replab_datasets.services.leftovers import discard_waiting
from replab_jobs.kinds import Later, RunningJob
from replab_jobs.models import UPKEEP, Job
from replab_jobs.services import cancel, enqueue, new_job

CLIPS_AT_ONCE = 1000
CLIPS_PER_TRANSACTION = 100  # on SQLite, every save waits for each transaction


def worked_on(clips: QuerySet[Clip]) -> int:
    return clips.exclude(state=ClipState.TODO, labels__isnull=True).count()


def delete_clips(dataset: Dataset, clips: QuerySet[Clip], *, with_labels: bool = False) -> Job | None:
    """Releases keep their copies. Many clips are left to a job, which this gives."""
    labelled = 0 if with_labels else worked_on(clips)
    if labelled:
        raise Conflict(f"{labelled} of these clips have been worked on. Confirm that their labels go too.")
    clip_ids = list(clips.values_list("pk", flat=True))
    if len(clip_ids) > CLIPS_AT_ONCE:
        payload, title = {"dataset_id": dataset.pk, "clip_ids": clip_ids}, f"Delete {len(clip_ids):,} clips"
        return enqueue(new_job("delete-clips", payload, scope=dataset.scope, title=title))
    remove_clips(dataset, clip_ids)
    collecting.collect_soon()
    return None


def run_delete_clips(job: RunningJob, dataset_id: int, clip_ids: list[int]) -> None:
    remove_clips(Dataset.objects.get(pk=dataset_id), clip_ids, job.progress)
    collecting.collect_soon()


def remove_clips(dataset: Dataset, clip_ids: Sequence[int], progress: Progress = ignore_progress) -> None:
    """With the jobs that worked on them, which would keep their videos and may hold their poses."""
    for place, batch in enumerate(batches_with_pauses(clip_ids, CLIPS_AT_ONCE)):
        progress(place * CLIPS_AT_ONCE / len(clip_ids), "Deleting clips")
        _forget(Job.objects.filter(pk__in=_jobs_for(dataset, Clip.objects.filter(pk__in=batch))))
        for few in batches_with_pauses(batch, CLIPS_PER_TRANSACTION):
            with transaction.atomic():
                lock_dataset(dataset)
                deleted, _ = Clip.objects.filter(pk__in=few).only("pk").delete()
                if deleted:
                    forget_official_split(dataset)


@transaction.atomic
def _forget(jobs: QuerySet[Job]) -> None:
    cancel(jobs, for_good=True)
    jobs.exclude(pk__in=holds.stopping_jobs()).only("pk").delete()
    # The row of a job that is still stopping protects what it has stored.
    jobs.update(payload={}, title="Work on a deleted clip", dismissed=True)


def _jobs_for(dataset: Dataset, clips: QuerySet[Clip]) -> list[int]:
    """Those that name one of the clips, or a video that no other clip of the dataset has."""
    rows = list(clips.values_list("pk", "video", "damaged_video"))
    clip_ids = [pk for pk, _, _ in rows]
    videos = {video or damaged for _, video, damaged in rows} - {""}
    sharing = Clip.objects.filter(video__in=videos).exclude(pk__in=clip_ids).values_list("dataset", "video")
    videos -= {video for dataset_id, video in sharing if dataset_id == dataset.pk}
    named = Q(payload__clip_id__in=clip_ids) | Q(payload__sha256__in=sorted(videos))
    return list(Job.objects.filter(named, scope=dataset.scope).values_list("pk", flat=True))


def delete_release(release: Release) -> None:
    """With its runs and archives. Its number is not given out again."""
    with transaction.atomic():
        lock_dataset(release.dataset)
        deleting_release.send(Release, release=release)
        delete_exports(release)
        numbered = Dataset.objects.filter(pk=release.dataset_id, last_deleted_release__lt=release.number)
        numbered.update(last_deleted_release=release.number)
        release.delete()
    collecting.collect_soon()


def delete_exports(release: Release) -> None:
    cancel(Job.objects.filter(pk__in=release.exports.values("job")), for_good=True)
    release.exports.all().delete()


@transaction.atomic
def delete_dataset(dataset: Dataset) -> None:
    """It is out of sight at once, and its name is free. A job removes its rows and files."""
    lock_dataset(dataset)
    if dataset.releases.exists():
        raise Conflict(f"{dataset} has releases. Delete each of them first, from its own page.")
    # No name that a person can choose holds an @.
    Dataset.objects.filter(pk=dataset.pk).update(being_deleted=True, name=f"@{dataset.pk}")
    dataset.members.all().delete()
    dataset.invitations.all().delete()
    cancel(Job.objects.filter(scope=dataset.scope), for_good=True)
    _queue_removal(dataset.pk)


def resume_deletions() -> None:
    """Nobody can see these datasets, so nobody would retry a removal that failed."""
    for dataset_id in Dataset._base_manager.filter(being_deleted=True).values_list("pk", flat=True):
        _queue_removal(dataset_id)


def _queue_removal(dataset_id: int) -> None:
    payload, key = {"dataset_id": dataset_id}, f"delete-dataset:{dataset_id}"
    enqueue(new_job("delete-dataset", payload, scope=UPKEEP, title="Delete a dataset", key=key))


def run_delete_dataset(job: RunningJob, dataset_id: int) -> None:
    if dataset := Dataset._base_manager.filter(pk=dataset_id, being_deleted=True).first():
        jobs = Job.objects.filter(scope=dataset.scope)
        cancel(jobs, for_good=True)
        if (jobs & holds.stopping_jobs()).exists():
            raise Later(1, "Waiting for its jobs to stop")
        remove_clips(dataset, list(dataset.clips.order_by("pk").values_list("pk", flat=True)), job.progress)
        discard_waiting(dataset.uploads.all())
        for batch in batches_with_pauses(list(jobs.values_list("pk", flat=True)), CLIPS_AT_ONCE):
            Job.objects.filter(pk__in=batch).only("pk").delete()
        dataset.delete()
    collecting.collect_soon()

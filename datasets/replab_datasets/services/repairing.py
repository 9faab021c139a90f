"""Give a clip what can still be read of its damaged video."""

from django.db import transaction
from django.db.models import QuerySet

from replab_core.errors import Conflict
from replab_datasets import storage
from replab_datasets.models import Clip, Dataset
from replab_datasets.services.videos import set_video, store_video
from replab_jobs.kinds import FinalError, RunningJob
from replab_jobs.models import Job
from replab_jobs.services import dismiss, enqueue, new_job
from replab_vision.video.errors import BadVideo
lazy from replab_vision.video.repair import repair_video


def damaged_clips(dataset: Dataset) -> QuerySet[Clip]:
    return dataset.clips.filter(damaged_video__gt="").order_by("pk")


def queue_repair(clip: Clip) -> Job:
    if not clip.damaged_video:
        raise Conflict(f"{clip} has no damaged video to repair.")
    scope, payload = clip.dataset.scope, {"clip_id": clip.pk, "sha256": clip.damaged_video}
    job = enqueue(new_job("repair", payload, scope=scope, title=f"Repair {clip}", key=f"repair:{clip.pk}"))
    dismiss(Job.objects.filter(scope=scope, kind="prepare", payload__sha256=clip.damaged_video))
    return job


def run_repair(job: RunningJob, clip_id: int, sha256: str) -> dict[str, str] | None:
    """The copy is a new video, whose frames are numbered without those that were lost."""
    waiting = Clip.objects.filter(pk=clip_id, damaged_video=sha256)
    if (clip := waiting.first()) is None:
        return None
    with storage.scratch_folder() as folder:
        copy = folder / "repaired.mp4"
        try:
            damage = repair_video(storage.local_path(sha256), copy, clip.name, job.progress)
        except BadVideo as error:
            storage.verify(sha256)  # or the fault is the store's
            raise FinalError(str(error)) from error
        video = store_video(copy, clip.name)
    lost = damage.describe(clip.name)
    with transaction.atomic():
        if waiting.update(note=f"A repaired copy. {lost}"):
            set_video(waiting.get(), video)
    return {"lost": lost}

"""Videos' optical flow. It is made when a video is prepared, and is no part of a release's hash."""

from functools import partial

from django.db.models import QuerySet

from replab_core.progress import Progress, ignore_progress
from replab_datasets import storage
from replab_datasets.events import flow_ready
from replab_datasets.models import Dataset, Video
from replab_datasets.records import FileRef
from replab_jobs.kinds import Later, RunningJob
from replab_jobs.models import Job
from replab_jobs.services import enqueue, new_job
from replab_vision.flow.sequence import Flow
lazy from replab_vision.flow.extract import extract_flow


def flow_of(video: FileRef, progress: Progress = ignore_progress) -> Flow:
    """The stored flow. Where there is none, it is made, and kept if the video is a stored one."""
    row = Video.objects.filter(pk=video.sha256)
    if stored := row.values_list("flow", flat=True).first():
        return storage.read_flow(stored)
    flow = extract_flow(video.path(), progress)
    if row.exists():
        row.update(flow=storage.put_bytes(flow.to_bytes()))
    return flow


def queue_missing_flow() -> None:
    """For videos that were prepared before RepLab kept flow. A job that failed waits for a person."""
    stopped = Job.objects.filter(kind="flow", state__in=("failed", "cancelled"), dismissed=False)
    for dataset in Dataset.objects.filter(clips__video__in=_without_flow()).distinct():
        if not stopped.filter(scope=dataset.scope).exists():
            title, key = f"Measure the movement in the videos of {dataset}", f"flow:{dataset.pk}"
            enqueue(new_job("flow", {"dataset_id": dataset.pk}, scope=dataset.scope, title=title, key=key))


def run_flow(job: RunningJob, dataset_id: int) -> None:
    """Ten videos at a time, so that new uploads are prepared in between."""
    waiting = _without_flow().filter(clips__dataset=dataset_id).distinct()
    for _ in range(10):
        # Looked up each time, since a clip may be deleted meanwhile, and its video with it.
        if sha256 := waiting.values_list("pk", flat=True).first():
            flow_of(FileRef(partial(storage.local_path, sha256), sha256), job.progress)
    if left := waiting.count():
        raise Later(0, f"{left:,} videos to go")
    flow_ready.send(Video, dataset=Dataset.objects.get(pk=dataset_id))


def _without_flow() -> QuerySet[Video]:
    return Video.objects.filter(flow="").exclude(proxy="")

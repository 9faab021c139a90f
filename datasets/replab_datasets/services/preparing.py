"""The job that makes a video's proxy, thumbnails and poses."""

from django.db import transaction

from replab_core.progress import Progress
from replab_datasets import storage
from replab_datasets.models import ClipState, Release, Video
from replab_datasets.services.videos import adopt_prepared
from replab_jobs.kinds import RunningJob
from replab_vision.pose.sequence import PoseSequence
from replab_vision.video.errors import BadVideo
from replab_vision.video.prepare import prepare_video


def run_prepare(job: RunningJob, sha256: str, name: str) -> None:
    video = Video.objects.filter(pk=sha256).first()
    if video is None:
        raise BadVideo(f"{name} could not be read and was not kept. Add a whole copy of it.")
    try:
        prepare(video, name, job.progress)
    except BadVideo:
        _discard(video)
        raise


def prepare(video: Video, name: str, progress: Progress, exact_poses: PoseSequence | None = None) -> None:
    if not video.is_prepared:
        with storage.scratch_folder() as folder:
            source = storage.local_path(video.sha256)
            made = prepare_video(source, folder, shown_as=name, progress=progress, poses=exact_poses)
            video.proxy, video.poster, video.thumbnails = map(
                storage.put_file, (made.proxy, made.poster, made.thumbnails)
            )
        video.poses, video.sheet = storage.put_bytes(made.poses.to_bytes()), made.sheet
        video.flow = storage.put_bytes(made.flow.to_bytes())
        video.frame_count, video.rate = made.frame_count, made.rate
        video.width, video.height = made.width, made.height
    with transaction.atomic():
        video.save()
        for clip in video.clips.select_related("dataset"):
            adopt_prepared(clip, video)


def _discard(video: Video) -> None:
    """Leave nothing half made: a clip that was only this video goes with it."""
    sha256 = video.sha256
    with transaction.atomic():
        untouched = video.clips.filter(state=ClipState.TODO, labels__isnull=True)
        untouched.filter(source__isnull=True, poses="", key_poses="").delete()
        video.clips.update(video=None)
        video.delete()
    if not Release.objects.filter(created_at__gte=video.created_at).exists():
        storage.delete(sha256)

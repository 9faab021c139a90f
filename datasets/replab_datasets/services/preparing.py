"""The job that makes a video's proxy, thumbnails, poses and flow."""

from typing import Any

from django.db import transaction

from replab_core.progress import Progress
from replab_datasets import storage
from replab_datasets.models import ClipState, Video
from replab_datasets.services.videos import adopt_prepared
from replab_jobs.kinds import FinalError, RunningJob
from replab_vision.pose.sequence import PoseSequence
from replab_vision.video.errors import BadVideo, DamagedVideo
from replab_vision.video.prepare import prepare_video


def run_prepare(job: RunningJob, sha256: str, name: str) -> None:
    video = Video.objects.filter(pk=sha256).first()
    if video is None:
        raise FinalError(f"{name} is no longer here. Add a whole copy of it.")
    try:
        prepare(video, name, job.progress)
    except BadVideo as error:
        storage.verify(sha256)  # raises if it was the store that damaged it
        _discard(video, can_be_repaired=isinstance(error, DamagedVideo))
        raise FinalError(str(error)) from error


def prepare(video: Video, name: str, progress: Progress, exact_poses: PoseSequence | None = None) -> None:
    made = {} if video.is_prepared else _make_files(video, name, progress, exact_poses)
    with transaction.atomic():
        # The lock is the one that `set_video` takes. The row is gone if its clips were deleted meanwhile.
        if Video.objects.select_for_update(no_key=True).filter(pk=video.pk).first() is None:
            return
        for column, value in made.items():
            setattr(video, column, value)
        video.save(update_fields=list(made))
        for clip in video.clips.select_related("dataset"):
            adopt_prepared(clip, video)


def _make_files(video: Video, name: str, progress: Progress, poses: PoseSequence | None) -> dict[str, Any]:
    """Gives the values for the video's row."""
    with storage.scratch_folder() as folder:
        source = storage.local_path(video.sha256)
        made = prepare_video(source, folder, shown_as=name, progress=progress, poses=poses)
        return {
            "proxy": storage.put_file(made.proxy),
            "poster": storage.put_file(made.poster),
            "thumbnails": storage.put_file(made.thumbnails),
            "poses": storage.put_bytes(made.poses.to_bytes()),
            "flow": storage.put_bytes(made.flow.to_bytes()),
            "sheet": made.sheet,
            "frame_count": made.frame_count,
            "rate": made.rate,
            "width": made.width,
            "height": made.height,
        }


@transaction.atomic
def _discard(video: Video, can_be_repaired: bool) -> None:
    """Leave nothing half made. If none of it can be read, a clip that was only this video goes with it."""
    if can_be_repaired:
        video.clips.update(video=None, damaged_video=video.sha256)
    else:
        untouched = video.clips.filter(state=ClipState.TODO, labels__isnull=True, fields={})
        untouched.filter(source__isnull=True, poses="", key_poses="").delete()
        video.clips.update(video=None)
    video.delete()

"""Who is in a frame of a clip, and whose poses the clip has."""

from typing import Any

from django.db import transaction

from replab_core.errors import Conflict, UserError
from replab_datasets import storage
from replab_datasets.events import poses_ready
from replab_datasets.models import Clip, Video
from replab_jobs.kinds import Queue, RunningJob
from replab_jobs.models import Job
from replab_jobs.services import enqueue, new_job
from replab_vision.pose.skeleton import JOINT_COUNT
lazy from replab_vision.pose.engines import load_engine
lazy from replab_vision.pose.extract import extract_poses, subject_at
lazy from replab_vision.video.stills import proxy_frame

_MOST_INTERACTIVE_FRAMES = 1000  # a few seconds of work


def queue_people(clip: Clip, frame: int, penalty: str) -> Job:
    """The job's result lists the people in that frame."""
    _video_with(clip, frame)
    payload = {"clip_id": clip.pk, "frame": frame, "penalty": penalty}
    key, title = f"people:{clip.pk}:{frame}:{penalty}", f"Find the people in {clip}"
    return enqueue(new_job("people", payload, scope=clip.dataset.scope, title=title, key=key))


def queue_subject(clip: Clip, frame: int, x: float, y: float) -> Job:
    """Find the clip's poses again, for the person at that pixel. Marks stay, and so do releases."""
    is_long = _video_with(clip, frame).frame_count > _MOST_INTERACTIVE_FRAMES
    if clip.poses and not storage.read_poses(clip.poses).engine:
        raise Conflict(f"The poses of {clip} were imported, and would be lost. Add its video as a new clip.")
    payload = {"clip_id": clip.pk, "frame": frame, "x": x, "y": y}
    key, title = f"subject:{clip.pk}", f"Follow another person in {clip}"
    queue = Queue.LONG if is_long else Queue.INTERACTIVE
    job = enqueue(new_job("subject", payload, scope=clip.dataset.scope, title=title, key=key, queue=queue))
    if job.payload != payload:
        raise Conflict(f"The poses of {clip} are being found for an earlier choice. Wait for that to end.")
    return job


def run_people(job: RunningJob, clip_id: int, frame: int, penalty: str) -> dict[str, Any]:
    clip = _clip(clip_id)
    people = load_engine().people(_picture(clip, frame), penalty)
    poses = storage.read_poses(clip.poses)
    followed = poses.landmarks[frame] if frame < len(poses) else None
    listed = []
    for person in people:
        x, y = person.middle.round(1).tolist()
        listed.append(
            {
                "box": [round(edge, 1) for edge in person.box],
                "x": x,
                "y": y,
                "landmarks": person.points[:JOINT_COUNT, :2].round(1).tolist(),
                "current": followed is not None and person.has_body(followed),
            }
        )
    return {"frame": frame, "people": listed}


def run_subject(job: RunningJob, clip_id: int, frame: int, x: float, y: float) -> dict[str, int]:
    clip = _clip(clip_id)
    subject = subject_at(_picture(clip, frame), x, y, clip.name)
    path = storage.local_path(_video_with(clip, frame).sha256)
    poses = extract_poses(path, job.progress, shown_as=clip.name, subject=subject)
    stored = storage.put_bytes(poses.to_bytes())
    if Clip.objects.filter(pk=clip.pk, video=clip.video).update(poses=stored):
        transaction.on_commit(lambda: poses_ready.send(Clip, dataset=clip.dataset, clip_ids=[clip.pk]))
    return {"frames": len(poses), "found": int(poses.found.sum())}


def _clip(clip_id: int) -> Clip:
    if clip := Clip.objects.filter(pk=clip_id).first():
        return clip
    raise UserError("The clip has been deleted.")


def _video_with(clip: Clip, frame: int) -> Video:
    if clip.video is None or not clip.video.is_prepared:
        raise Conflict(f"{clip} has no prepared video to look for people in.")
    if frame >= clip.video.frame_count:
        raise UserError(f"{clip} has no frame {frame}; its last is {clip.video.frame_count - 1}.")
    return clip.video


def _picture(clip: Clip, frame: int) -> Any:
    video = _video_with(clip, frame)
    return proxy_frame(storage.local_path(video.proxy), frame, video.width, video.height)

"""Give clips their videos."""

from pathlib import Path

from django.db import transaction

from replab_datasets import storage
from replab_datasets.events import poses_ready
from replab_datasets.models import Action, Clip, Dataset, Video
from replab_datasets.records import Split
from replab_datasets.services.clips import forget_official_split, lock_dataset, next_occurrence
from replab_jobs.services import enqueue, new_job
lazy from replab_vision.video.numbered import as_one_file
lazy from replab_vision.video.probe import probe


def require_store() -> None:
    """Raises if the store is out of reach. A job that reads no stored file would not notice by itself."""
    videos = Video.objects.exclude(proxy="").order_by("pk").values_list("pk", flat=True)
    known = list(videos[:20])
    if known and not any(map(storage.exists, known)):
        raise storage.MissingFile(known[0])


def store_video(path: Path, shown_as: str, damaged_ok: bool = False) -> Video:
    """Refuses what is plainly no video, before anything is kept. Numbered frames are packed into one file."""
    probe(path, shown_as, damaged_ok=damaged_ok)
    with as_one_file(path, shown_as) as file:
        return Video.objects.get_or_create(sha256=storage.put_file(file))[0]


def add_video(
    dataset: Dataset,
    path: Path,
    name: str,
    *,
    split: Split = Split.TRAIN,
    action: Action | None = None,
    damaged_ok: bool = False,
) -> tuple[Clip, bool]:
    """The clip, and whether it is new: the same video dropped twice makes one clip.

    With `damaged_ok`, a recording that is cut off makes a clip too, which then waits to be repaired.
    """
    video = store_video(path, name, damaged_ok)
    with transaction.atomic():
        lock_dataset(dataset)
        clip = (
            dataset.clips.filter(video=video).first() or dataset.clips.filter(damaged_video=video.pk).first()
        )
        is_new = clip is None
        if clip is None:
            occurrence = next_occurrence(dataset, split, name)
            clip = dataset.clips.create(split=split, name=name, occurrence=occurrence, action=action)
            forget_official_split(dataset)
        set_video(clip, video)
    return clip, is_new


@transaction.atomic
def set_video(clip: Clip, video: Video) -> None:
    """Queues the proxy and poses, unless this video has them already. Imported poses stay."""
    if clip.video and clip.video != video and clip.poses == clip.video.poses:
        clip.poses, clip.frame_count = "", 0
    # Locked, so that a job which is just finishing this video either sees this clip or is seen by it.
    clip.video = video = Video.objects.select_for_update(no_key=True).get(pk=video.pk)
    clip.damaged_video = ""
    clip.save(update_fields=["video", "damaged_video", "poses", "frame_count"])
    if video.is_prepared:
        adopt_prepared(clip, video)
        return
    scope = clip.dataset.scope
    payload = {"sha256": video.sha256, "name": clip.name}
    key = f"prepare:{scope}:{video.sha256}"
    enqueue(new_job("prepare", payload, scope=scope, title=f"Prepare {clip.name}", key=key))


def adopt_prepared(clip: Clip, video: Video) -> None:
    if not clip.poses or not storage.read_poses(clip.poses).found.any():
        clip.poses = video.poses
    clip.frame_count = video.frame_count
    clip.save(update_fields=["poses", "frame_count"])
    transaction.on_commit(lambda: poses_ready.send(Clip, dataset=clip.dataset, clip_ids=[clip.pk]))

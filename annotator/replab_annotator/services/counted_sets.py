"""Adds a counted video to a dataset: a clip for each set, with its repetitions as suggestions."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path, PurePath
from typing import Any

from django.db import transaction

from replab_annotator.services.suggestions import give_suggestions
from replab_core.errors import Conflict, UserError
from replab_core.progress import Progress
from replab_datasets import storage
from replab_datasets.models import Action, Dataset
from replab_datasets.services.datasets import find_action
from replab_datasets.services.videos import add_video
from replab_jobs.kinds import RunningJob
from replab_jobs.models import Job
from replab_jobs.services import enqueue, new_job
from replab_ml.methods.base import Repetition
lazy from replab_vision.video.damage import Damage
lazy from replab_vision.video.limits import MAX_SIDE
lazy from replab_vision.video.probe import probe
lazy from replab_vision.video.reader import read_frames
lazy from replab_vision.video.writer import COPY_CRF, VideoWriter

KIND = "add-sets"
_LONGEST_STEM = 150  # characters


def can_add(count: Job) -> bool:
    """A count from before there were sets kept no copy of its video."""
    return bool(count.result and count.result.get("sets") and count.result.get("source"))


def add_sets(count: Job, dataset: Dataset) -> Job:
    if count.is_active:
        raise Conflict("This video is still being counted.")
    if count.result is None or not can_add(count):
        raise UserError("This count has no sets to add.")
    # The job gets its own copy of the result, so the count may be deleted meanwhile.
    payload = {name: count.result[name] for name in ("source", "model", "frames", "sets", "repetitions")}
    payload |= {"dataset_id": dataset.pk, "name": count.result["file"]}
    title, key = f"Add the sets of {payload['name']}", f"{KIND}:{dataset.scope}:{count.pk}"
    return enqueue(new_job(KIND, payload, scope=dataset.scope, title=title, key=key))


def run_add_sets(
    job: RunningJob,
    dataset_id: int,
    source: str,
    name: str,
    model: str,
    frames: int,
    sets: list[dict[str, Any]],
    repetitions: list[dict[str, Any]],
) -> dict[str, Any]:
    dataset = Dataset.objects.get(pk=dataset_id)
    spans, clip_ids = _with_margins(sets, frames), []
    with storage.scratch_folder() as folder:
        files = _cut(storage.local_path(source), name, spans, folder, job.progress)
        for number, (counted, span, file) in enumerate(zip(sets, spans, files, strict=True), 1):
            action = _action_in(dataset, counted["action"])
            clip_name = f"{PurePath(name).stem[:_LONGEST_STEM]}_set{number}.mp4"
            own = [_in_clip(row, span) for row in repetitions if row["set"] == number]
            with transaction.atomic():
                clip, is_new = add_video(dataset, file, clip_name, action=action)
                if is_new:
                    give_suggestions(clip, own, model, action.name if action else "")
            clip_ids.append(clip.pk)
    return {"clips": clip_ids}


def _with_margins(sets: Sequence[Mapping[str, Any]], frames: int) -> list[range]:
    """Half a repetition on each side lets a labeller move the outer marks. No two clips share a frame."""
    spans: list[range] = []
    for place, counted in enumerate(sets):
        margin = (counted["end"] - counted["start"]) // (2 * counted["count"])
        earliest, latest = spans[-1].stop if spans else 0, frames
        if place + 1 < len(sets):
            latest = (counted["end"] + sets[place + 1]["start"] + 1) // 2  # halfway to the next set
        start, stop = counted["start"] - margin, counted["end"] + margin + 1
        spans.append(range(max(start, earliest), min(stop, latest)))
    return spans


def _cut(video: Path, name: str, spans: Sequence[range], folder: Path, progress: Progress) -> list[Path]:
    """By frame numbers, and as far as the video decodes, just as it was counted."""
    rate = probe(video, name, damaged_ok=True).playable_rate
    files = [folder / f"{place}.mp4" for place in range(len(spans))]
    with closing(read_frames(video, name, progress, "Cutting", damage=Damage())) as frames:
        for span, file in zip(spans, files, strict=True):
            with VideoWriter(file, rate, crf=COPY_CRF, threaded=True) as writer:
                for frame in frames:
                    if frame.index == span.start:
                        begins = frame.time
                    if frame.index in span:
                        writer.write(
                            frame.yuv(frame.geometry.fitted(MAX_SIDE, MAX_SIDE)), frame.time - begins
                        )
                    if frame.index == span[-1]:
                        break
    return files


def _action_in(dataset: Dataset, name: str) -> Action | None:
    try:
        return find_action(dataset, name)
    except UserError:
        return None


def _in_clip(row: Mapping[str, Any], span: range) -> Repetition:
    def moved(frame: int) -> int:
        return min(max(frame - span.start, 0), len(span) - 1)

    pose1, pose2 = (None if row[name] is None else moved(row[name]) for name in ("pose1", "pose2"))
    return Repetition(moved(row["start"]), moved(row["end"]), pose1, pose2, row["confidence"])

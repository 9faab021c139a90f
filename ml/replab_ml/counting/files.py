"""Reads videos and pose files for counting and comparing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from replab_core.errors import UserError
from replab_core.progress import Progress, ignore_progress
from replab_datasets.formats.reading.pose_files import holds_poses, read_pose_file
from replab_ml.counting.counter import CADENCE, Counter
from replab_ml.counting.result import Count, Footage
from replab_vision.pose.npy import as_body
from replab_vision.pose.sequence import Joints, PoseSequence
lazy from replab_ml.counting.measuring import measure_video
lazy from replab_vision.pose.extract import extract_many, extract_one

SLOWEST, FASTEST = 0.1, 10_000  # frames a second


def count_file(
    path: Path,
    counter: Counter,
    progress: Progress = ignore_progress,
    *,
    shown_as: str = "",
    action: str | None = None,
    person: tuple[int, float, float] | None = None,
    fps: float | None = None,
) -> Count:
    """`person` is the frame, x and y of whom to follow. `fps` overrides any frame times in the file."""
    check_options(counter, action, person, fps)
    if holds_poses(path):
        _check_nobody_is_chosen(path, person)
        return count_poses(read_pose_file(path), counter, action, fps)
    footage = measure_video(
        path, progress, shown_as=shown_as, with_poses=counter.uses_poses, person=person, fps=fps
    )
    return counter.count(footage if counter.uses_pixels else replace(footage, flow=None), action)


def count_poses(
    poses: PoseSequence | Joints, counter: Counter, action: str | None, fps: float | None
) -> Count:
    if fps:
        poses = replace(poses, timestamps=np.arange(len(poses)) / fps)
    return counter.count(Footage(poses), action)


def check_options(
    counter: Counter,
    action: str | None,
    person: tuple[int, float, float] | None = None,
    fps: float | None = None,
) -> None:
    if action and counter.method.name == CADENCE:
        raise UserError("Cadence counts whatever repeats, and knows no actions. Leave the action out.")
    if action and counter.actions and counter.find_action(action) is None:
        raise UserError(
            f"The model does not know the action “{action}”. "
            f"Leave it out, or choose one of: {', '.join(counter.actions)}."
        )
    if person and not counter.uses_poses:
        raise UserError("Cadence counts a video from its pixels, and follows nobody. Leave the person out.")
    if fps is not None and not SLOWEST <= fps <= FASTEST:
        raise UserError(f"The frame rate must be from {SLOWEST} to {FASTEST:,} frames a second, not {fps:g}.")


def poses_in(
    path: Path,
    progress: Progress = ignore_progress,
    *,
    engine: str = "",
    person: tuple[int, float, float] | None = None,
) -> PoseSequence:
    """The pose in every frame of one file."""
    if holds_poses(path):
        _check_nobody_is_chosen(path, person)
        return as_body(read_pose_file(path), path.name)
    return extract_one(path, progress, engine=engine, person=person)


def read_poses(
    paths: Sequence[Path], progress: Progress = ignore_progress
) -> Iterator[tuple[Path, PoseSequence | UserError]]:
    """Each file's poses, or why it has none, in the order given."""
    tracked = _track([path for path in paths if not holds_poses(path)], progress)
    for path in paths:
        try:
            yield (path, poses_in(path)) if holds_poses(path) else next(tracked)
        except UserError as error:
            if not holds_poses(path):  # the pose engine itself failed, which no other video would get past
                raise
            yield path, error


def _track(videos: Sequence[Path], progress: Progress) -> Iterator[tuple[Path, PoseSequence | UserError]]:
    """A generator, so that OpenVINO is not imported unless a video's poses are asked for."""
    yield from extract_many(videos, progress)


def _check_nobody_is_chosen(path: Path, person: tuple[int, float, float] | None) -> None:
    if person:
        raise UserError(f"{path.name} holds one person's poses already, so there is nobody to choose.")

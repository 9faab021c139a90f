"""Counts the repetitions in videos and pose files."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from replab_core.errors import UserError
from replab_core.progress import Progress, ignore_progress
from replab_ml.counting.counter import Counter
from replab_ml.methods.base import Prediction
from replab_vision.pose.npy import read_npy
from replab_vision.pose.sequence import PoseSequence

UNKNOWN = "unknown"


def poses_in(
    path: Path,
    progress: Progress = ignore_progress,
    *,
    engine: str = "",
    person: tuple[int, float, float] | None = None,
) -> PoseSequence:
    """One file's poses. `person` is the frame, x and y of whom to follow."""
    if holds_poses(path):
        if person:
            raise UserError(f"{path.name} holds one person's poses already, so there is nobody to choose.")
        return read_npy(path)
    from replab_vision.pose.extract import extract_one  # slow to import, and pose files do without it

    return extract_one(path, progress, engine=engine, person=person)


def check_action(counter: Counter, action: str | None) -> None:
    if action and counter.actions and counter.find_action(action) is None:
        raise UserError(
            f"The model does not know the action “{action}”. "
            f"Leave it out, or choose one of: {', '.join(counter.actions)}."
        )


def holds_poses(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_poses(
    paths: Sequence[Path], progress: Progress = ignore_progress
) -> Iterator[tuple[Path, PoseSequence | UserError]]:
    """Each file's poses, or why it has none, in the order given."""
    tracked = _track([path for path in paths if not holds_poses(path)], progress)
    for path in paths:
        try:
            yield (path, read_npy(path)) if holds_poses(path) else next(tracked)
        except UserError as error:
            if not holds_poses(path):  # the pose engine itself failed, which no other video would get past
                raise
            yield path, error


def _track(videos: Sequence[Path], progress: Progress) -> Iterator[tuple[Path, PoseSequence | UserError]]:
    from replab_vision.pose.extract import extract_many  # slow to import, and pose files do without it

    yield from extract_many(videos, progress)


def to_json(prediction: Prediction) -> dict[str, Any]:
    repetitions = [asdict(each) for each in prediction.repetitions]
    for each in repetitions:
        if each["confidence"] is not None:
            each["confidence"] = round(float(each["confidence"]), 3)
    return {"action": prediction.action or UNKNOWN, "count": prediction.count, "repetitions": repetitions}

"""`count`, `compare` and `poses`: what the commands of those names give, as values."""

from os import PathLike
from pathlib import Path

from replab_core.errors import UserError
from replab_ml.counting.counter import load_counter
from replab_ml.counting.files import check_options, count_file, count_poses, poses_in
from replab_ml.counting.result import Count
from replab_ml.motion import comparison
from replab_vision.pose.sequence import PoseSequence

File = str | PathLike[str]


def poses(video: File, *, engine: str = "", person: tuple[int, float, float] | None = None) -> PoseSequence:
    """The pose in every frame of a video, or the poses in a file of them.

    `person` is (frame, x, y): follow whoever is at that pixel of that frame.
    """
    return poses_in(Path(video), engine=engine, person=person)


def count(
    file: File | PoseSequence,
    model: File | None = None,
    action: str | None = None,
    *,
    fps: float | None = None,
    person: tuple[int, float, float] | None = None,
) -> Count:
    """The sets and repetitions in a video, a file of poses, or what `poses` gave.

    `model` is "phasenet", "cadence" or a model file; the default uses the first two together. With `action`,
    only that action's sets count. `fps` overrides the file's frame rate, and `person` is as for `poses`.
    """
    counter = load_counter(model)
    if not isinstance(file, PoseSequence):
        return count_file(Path(file), counter, action=action, person=person, fps=fps)
    if person:
        raise UserError("These are one person's poses already, so there is nobody to choose.")
    check_options(counter, action, fps=fps)
    return count_poses(file, counter, action, fps)


def compare(
    first: File | PoseSequence,
    second: File | PoseSequence,
    *,
    mirror: bool = False,
    window: int = comparison.DEFAULT_WINDOW,
) -> comparison.Comparison:
    """How alike two movements are. With `mirror`, the second is also tried with left and right swapped."""
    if window < 1:
        raise UserError(f"A window is at least 1 frame long, not {window}.")
    names = _name_of(first, "the first clip"), _name_of(second, "the second clip")
    return comparison.compare(_as_poses(first), _as_poses(second), mirror=mirror, window=window, names=names)


def _as_poses(given: File | PoseSequence) -> PoseSequence:
    return given if isinstance(given, PoseSequence) else poses(given)


def _name_of(given: File | PoseSequence, otherwise: str) -> str:
    return otherwise if isinstance(given, PoseSequence) else str(given)

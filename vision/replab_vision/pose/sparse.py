"""Poses for every frame, from those of only some."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from replab_vision.pose.sequence import PoseSequence


def interpolated(poses: PoseSequence, numbers: Sequence[int] | np.ndarray, times: np.ndarray) -> PoseSequence:
    """`poses` are of the frames with these rising `numbers`, and `times` are those of all the frames.

    A frame between two poses lies on the line between them. Beside one with nobody, it copies the nearer.
    """
    places = np.interp(np.arange(len(times)), numbers, np.arange(len(numbers)))
    before, after = np.floor(places).astype(int), np.ceil(places).astype(int)
    nearest = np.round(places).astype(int)
    has_both = poses.found[before] & poses.found[after]
    before, after = np.where(has_both, before, nearest), np.where(has_both, after, nearest)
    share = (places % 1).astype(np.float32)

    def between(values: np.ndarray) -> np.ndarray:
        weight = np.expand_dims(share, tuple(range(1, values.ndim)))
        return values[before] + weight * (values[after] - values[before])

    visibility = None if poses.visibility is None else between(poses.visibility)
    return replace(
        poses, landmarks=between(poses.landmarks), visibility=visibility, timestamps=np.asarray(times)
    )

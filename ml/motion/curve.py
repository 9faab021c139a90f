"""One curve that rises and falls with a clip's movement, found with no training."""

import numpy as np

from datasets.pose.sequence import PoseSequence
from ml.motion.posture import main_axis, postures
from ml.motion.signals import smooth, swings

_LEAST_SWING = 0.12  # of the curve's height


def movement_curve(poses: PoseSequence) -> np.ndarray:
    """(frames,) float32 from 0 to 1, and NaN where there is no pose."""
    found = poses.found
    curve = np.full(len(poses), np.nan, np.float32)
    if found.any():
        vectors = smooth(postures(poses), 1)
        along = vectors[found] @ main_axis(vectors[found])
        curve[found] = (along - along.min()) / max(np.ptp(along), 1e-6)
    return curve


def turning_points(curve: np.ndarray) -> np.ndarray:
    """The frames, in order, at which a curve from 0 to 1 turns round. None lies where it is NaN."""
    known = np.flatnonzero(np.isfinite(curve))
    return known[swings(curve[known], _LEAST_SWING)]

"""One curve that rises and falls with a clip's movement, found with no training."""

import numpy as np

from replab_ml.motion.pixels import Movement, Pixels
from replab_ml.motion.posture import ANGLE_COLUMNS, main_axis, postures, steadied
from replab_ml.time_series import smooth, swings

_JITTER_REACH = 3  # frames
_DRIFT_REACH = 45  # frames: slower changes, such as walking into place, do not choose the curve
_LEAST_HEIGHT = 0.2  # radians, so that a still body's jitter is not blown up into a curve
_LEAST_SWING = 0.12  # of the curve's height


def movement_curve(poses: Movement) -> np.ndarray:
    """(frames,) float32 from 0 to 1, high where the joints are more open, and NaN where there is no pose."""
    if isinstance(poses, Pixels):
        return _pixel_curve(poses)
    found = poses.found
    curve = np.full(len(poses), np.nan, np.float32)
    if not found.any():
        return curve
    vectors = smooth(steadied(postures(poses), _JITTER_REACH), 1)
    moves = (vectors - smooth(vectors, _DRIFT_REACH))[found]
    sizes = np.linalg.norm(moves, axis=1, keepdims=True)
    # The largest quarter of the moves are shrunk, so that a few misdetected frames cannot choose the axis.
    axis = main_axis(moves * np.minimum(1, np.quantile(sizes, 0.75) / (sizes + 1e-9)))
    if axis[ANGLE_COLUMNS].sum() < 0:
        axis = -axis
    curve[found] = _from_0_to_1(_outliers_squeezed((vectors @ axis)[found]))
    return curve


def _outliers_squeezed(values: np.ndarray) -> np.ndarray:
    """They are not cut off, which would leave a peak with no one highest frame."""
    low, high = np.quantile(values, [0.05, 0.95])
    inner = np.clip(values, low, high)
    excess, room = values - inner, max(high - low, _LEAST_HEIGHT) / 5
    return inner + room * excess / (room + np.abs(excess))


def _from_0_to_1(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / max(np.ptp(values), _LEAST_HEIGHT)


def _pixel_curve(pixels: Pixels) -> np.ndarray:
    """The rhythm's own curve, or with no rhythm the main movement. Which way is up means nothing."""
    if pixels.rhythm.stretches:
        return pixels.rhythm.curve
    vectors = pixels.postures(2 * _DRIFT_REACH)
    return _from_0_to_1(vectors @ main_axis(vectors)).astype(np.float32)


def turning_points(curve: np.ndarray) -> np.ndarray:
    """The frames, in order, at which a curve from 0 to 1 turns round. None lies where it is NaN."""
    known = np.flatnonzero(np.isfinite(curve))
    return known[swings(curve[known], _LEAST_SWING)]

"""MediaPipe's smoothing of a track: a One-Euro filter on the points, and a low pass on their visibility."""

import math

import numpy as np

from replab_vision.pose.decoding import POINT_COUNT
from replab_vision.pose.skeleton import JOINT_COUNT

# MediaPipe's Python interface assumes this rate whatever the video's, so the published poses do too.
_RATE = 1e6 / 33_333
_IS_JOINT = (np.arange(POINT_COUNT) < JOINT_COUNT)[:, None]
_MIN_CUTOFF = np.where(_IS_JOINT, 0.05, 0.01)
_BETA = np.where(_IS_JOINT, 80.0, 10.0)
_HALF_WAY_CUTOFF = _RATE / (2 * math.pi)  # Hz: a low pass with it moves half way to each new value
_VISIBILITY_WEIGHT = 0.1


class Smoother:
    """Starts from a track's first (35, 4) points: x, y, z and visibility."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points
        self._raw = points
        self._speed = np.zeros_like(points)

    @property
    def alignment(self) -> np.ndarray:
        """(2, 2): the points that give the next crop."""
        return self.points[JOINT_COUNT:, :2]

    def add(self, points: np.ndarray, frames: int = 1) -> None:
        """`frames` have passed since the last points."""
        half_way_cutoff = _HALF_WAY_CUTOFF / frames
        body_size = 2 * math.dist(*points[JOINT_COUNT:, :2].tolist())
        speed = (points - self._raw) * (_RATE / frames / max(body_size, 1e-6))
        self._speed += (speed - self._speed) / (1 + half_way_cutoff)
        cutoff = _MIN_CUTOFF + _BETA * np.abs(self._speed)
        weight = cutoff / (cutoff + half_way_cutoff)
        weight[:, 3] = 1 - (1 - _VISIBILITY_WEIGHT) ** frames  # visibility has a plain low pass
        self.points = self.points + weight * (points - self.points)
        self._raw = points

"""The search's first stage: squares of a frame that may hold a person, the likeliest first."""

from dataclasses import dataclass
from itertools import cycle

import cv2
import numpy as np

from replab_vision.video.frame import Frame
from replab_vision.video.geometry import Geometry

_SHARES = (1, 1 / 2, 1 / 4, 1 / 8)  # of the short side; the landmark network makes up a factor of 2
_LEAST_SIDE = 64  # pixels
_MOST_ALONG = 32  # places of one size along a side
_THUMBNAIL = 160  # pixels along the long side
_SURROUND = 2.2  # times a place's side
_SURROUND_WEIGHT = 0.6
_EDGE_WEIGHT = 0.1  # against movement; edges lead on a first frame, and where a person stands still
_MID_GREY = 110  # every picture is brought to this mean, so that movement shows in a dark one
_NOISE = 3  # grey levels
_OVERLAP_SPREAD = 0.25
_FORGETTING = 0.02  # for each place given


@dataclass(frozen=True, eq=False)
class Place:
    centre: np.ndarray  # (2,) upright pixels
    side: float


class Places:
    """Ranked by how much more moves in each than around it, with soft non-maximum suppression over time."""

    def __init__(self, geometry: Geometry) -> None:
        self._size = geometry.fitted(_THUMBNAIL, _THUMBNAIL)
        self._scale = self._size[0] / geometry.width
        self._centres, self._sides = _grid(np.array([geometry.width, geometry.height]))
        self._side_in_turn = cycle(np.unique(self._sides)[::-1])
        self._remaining = np.ones(len(self._sides))  # of each one's score, after those near it were given
        self._scores = np.zeros(len(self._sides))
        self._last: np.ndarray | None = None

    def look_at(self, frame: Frame) -> None:
        grey = cv2.cvtColor(frame.rgb(self._size), cv2.COLOR_RGB2GRAY).astype(np.float32)
        grey *= _MID_GREY / max(float(grey.mean()), 1)
        edges = np.abs(grey - cv2.blur(grey, (3, 3)))
        movement = 0 if self._last is None else (np.abs(grey - self._last) - _NOISE).clip(0)
        self._last = grey
        sums = cv2.integral(np.sqrt(movement + _EDGE_WEIGHT * edges))
        inner, inner_area = self._sums_within(sums, self._sides)
        outer, outer_area = self._sums_within(sums, self._sides * _SURROUND)
        around = (outer - inner) / np.maximum(outer_area - inner_area, 1)
        self._scores = inner / inner_area - _SURROUND_WEIGHT * around

    def next_best(self) -> Place | None:
        """Of each size in turn, since small places stand out by chance. None in a blank picture."""
        has_its_turn = self._sides == next(self._side_in_turn)
        scores = self._scores * self._remaining * has_its_turn
        best = scores.argmax()
        if scores[best] <= 0:
            return None
        low, high = self._centres - self._sides[:, None] / 2, self._centres + self._sides[:, None] / 2
        shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(axis=1)
        overlap = shared / (self._sides**2 + self._sides[best] ** 2 - shared)
        self._remaining += _FORGETTING * (1 - self._remaining)
        self._remaining *= np.exp(-(overlap**2) / _OVERLAP_SPREAD)
        return Place(self._centres[best], float(self._sides[best]))

    def _sums_within(self, sums: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From an integral image: each square's sum, and its area inside the picture."""
        half = sides[:, None] / 2
        left, top = self._in_thumbnail(self._centres - half).T
        right, bottom = self._in_thumbnail(self._centres + half).T
        total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return total, np.maximum((right - left) * (bottom - top), 1)

    def _in_thumbnail(self, points: np.ndarray) -> np.ndarray:
        return (points * self._scale).round().clip(0, self._size).astype(int)


def _grid(size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres and sides of squares of each size that overlap by two thirds."""
    centres, sides = [], []
    for share in _SHARES:
        side = size.min() * share
        if share < 1 and side < _LEAST_SIDE:
            break
        counts = np.minimum(np.ceil(3 * (size / side - 1)).astype(int) + 1, _MOST_ALONG)
        along = [
            np.linspace(side / 2, end - side / 2, count) for end, count in zip(size, counts, strict=True)
        ]
        centres.append(np.stack(np.meshgrid(*along), axis=-1).reshape(-1, 2))
        sides.append(np.full(len(centres[-1]), side))
    return np.concatenate(centres), np.concatenate(sides)

"""Holding a track's poses back until it is known to be of a person, and not of hands or an object."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from replab_vision.pose.sighting import CLEAR, FAIR, Sighting

REACH = 90  # frames, before and after a moment of certainty, for which a track is believed
_SUPPORT_LASTS = 30  # frames
_FIRST_CLARITY = 0.35
_CLARITY_WEIGHT = 0.25  # of a new frame in the running mean; a false person is clear in the odd frame


class Trust:
    """Poses go in frame by frame, and come out in order: later, and as None, where nobody was there."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[int, np.ndarray | None]] = deque()
        self._settled: deque[np.ndarray | None] = deque()
        self._sure_at = self._supported_at = -math.inf
        self._clarity = _FIRST_CLARITY

    def holds_at(self, index: int) -> bool:
        return index - self._sure_at <= REACH

    def vouch(self, index: int) -> None:
        """The track is certainly of a person in this frame."""
        self._sure_at = index

    def support(self, index: int) -> None:
        """A sure sighting. The best of many crops may be one by luck, so the track must be fair too."""
        self._supported_at = index

    def weigh(self, index: int, sighting: Sighting) -> None:
        if sighting.is_sure:
            self.support(index)
        self._clarity += _CLARITY_WEIGHT * (sighting.clarity - self._clarity)
        is_supported = self.holds_at(index) or index - self._supported_at <= _SUPPORT_LASTS
        if self._clarity >= (FAIR if is_supported else CLEAR):
            self.vouch(index)

    def add(self, index: int, pose: np.ndarray | None) -> None:
        self._waiting.append((index, pose))
        if self.holds_at(index):
            self._settled.extend(pose for _, pose in self._waiting)
            self._waiting.clear()
        while self._waiting:
            oldest_index, oldest_pose = self._waiting[0]
            if oldest_pose is not None and index - oldest_index <= REACH:
                break  # it may still come to be believed
            self._waiting.popleft()
            self._settled.append(None)

    def start_over(self) -> None:
        """The track has ended. What comes next says nothing about it, and has to prove itself."""
        self._settled.extend([None] * len(self._waiting))
        self._waiting.clear()
        self._sure_at = self._supported_at = -math.inf
        self._clarity = _FIRST_CLARITY

    def settled(self) -> Iterator[np.ndarray | None]:
        while self._settled:
            yield self._settled.popleft()

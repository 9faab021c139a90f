"""The RC module: one repetition is both salient poses in turn."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.signal import lfilter

from replab_ml.methods.base import Repetition

MOMENTUM = 0.4
FIXED_THRESHOLDS = (0.22, 0.78)
_LEAST_RANGE = 0.15  # a curve that moves less than this shows no repetition
_CLIP_MARGIN = 0.3
_TRAINING_MARGIN = 0.25


def with_momentum(curve: np.ndarray) -> np.ndarray:
    """Each score moves the running one by `MOMENTUM` of the gap between them."""
    return curve[0] + lfilter([MOMENTUM], [1, MOMENTUM - 1], curve - curve[0])


def despiked(curve: np.ndarray) -> np.ndarray:
    return gaussian_filter1d(median_filter(curve, 5, mode="nearest"), 1, mode="nearest")


def clip_thresholds(curve: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(curve, [0.05, 0.95])
    if high - low < _LEAST_RANGE:
        return FIXED_THRESHOLDS
    return _inset(low, high, _CLIP_MARGIN)


def training_thresholds(mean_of_pose2: float, mean_of_pose1: float) -> tuple[float, float]:
    """Half of the salient poses fall short of their mean, so the thresholds lie a little inside the means."""
    return _inset(min(mean_of_pose2, mean_of_pose1), mean_of_pose1, _TRAINING_MARGIN)


def _inset(low: float, high: float, margin: float) -> tuple[float, float]:
    return low + margin * (high - low), high - margin * (high - low)


def trigger(curve: np.ndarray, lower: float, upper: float) -> tuple[Repetition, ...]:
    """Pose I is reached above `upper` and pose II below `lower`. Whichever comes first starts each one."""
    side = (curve > upper).astype(int) - (curve < lower)  # 1 in pose I, -1 in pose II, and 0 between
    reached = np.flatnonzero(side)
    entries = reached[np.diff(side[reached], prepend=0) != 0]  # into one pose from the other
    # The furthest frame of each visit to a pose. The two poses take turns.
    extremes = [
        int(entry + (side[entry] * curve[entry:until]).argmax())
        for entry, until in pairwise([*entries, len(curve)])
    ]
    starts, turns = extremes[::2], extremes[1::2]
    ends = [*starts[1:], len(curve) - 1]
    repetitions = []
    for start, turn, end in zip(starts, turns, ends, strict=False):  # a last start may have no turn
        pose1, pose2 = (start, turn) if side[start] > 0 else (turn, start)
        repetitions.append(Repetition(start, end, pose1, pose2))
    return tuple(repetitions)

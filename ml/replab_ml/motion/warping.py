"""Dynamic time warping, in time and memory that grow with the clips' length rather than its square."""

from math import ceil

import numpy as np
from dtaidistance import dtw_ndim

from replab_ml.time_series import smooth

_COARSE = 2000  # frames a side: the largest table holds its square, 32 MB
_PIECE = 500  # frames of both sides together that one refining step settles
_STEP_COST = 3.0  # in the values' unit; it keeps an even pace while both sides hold still


def warping_path(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(steps, 2): the matching rows of two (frames, columns) arrays, from both starts to both ends."""
    if len(first) * len(second) <= _COARSE**2:
        return _exact_path(first, second)
    strides = np.array([ceil(len(side) / _COARSE) for side in (first, second)])
    thinned = (
        smooth(side, stride // 2)[::stride] for side, stride in zip((first, second), strides, strict=True)
    )
    guide = _exact_path(*thinned) * strides
    guide[-1] = len(first) - 1, len(second) - 1
    return _refined(first, second, guide, max(_PIECE, 2 * strides.sum()))


def _refined(first: np.ndarray, second: np.ndarray, guide: np.ndarray, piece: int) -> np.ndarray:
    """Aims two pieces ahead on the guide and keeps one, so that no rough point of the guide is kept."""
    travelled, at = guide.sum(axis=1), guide[0]
    parts: list[np.ndarray] = []
    while True:
        aim = np.maximum(guide[min(np.searchsorted(travelled, at.sum() + 2 * piece), len(guide) - 1)], at)
        part = at + _exact_path(first[at[0] : aim[0] + 1], second[at[1] : aim[1] + 1])
        if (aim == guide[-1]).all():
            return np.concatenate([*parts, part])
        parts.append(part[: len(part) // 2])
        at = part[len(part) // 2]


def _exact_path(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    sides = (np.array(side, np.float64, order="C") for side in (first, second))
    return np.array(dtw_ndim.warping_path(*sides, penalty=_STEP_COST, use_c=True))

"""Dynamic time warping, in time and memory that grow with the clips' length rather than its square."""

from math import ceil

import numpy as np

from replab_ml.time_series import smooth

_COARSE = 2000  # frames a side: the largest table holds its square, 32 MB
_PIECE = 500  # frames of both sides together that one refining step settles
_WAIT_COST = 3.0**2  # of a step on one side alone; it keeps an even pace while both sides hold still


def warping_path(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(steps, 2): the matching rows of two (frames, columns) arrays, from both starts to both ends."""
    # Paths can tie, so a pair is always aligned in the same order, whichever way round it is given.
    if (len(first), first.sum()) > (len(second), second.sum()):
        return warping_path(second, first)[:, ::-1]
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
        ahead = min(np.searchsorted(travelled, at.sum() + 2 * piece), len(guide) - 1)
        aim = np.maximum(guide[ahead], at)  # the path may already be past the guide on one side
        part = at + _exact_path(first[at[0] : aim[0] + 1], second[at[1] : aim[1] + 1])
        if (aim == guide[-1]).all():
            return np.concatenate([*parts, part])
        parts.append(part[: len(part) // 2])
        at = part[len(part) // 2]


def _exact_path(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    least = _least_costs(first.astype(np.float64), second.astype(np.float64)).item
    row, column = len(first) - 1, len(second) - 1
    path = [(row, column)]
    while row and column:
        both = least(row - 1, column - 1)
        first_alone = least(row - 1, column) + _WAIT_COST
        second_alone = least(row, column - 1) + _WAIT_COST
        if both <= first_alone and both <= second_alone:
            row, column = row - 1, column - 1
        elif first_alone <= second_alone:
            row -= 1
        else:
            column -= 1
        path.append((row, column))
    path += [(earlier, 0) for earlier in reversed(range(row))]
    path += [(0, earlier) for earlier in reversed(range(column))]
    return np.array(path[::-1])


def _least_costs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(first's frames, second's frames): the least sum of squared distances on a path to each pair.

    A path enters a row from the one above, and may then run along it. With `along` the running sum of the
    costs of such steps, entering at k and running to j costs entered[k] + along[j] - along[k]. So the best
    over every k is a running minimum, and a whole row takes a few array operations.
    """
    table = first @ (-2 * second.T)
    table += np.square(first).sum(axis=1)[:, None]
    table += np.square(second).sum(axis=1)
    entered = np.full(len(second), np.inf)
    entered[0] = 0
    for row in table:
        along = (row + _WAIT_COST).cumsum()
        row += entered
        row -= along
        np.minimum.accumulate(row, out=row)
        row += along
        np.add(row, _WAIT_COST, out=entered)
        np.minimum(entered[1:], row[:-1], out=entered[1:])
    return table

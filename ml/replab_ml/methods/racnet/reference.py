"""What RACnet is taught from a clip's cycles: the target curve and the reference matrix. No torch here."""

from collections.abc import Sequence

import numpy as np

Cycles = Sequence[tuple[int, int]] | np.ndarray
RADIUS = 4
DECAY = 0.8
SHOWN_SIZE = 256
BELL_SIGMAS = 6  # in a whole cycle
_FAR = 128  # the distance of a cell with no 1 near it; a byte has room for it to grow
_ROWS_AT_ONCE = 32  # `take` widens its indices, which is quick only within the cache
_VALUE_AT = np.where(np.arange(256) < _FAR, DECAY ** np.arange(256), 0).astype(np.float32)


def target_curve(cycles: np.ndarray, frames: int, target: str, sigma: float) -> np.ndarray:
    """(frames,), 1 at each peak. `cycles` is (cycles, 2), and may lie between frames or past either end."""
    starts, ends = cycles[:, :1], cycles[:, 1:]
    if target == "start":
        spread = (np.arange(frames) - starts.clip(0)) / sigma
    else:
        spread = (np.arange(frames) - (starts + ends) / 2) / np.maximum((ends - starts) / BELL_SIGMAS, 0.5)
    return np.exp(-np.square(spread).min(axis=0, initial=np.inf) / 2).astype(np.float32)


def reference_matrix(cycles: Cycles, frames: int, radius: int = RADIUS) -> np.ndarray:
    """(frames, frames): 1 on the diagonal, and on the line that aligns each pair of cycles.

    Up to `radius` rows and columns from a 1, it is `DECAY` to the power of the Manhattan distance.
    """
    # A margin takes the points that lie outside, and lets rows and columns both be shifts of one flat array.
    margin = radius + 1
    width = frames + 2 * margin
    distance = np.full((width, width), _FAR, np.uint8)
    inside = slice(margin, margin + frames)
    rows, columns = ((axis + margin).clip(0, width - 1) for axis in _lines(cycles))
    marked = np.full_like(distance, _FAR)
    marked.ravel()[rows * width + columns] = 0
    distance[inside, inside] = marked[inside, inside]
    np.fill_diagonal(distance[inside, inside], 0)
    # Each round, a cell takes a neighbour's distance plus 1, if that is less than its own.
    flat, further = distance.ravel(), marked.ravel()  # `marked` is done with, and lends its memory
    for shift in (1, width):  # to the next column, then to the next row
        for _ in range(radius):
            np.add(flat, 1, out=further)
            np.minimum(flat[shift:], further[:-shift], out=flat[shift:])
            np.minimum(flat[:-shift], further[shift:], out=flat[:-shift])
    matrix = np.empty((frames, frames), np.float32)
    for top in range(0, frames, _ROWS_AT_ONCE):
        band = slice(top, top + _ROWS_AT_ONCE)
        _VALUE_AT.take(distance[inside, inside][band], out=matrix[band], mode="wrap")
    return matrix


def shown_reference(cycles: Cycles, frames: int) -> np.ndarray:
    """The reference matrix at the size of `Model.similarity`, however long the clip."""
    size = min(frames, SHOWN_SIZE)
    scale = size / max(frames, 1)
    return reference_matrix(np.asarray(cycles) * scale, size, round(RADIUS * scale))


def _lines(cycles: Cycles) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of the points from each pair's two starts to its two ends."""
    bounds = np.asarray(cycles, float).reshape(-1, 2).round()
    starts, ends = bounds[bounds[:, 1] >= bounds[:, 0]].T
    lengths = ends - starts
    first, second = np.indices((len(starts), len(starts))).reshape(2, -1)  # every pair of cycles
    steps = np.maximum(lengths[first], lengths[second]).astype(int)
    points = steps + 1
    # All lines lie end to end in one array, and `along` counts from 0 again at the start of each.
    line_starts = points.cumsum() - points
    along = np.arange(points.sum()) - line_starts.repeat(points)
    whole = np.maximum(steps, 1).repeat(points)
    rows, columns = (
        starts[which].repeat(points) + np.rint(along * lengths[which].repeat(points) / whole)
        for which in (first, second)
    )
    return rows.astype(int), columns.astype(int)

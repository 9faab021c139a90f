"""From the outputs of BlazePose's networks to points."""

import numpy as np

DETECTOR_PIXELS = 224
LANDMARKER_PIXELS = 256
POINT_COUNT = 35  # the 33 joints, then the two alignment points
HEATMAP_CELLS = 64

_CELL = LANDMARKER_PIXELS // HEATMAP_CELLS  # pixels
_REACH = 4  # cells
_POINTS = np.arange(POINT_COUNT)[:, None, None]
# For each cell along one axis, the 9 around it. Those past the edge repeat the edge, and weigh nothing.
_AROUND = np.arange(HEATMAP_CELLS)[:, None] + np.arange(-_REACH, _REACH + 1)
_WINDOWS = _AROUND.clip(0, HEATMAP_CELLS - 1)
_IS_INSIDE = _AROUND == _WINDOWS
# (64, 9, 2): 1 and the cell's place in pixels. A product with the heat gives its sum and its moment at once.
_WEIGHTS = np.stack([_IS_INSIDE, _IS_INSIDE * _AROUND * _CELL], axis=2, dtype=np.float64)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def refine(points: np.ndarray, heatmaps: np.ndarray) -> np.ndarray:
    """Move (35, 2) points to the centroids of the (64, 64, 35 or more) logits around them, if confident.

    It gives the (35,) highest heat around each point, from 0 to 1.
    """
    cells = (points * (1 / _CELL)).astype(np.intp)
    windows = _WINDOWS.take(cells, axis=0, mode="clip")  # (35, 2, 9)
    columns, rows = windows[:, 0], windows[:, 1]
    logits = heatmaps[rows[:, None, :], columns[:, :, None], _POINTS]  # (35, along x, along y)
    peaks = logits.max(axis=(1, 2))
    is_in_crop = (windows[:, :, _REACH] == cells).all(axis=1)  # outside it, the middle cell was clipped
    confident = (peaks >= 0) & is_in_crop
    along_x, along_y = _WEIGHTS.take(cells.T, axis=0, mode="clip")
    # (35, 2, 2): [i, j] is the sum of heat × xⁱ × yʲ.
    sums = along_x.swapaxes(1, 2) @ sigmoid(logits) @ along_y
    heat, x_moment, y_moment = sums[:, 0, 0], sums[:, 1, 0], sums[:, 0, 1]
    np.divide(x_moment, heat, out=points[:, 0], where=confident)
    np.divide(y_moment, heat, out=points[:, 1], where=confident)
    return sigmoid(peaks)

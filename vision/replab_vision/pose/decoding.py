"""From the outputs of BlazePose's networks to points."""

import numpy as np

DETECTOR_PIXELS = 224
LANDMARKER_PIXELS = 256
POINT_COUNT = 35  # the 33 joints, then the two alignment points
HEATMAP_CELLS = 64

_CELL = LANDMARKER_PIXELS // HEATMAP_CELLS
_POINTS = np.arange(POINT_COUNT)[:, None, None]
# For each cell along one axis, the 9 around it. Those past the edge repeat the edge, and weigh nothing.
_AROUND = np.arange(HEATMAP_CELLS)[:, None] + np.arange(-4, 5)
_WINDOWS = _AROUND.clip(0, HEATMAP_CELLS - 1)
_WEIGHTS = np.stack([np.ones_like(_AROUND), _AROUND * _CELL], axis=2) * (_AROUND == _WINDOWS)[..., None] * 1.0


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def refine(points: np.ndarray, heatmaps: np.ndarray) -> np.ndarray:
    """Move (35, 2) points to the centroids of the (64, 64, 35 or more) logits around them, if confident.

    It gives the (35,) highest heat around each point, from 0 to 1.
    """
    cells = (points * (1 / _CELL)).astype(np.intp)
    windows, weights = _WINDOWS.take(cells, 0, mode="clip"), _WEIGHTS.take(cells, 0, mode="clip")
    logits = heatmaps[windows[:, 1, None, :], windows[:, 0, :, None], _POINTS]  # (35, along x, along y)
    peaks = logits.max(axis=(1, 2))
    confident = (peaks >= 0) & (windows[:, :, 4] == cells).all(axis=1)
    # (35, 4): the heat's sum, then the sums of heat times y, x and both.
    sums = (weights[:, 0].swapaxes(1, 2) @ sigmoid(logits) @ weights[:, 1]).reshape(-1, 4)
    np.divide(sums[:, 2:0:-1], sums[:, :1], points, where=confident[:, None])
    return sigmoid(peaks)

"""From the outputs of BlazePose's networks to points."""

import numpy as np

DETECTOR_PIXELS = 224
LANDMARKER_PIXELS = 256
POINT_COUNT = 35  # the 33 joints, then the two alignment points
HEATMAP_CELLS = 64

_REACH = np.arange(-4, 5)  # a 9 × 9 window of heatmap cells
_CELL = LANDMARKER_PIXELS // HEATMAP_CELLS
_POINTS = np.arange(POINT_COUNT)[:, None, None]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def refine(points: np.ndarray, heatmaps: np.ndarray) -> None:
    """Move (35, 2) points to the centroids of the (64, 64, 35 or more) logits around them, if confident."""
    cells = (points * (1 / _CELL)).astype(np.intp)
    window = cells[:, :, None] + _REACH  # (35, x or y, 9)
    clipped = np.minimum(np.maximum(window, 0), HEATMAP_CELLS - 1)
    inside = window == clipped
    heat = sigmoid(heatmaps[clipped[:, 1, :, None], clipped[:, 0, None, :], _POINTS])
    heat *= inside[:, 1, :, None] & inside[:, 0, None, :]
    confident = (heat.max(axis=(1, 2)) >= 0.5) & inside[:, 0, 4] & inside[:, 1, 4]
    margins = np.stack([heat.sum(axis=1), heat.sum(axis=2)], axis=1)
    np.divide((margins * window).sum(axis=2) * _CELL, margins.sum(axis=2), points, where=confident[:, None])

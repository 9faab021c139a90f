"""From the outputs of BlazePose's networks to points."""

import numpy as np

DETECTOR_PIXELS = 224
LANDMARKER_PIXELS = 256
POINT_COUNT = 35  # the 33 joints, then the two alignment points
HEATMAP_CELLS = 64

_MERGE_OVERLAP = 0.3
_REACH = np.arange(-4, 5)  # a 9 × 9 window of heatmap cells
_CELL = LANDMARKER_PIXELS // HEATMAP_CELLS
_POINTS = np.arange(POINT_COUNT)[:, None, None]


def _anchors() -> np.ndarray:
    grids = []
    for cells, per_cell in ((28, 2), (14, 2), (7, 6)):
        centres = (np.arange(cells) + 0.5) * DETECTOR_PIXELS / cells
        grids.append(np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2).repeat(per_cell, axis=0))
    return np.concatenate(grids)


_ANCHORS = _anchors()


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def best_detection(boxes: np.ndarray, logits: np.ndarray) -> np.ndarray | None:
    """(2, 2) alignment points in the detector's pixels, from (2254, 12) boxes and (2254,) logits."""
    likely = np.flatnonzero(logits >= 0)
    if not len(likely):
        return None
    boxes, anchors, scores = boxes[likely], _ANCHORS[likely], sigmoid(logits[likely])
    best = scores.argmax()
    low, high = anchors + boxes[:, :2] - boxes[:, 2:4] / 2, anchors + boxes[:, :2] + boxes[:, 2:4] / 2
    shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(axis=1)
    areas = boxes[:, 2:4].prod(axis=1)
    same = shared > _MERGE_OVERLAP * (areas + areas[best] - shared)
    same[best] = True
    points = boxes[:, 4:8].reshape(-1, 2, 2) + anchors[:, None]
    return np.average(points[same], axis=0, weights=scores[same])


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

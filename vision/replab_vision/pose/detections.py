"""From the detector's outputs to the people that it proposes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from replab_vision.pose.decoding import DETECTOR_PIXELS, sigmoid

MIN_SCORE = 0.5
MOST_PEOPLE = 8
_SAME_FACE = 0.3  # intersection over union

PENALTIES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "gaussian": lambda overlap: np.exp(-(overlap**2) / 0.5),
    "linear": lambda overlap: np.where(overlap > _SAME_FACE, 1 - overlap, 1),
    "exponential": lambda overlap: np.where(overlap > _SAME_FACE, np.exp(_SAME_FACE - overlap), 1),
}
"""Soft non-maximum suppression: what is left of a box's score, by its overlap with a better box."""
DEFAULT_PENALTY = "gaussian"


def _anchors() -> np.ndarray:
    """(2254, 2): the centre of the cell that each of the detector's boxes is measured from, in its pixels."""
    grids = []
    for cells, per_cell in ((28, 2), (14, 2), (7, 6)):
        centres = (np.arange(cells) + 0.5) * DETECTOR_PIXELS / cells
        grids.append(np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2).repeat(per_cell, axis=0))
    return np.concatenate(grids)


ANCHORS = _anchors()


@dataclass(frozen=True, eq=False)
class Face:
    alignment: np.ndarray  # (2, 2): the middle of its body's hips, and a point above the head
    logit: float


def propose(boxes: np.ndarray, logits: np.ndarray, penalty: str = DEFAULT_PENALTY) -> list[Face]:
    """Each person's face, in the detector's pixels, from (2254, 12) boxes. MediaPipe takes the first."""
    likely = np.flatnonzero(sigmoid(logits) >= MIN_SCORE)
    boxes, anchors, scores = boxes[likely], ANCHORS[likely], sigmoid(logits[likely])
    # A box is its centre, its size and four points, of which the first two are the alignment points.
    centres, sizes = anchors + boxes[:, :2], boxes[:, 2:4]
    alignments = anchors[:, None] + boxes[:, 4:8].reshape(-1, 2, 2)
    low, high, areas = centres - sizes / 2, centres + sizes / 2, sizes.prod(axis=1)
    people: list[Face] = []
    while len(people) < MOST_PEOPLE and (scores >= MIN_SCORE).any():
        best = scores.argmax()
        shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(axis=1)
        overlap = shared / np.maximum(areas + areas[best] - shared, 1e-6)
        overlap[best] = 1
        same = (scores >= MIN_SCORE) & (overlap > _SAME_FACE)
        alignment = np.average(alignments[same], axis=0, weights=scores[same])
        people.append(Face(alignment, float(logits[likely[best]])))
        scores = scores * PENALTIES[penalty](overlap)
        scores[best] = 0
    return people

"""Whether a rhythm belongs to something that moves in the picture.

Correlation is blind to size, so a codec's flicker and what is left of a swaying camera repeat perfectly.
"""

from collections.abc import Sequence

import numpy as np

from replab_ml.methods.base import Repetition
from replab_ml.methods.cadence.signals import Box, cell_velocities, cells_in, grey_change
from replab_vision.flow.sequence import Flow

_PAIRS = 5  # of neighbouring repetitions that are measured
_CELLS = 4  # that move most
_LEAST_TRAVEL = 0.025  # cells: a sixth of a pixel in the picture that flow is found in
_OF_SWAY, _OF_PAN = 0.16, 0.04  # shares of the camera's travel that the flow's errors can reach
_CLEAR_CHANGE = 1.0  # of brightness, in `grey_change`'s units


def is_visible(flow: Flow, repetitions: Sequence[Repetition], box: Box | None) -> bool:
    if len(repetitions) == 1:
        repetitions = [*repetitions, *repetitions]
    firsts = np.unique(np.linspace(0, len(repetitions) - 2, _PAIRS).astype(int))
    return bool(np.median([_margin(flow, repetitions[first : first + 2], box) for first in firsts]) >= 1)


def _margin(flow: Flow, pair: Sequence[Repetition], box: Box | None) -> float:
    """How far the liveliest cells swing in step with two repetitions, over how far errors could."""
    frames = np.concatenate([np.arange(each.start, each.end) + 1 for each in pair])
    phase = np.concatenate([np.linspace(0, 1, each.end - each.start, endpoint=False) for each in pair])
    wave = np.exp(-2j * np.pi * phase).astype(np.complex64)
    wave = (wave - wave.mean()) / 4  # so that a velocity's product with it is about a stroke's length
    part = flow[frames]
    travel = np.linalg.norm(np.abs(wave @ cell_velocities(part)), axis=0)
    seen = (np.abs(wave @ grey_change(part)) / _CLEAR_CHANGE).clip(0, 1)
    _, rows, columns = flow.grey.shape
    swings = (travel * seen)[cells_in(box, rows, columns)]
    swing = np.sort(swings)[-_CELLS:].mean()
    pan = part.camera.mean(axis=0)
    # The camera's travel in each of the pair's four strokes.
    swayed = np.hypot(*(part.camera - pan).T).sum() / 4
    panned = np.hypot(*pan) * len(frames) / 4
    return float(swing / (_LEAST_TRAVEL + _OF_SWAY * swayed + _OF_PAN * panned))

"""Where a recording jumps from one shot to another."""

import numpy as np

from replab_ml.counting.result import Footage
from replab_ml.methods.cadence.components import blocks
from replab_ml.time_series import bridge_gaps, smooth

SHORTEST_SHOT = 40  # frames
GREY_JUMP = 12  # levels, on average over the picture
_POSE_JUMP = 0.5  # of the body's size
SUDDEN = 4  # times the change in the frames around
_REACH = 10  # frames


def scene_cuts(footage: Footage) -> list[int]:
    """The first frame of each new shot. With no pixels, a body that is suddenly elsewhere shows it."""
    if footage.flow is not None:
        jumps = np.zeros(len(footage), np.float32)
        for block in blocks(len(footage)):
            changes = np.abs(np.diff(footage.flow.grey[block].astype(np.int16), axis=0))
            jumps[block][1:] = changes.mean(axis=(1, 2)) / GREY_JUMP
    elif footage.body is not None:
        points = bridge_gaps(footage.body.landmarks[..., :2].reshape(len(footage), -1), footage.body.found)
        points = points.reshape(len(footage), -1, 2)
        sizes = np.linalg.norm(points.std(axis=1), axis=1) + 1e-9
        moves = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=2).mean(axis=1)
        jumps = moves / sizes / _POSE_JUMP
    else:
        return []
    return np.flatnonzero((jumps > 1) & (jumps > SUDDEN * smooth(jumps, _REACH))).tolist()

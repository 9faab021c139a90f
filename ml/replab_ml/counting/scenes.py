"""Where a recording jumps from one shot to another."""

import numpy as np

from replab_ml.counting.result import Footage
from replab_ml.methods.cadence.components import blocks
from replab_ml.time_series import bridge_gaps, smooth
from replab_vision.flow.sequence import Flow
from replab_vision.pose.sequence import PoseSequence

SHORTEST_SHOT = 40  # frames
GREY_JUMP = 12  # levels, on average over the picture
_POSE_JUMP = 0.5  # of the body's size
SUDDEN = 4  # times the change in the frames around
_REACH = 10  # frames


def scene_cuts(footage: Footage) -> list[int]:
    """The first frame of each new shot. With no pixels, a body that is suddenly elsewhere shows it."""
    if footage.flow is not None:
        jumps = _grey_jumps(footage.flow)
    elif footage.body is not None:
        jumps = _pose_jumps(footage.body)
    else:
        return []
    return np.flatnonzero((jumps > 1) & (jumps > SUDDEN * smooth(jumps, _REACH))).tolist()


def _grey_jumps(flow: Flow) -> np.ndarray:
    """(frames,): the change into each frame, where 1 is enough for a cut."""
    jumps = np.zeros(len(flow), np.float32)
    for block in blocks(len(flow)):
        changes = np.abs(np.diff(flow.grey[block].astype(np.int16), axis=0))
        jumps[block.start + 1 : block.stop] = changes.mean(axis=(1, 2)) / GREY_JUMP
    return jumps


def _pose_jumps(body: PoseSequence) -> np.ndarray:
    """(frames,): the joints' move into each frame, where 1 is enough for a cut."""
    points = bridge_gaps(body.landmarks[..., :2].reshape(len(body), -1), body.found).reshape(len(body), -1, 2)
    sizes = np.linalg.norm(points.std(axis=1), axis=1) + 1e-9
    moves = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=2).mean(axis=1)
    return moves / sizes / _POSE_JUMP

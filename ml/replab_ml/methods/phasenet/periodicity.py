"""The principal component: a clip's own main movement, found without knowing the action."""

import numpy as np

from replab_ml.methods.phasenet.features import two_sided_features
from replab_ml.methods.phasenet.signals import movement, tempered
from replab_ml.time_series import despike

WINDOW = 512  # frames that share one direction of movement
_HOP = WINDOW // 4
_LAG = 2  # frames: a movement outlasts this, and the tracker's jitter does not


def main_movement(body: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(joints, 3, frames with a pose) to (frames,) from -1 to 1. Its sign means nothing."""
    shapes = two_sided_features(body)
    moves = np.zeros((len(found), shapes.shape[1]), np.float32)
    moves[found] = despike(shapes)
    moves = movement(moves, found)
    moves = tempered(moves, (moves * moves).sum(axis=1, keepdims=True), found)

    curve, weights = np.zeros((2, len(found)), np.float32)
    taper = np.hanning(WINDOW).astype(np.float32) + 0.01
    for start in range(-_HOP, max(len(found) - 2 * _HOP, 1), _HOP):
        span = slice(max(start, 0), start + WINDOW)
        part = moves[span]
        overhang = span.start - start  # the first window starts before the clip
        weight = taper[overhang : overhang + len(part)]
        along = part @ _direction(part * np.sqrt(weight)[:, None])
        if along @ curve[span] < 0:  # its sign is arbitrary, so it is made to agree with the windows before
            along = -along
        curve[span] += weight * along
        weights[span] += weight
    return curve / weights


def _direction(moves: np.ndarray) -> np.ndarray:
    """The unit vector along which `moves` are most like themselves a moment later."""
    jitter = np.square(np.diff(moves, axis=0)).sum(axis=0)
    trust = (jitter + 0.3 * jitter.mean() + 1e-9) ** -0.3
    lagged = (moves[_LAG:] * trust).T @ (moves[:-_LAG] * trust)
    _, axes = np.linalg.eigh(lagged + lagged.T)  # the strongest comes last
    direction = axes[:, -1] * trust
    return direction / np.linalg.norm(direction)

"""A clip's postures as vectors, in which the movement of any action shows."""

import numpy as np

from replab_ml.motion.angles import ANGLE_JOINTS, either_side, joint_angles
from replab_ml.time_series import bridge_gaps, despike, smooth
from replab_vision.pose.sequence import PoseSequence, PoseSpace

ANGLE_COLUMNS = slice(0, len(ANGLE_JOINTS))
_BODY = np.unique(ANGLE_JOINTS[:8])  # shoulders to ankles, left and right in turn
_RADIANS_PER_SIZE = 2  # weighs places against angles
_QUIET = 0.03  # radians: a steadier column than this earns no more weight


def postures(poses: PoseSequence) -> np.ndarray:
    """(frames, columns) float32, with no gaps. At least one frame must have a pose.

    Joint angles, and the joints' places for what angles miss, such as a lean towards the camera. Depth
    is left out as too noisy.
    """
    found = poses.found
    body = poses.landmarks[:, _BODY, :2]
    across, down = (body[..., axis] - body[..., axis].mean(axis=1, keepdims=True) for axis in (0, 1))
    size = np.sqrt((across**2 + down**2).mean(axis=1, keepdims=True)) / _RADIANS_PER_SIZE + 1e-9
    pairs = np.hstack([np.radians(joint_angles(poses.landmarks[..., :2])), across / size, down / size])
    columns = [either_side(pairs)]
    if poses.space is PoseSpace.PIXELS:  # scaling removes the body's rise and fall in the picture
        left_heights, right_heights = body[:, ::2, 1], body[:, 1::2, 1]
        columns.append((left_heights + right_heights) / 2 / np.median(size[found]))
    return despike(bridge_gaps(np.hstack(columns, dtype=np.float32), found))


def steadied(vectors: np.ndarray, reach: int) -> np.ndarray:
    """Centred, and each column divided by its jitter within `reach` frames: hidden joints count less."""
    jitter = np.sqrt(np.mean((vectors - smooth(vectors, max(reach, 1))) ** 2, axis=0))
    return (vectors - vectors.mean(axis=0)) * (_QUIET / (jitter + _QUIET))


def main_axis(vectors: np.ndarray) -> np.ndarray:
    """The unit vector along which (frames, columns) vary most."""
    centred = vectors - vectors.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)  # in the order of rising variance
    return axes[:, -1]

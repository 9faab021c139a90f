"""The same poses as another camera, or a less sure pose estimator, might have seen them."""

import numpy as np
from scipy.spatial.transform import Rotation

from replab_vision.pose.skeleton import MIRRORED

_TURNS = (10, 25, 10)  # degrees, the standard deviation about x, y (the upright) and z


def centred(poses: np.ndarray) -> np.ndarray:
    """(..., 33, 3), each pose about its own middle and of unit spread in the picture."""
    poses = poses - poses.mean(axis=-2, keepdims=True)
    spread = np.sqrt(np.square(poses[..., :2]).mean(axis=(-2, -1), keepdims=True))
    return poses / np.maximum(spread, 1e-9)


def viewed_anew(shots: np.ndarray, random: np.random.Generator, jitter: float) -> np.ndarray:
    """(shots, frames, 33, 3) centred poses. Each shot is turned and maybe mirrored, and joints shake."""
    count = len(shots)
    mirror = random.random((count, 1, 1, 1)) < 0.5
    shots = np.where(mirror, shots[:, :, MIRRORED] * np.array([-1, 1, 1], np.float32), shots)
    turns = Rotation.from_euler("xyz", random.normal(0, _TURNS, (count, 3)), degrees=True).as_matrix()
    shake = random.uniform(0, jitter, (count, 1, 1, 1)) * random.standard_normal(shots.shape, np.float32)
    return (shots @ turns[:, None].astype(np.float32) + shake).astype(np.float32)

"""A clip's postures as vectors, in which the movement of any action shows."""

import numpy as np

from datasets.pose.sequence import PoseSequence
from ml.motion.angles import joint_angles
from ml.motion.signals import bridge_gaps, despike


def postures(poses: PoseSequence) -> np.ndarray:
    """(frames, columns), with no gaps. At least one frame must have a pose."""
    angles = np.radians(joint_angles(poses.landmarks[..., :2])).reshape(-1, 5, 2)
    return despike(bridge_gaps(np.hstack([angles.min(axis=2), angles.max(axis=2)]), poses.found))


def main_axis(vectors: np.ndarray) -> np.ndarray:
    """The unit vector along which (frames, columns) vary most."""
    centred = vectors - vectors.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1][:, -1]

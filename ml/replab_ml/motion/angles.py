"""The angle at each elbow, shoulder, hip, knee and ankle."""

import numpy as np

from replab_vision.pose.skeleton import JOINT, SIDES

_CORNERS = {
    "elbow": ("shoulder", "wrist"),
    "shoulder": ("elbow", "hip"),
    "hip": ("shoulder", "knee"),
    "knee": ("hip", "ankle"),
    "ankle": ("knee", "foot_index"),
}
# BlazePose's depth is noisy, but without any a limb that points at the camera flips between 0° and 180°.
_DEPTH_WEIGHT = np.array([1, 1, 0.3], np.float32)

ANGLE_NAMES = tuple(f"{side}_{joint}" for joint in _CORNERS for side in SIDES)
"""Left and right alternate, so a reshape to (..., 5, 2) pairs them."""
ANGLE_JOINTS = np.array(
    [
        [JOINT[f"{side}_{part}"] for part in (before, joint, after)]
        for joint, (before, after) in _CORNERS.items()
        for side in SIDES
    ]
)
"""(10, 3): the landmarks of each angle, with its corner in the middle."""


def joint_angles(landmarks: np.ndarray) -> np.ndarray:
    """(frames, 33, 2 or 3) to (frames, 10) degrees, where 180 is a straight limb. NaN stays NaN."""
    before, corner, after = (landmarks[:, joints] for joints in ANGLE_JOINTS.T)
    first, second = before - corner, after - corner
    lengths = np.sqrt(_dot(first, first)) * np.sqrt(_dot(second, second))
    return np.degrees(np.arccos(np.clip(_dot(first, second) / np.maximum(lengths, 1e-12), -1, 1)))


def body_angles(landmarks: np.ndarray) -> np.ndarray:
    """The joint angles by which movements are compared, from (frames, 33, 3)."""
    return joint_angles(landmarks * _DEPTH_WEIGHT)


def either_side(values: np.ndarray) -> np.ndarray:
    """Columns that alternate left and right, with each pair sorted: a lunge is the same on either leg."""
    left, right = values[..., ::2], values[..., 1::2]
    return np.stack([np.minimum(left, right), np.maximum(left, right)], axis=-1).reshape(values.shape)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("fjc,fjc->fj", first, second)

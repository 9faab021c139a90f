"""The features that take the backbone's place in `racnet-pose`."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from replab_ml.methods.augment import centred, viewed_anew
from replab_ml.methods.salient import LIMB_JOINTS
from replab_ml.time_series import bridge_gaps
from replab_vision.pose.sequence import min_max_scale
from replab_vision.pose.skeleton import BONES, JOINT, SIDES

_JOINTS = [JOINT["nose"], *LIMB_JOINTS]
_BONES = np.array([bone for bone in BONES if set(bone) <= set(_JOINTS)])
_CORNERS = np.array(
    [
        [JOINT[f"{side}_{part}"] for part in corner]
        for corner in (
            ("shoulder", "elbow", "wrist"),
            ("elbow", "shoulder", "hip"),
            ("shoulder", "hip", "knee"),
            ("hip", "knee", "ankle"),
        )
        for side in SIDES
    ]
)
_USUAL_OVER = 91  # steps
REACH = 2 * (_USUAL_OVER // 2)
"""A step's features depend on this many steps to either side."""
_JITTER = 0.04
_STILL = 0.03  # movement well below this is not magnified


def filled(poses: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Frames without a pose are blended from the nearest with one. Empty if no frame has a pose."""
    if not found.any():
        return poses[:0]
    return bridge_gaps(poses.reshape(len(poses), -1), found).reshape(poses.shape)


def seen_anew(poses: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return min_max_scale(viewed_anew(centred(poses)[None], random, _JITTER)[0])


def pose_features(poses: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(steps, 33, 3) scaled poses to (steps, features): the pose, and how it departs from the usual one."""
    bones = _unit(poses[:, _BONES[:, 0]] - poses[:, _BONES[:, 1]])
    first, corner, last = (poses[:, joints] for joints in _CORNERS.T)
    bends = np.einsum("sjc,sjc->sj", _unit(first - corner), _unit(last - corner))
    steps = len(poses)
    shape = np.concatenate(
        [2 * poses[:, _JOINTS].reshape(steps, -1) - 1, bones.reshape(steps, -1), bends], axis=1
    )
    departure = shape - uniform_filter1d(shape, _USUAL_OVER, axis=0)
    size = np.sqrt(uniform_filter1d(np.square(departure).mean(axis=1), _USUAL_OVER) + _STILL**2)[:, None]
    return np.concatenate([shape, departure / (2 * size), 4 * size, found[:, None]], axis=1, dtype=np.float32)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...c,...c->...", vectors, vectors) + 1e-4)[..., None]

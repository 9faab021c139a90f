"""What the pose network sees of one frame."""

from collections.abc import Sequence

import numpy as np

from replab_vision.pose.skeleton import JOINT, MIRRORED, SIDES

_PARTS = ("ear", "shoulder", "elbow", "wrist", "index", "hip", "knee", "ankle", "foot_index")
NAMES = ("nose", *(f"{side}_{part}" for part in _PARTS for side in SIDES))
BODY = [JOINT[name] for name in NAMES]
"""The joints that are used. The rest of the face, hands and feet only repeat their neighbours."""
AT = {name: index for index, name in enumerate(NAMES)}
MIRROR = [BODY.index(MIRRORED[joint]) for joint in BODY]


def joints(*parts: str) -> list[int]:
    return [AT[f"{side}_{part}"] for part in parts for side in SIDES]


_UPPER = [AT["nose"], *joints("ear", "shoulder", "elbow", "wrist", "hip")]
_LOWER = joints("shoulder", "hip", "knee", "ankle")
_MAIN_LIMBS = (
    ("shoulder", "elbow"),
    ("elbow", "wrist"),
    ("shoulder", "hip"),
    ("hip", "knee"),
    ("knee", "ankle"),
    ("shoulder", "wrist"),
)
_OTHER_LIMBS = (("hip", "ankle"), ("ear", "shoulder"))
_ACROSS = ("shoulder", "wrist", "hip", "ankle")  # each from the left one to the right


def _ends(limbs: Sequence[tuple[str, str]]) -> tuple[list[int], list[int]]:
    """The joints at which the limbs start, left and right in turn, and those at which they end."""
    starts, ends = zip(*limbs, strict=True)
    return joints(*starts), joints(*ends)


_MAIN_FROM, _MAIN_TO = _ends(_MAIN_LIMBS)
_FROM, _TO = _ends(_MAIN_LIMBS + _OTHER_LIMBS)
_FROM += [AT[f"left_{part}"] for part in _ACROSS]
_TO += [AT[f"right_{part}"] for part in _ACROSS]
# A joint has x, y and z. A limb has those too, and its direction in the picture.
FEATURE_COUNT = 3 * (len(BODY) + len(_UPPER) + len(_LOWER)) + 5 * len(_FROM)


def joints_first(landmarks: np.ndarray) -> np.ndarray:
    """(frames, 33, 3) to (joints, 3, frames), the order in which NumPy works on long rows."""
    return np.ascontiguousarray(landmarks[:, BODY].transpose(1, 2, 0), np.float32)


def mirrored(body: np.ndarray) -> np.ndarray:
    """(..., joints, 3, frames) as a mirror shows it."""
    return body[..., MIRROR, :, :] * np.array([-1, 1, 1], np.float32)[:, None]


def boxed(body: np.ndarray) -> np.ndarray:
    """(joints, 3, frames) scaled to -1..1 on each axis, which is all that the published poses keep."""
    low, high = body.min(axis=0), body.max(axis=0)
    return (2 * body - (low + high)) / np.maximum(high - low, 1e-6)


def pose_features(body: np.ndarray) -> np.ndarray:
    """(joints, 3, frames) in either pose space to (frames, FEATURE_COUNT).

    Each half of the body is also boxed alone, so that legs guessed off screen do not disturb the arms.
    """
    whole = boxed(body)
    limbs = whole[_TO] - whole[_FROM]
    flat = limbs[:, :2]
    directions = flat / np.sqrt((flat * flat).sum(axis=1, keepdims=True) + 1e-3)
    parts = (whole, boxed(body[_UPPER]), boxed(body[_LOWER]), limbs, directions)
    return np.concatenate([part.reshape(-1, body.shape[-1]) for part in parts]).T


def two_sided_features(body: np.ndarray) -> np.ndarray:
    """(joints, 3, frames) to (frames, features) that stay the same when left and right change places.

    The tracker often swaps the sides, and alternating lunges repeat with each leg, not each pair.
    """
    # The nose, which comes first, has no partner. Without it every joint's number is one less.
    whole, upper = boxed(body[1:]), boxed(body[_UPPER[1:]])
    limbs = (whole[np.subtract(_MAIN_TO, 1)] - whole[np.subtract(_MAIN_FROM, 1)])[:, :2]
    limbs *= 0.7 / np.sqrt((limbs * limbs).sum(axis=1, keepdims=True) + 1e-2)
    depth = 0.3 * whole[:, 2:]  # it is noisy, so it counts less
    features = []
    for part in (whole[:, :2], depth, upper[:, :2], limbs):
        left, right = part[::2], part[1::2]
        features += [(left + right) / 2, np.abs(left - right) / 2]
    return np.concatenate([each.reshape(-1, body.shape[-1]) for each in features]).T


def frame_features(poses: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """What the pose network sees: a pose, and how it differs from the person's usual one about that time.

    The difference shows the phase even from a camera angle that no training clip had.
    """
    return np.concatenate([poses, poses - usual], axis=-1)


def pair_features(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """What the classifier sees of a movement between two poses, each given by its `pose_features`."""
    return np.concatenate([(first + second) / 2, first - second], axis=-1)

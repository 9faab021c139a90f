"""COCO's 17 joints, as YOLO, MMPose and Detectron2 give them, in BlazePose's places."""

import numpy as np

from replab_vision.pose.skeleton import JOINT, JOINT_COUNT, SIDES, other_side

_PAIRED = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
COCO_NAMES = ("nose", *(f"{side}_{part}" for part in _PAIRED for side in SIDES))
COCO_COUNT = len(COCO_NAMES)
COCO_MIRRORED = tuple(COCO_NAMES.index(other_side(name)) for name in COCO_NAMES)

# Each joint that COCO lacks continues a line: from one part, through a second, and on by a share of that.
_CONTINUED = {
    "eye_inner": ("ear", "eye", 0.15),
    "eye_outer": ("ear", "eye", -0.15),
    "mouth": ("shoulder", "eye", -0.3),
    "pinky": ("elbow", "wrist", 0.28),
    "index": ("elbow", "wrist", 0.3),
    "thumb": ("elbow", "wrist", 0.12),
    "heel": ("knee", "ankle", 0.12),
    "foot_index": ("knee", "ankle", 0.25),
}


def _blend() -> np.ndarray:
    """(33, 17): each of BlazePose's joints as a weighted sum of COCO's."""
    weights = np.zeros((JOINT_COUNT, COCO_COUNT), np.float32)
    for place, name in enumerate(COCO_NAMES):
        weights[JOINT[name], place] = 1
    for side in SIDES:
        for part, (start, end, beyond) in _CONTINUED.items():
            row = weights[JOINT[f"{side}_{part}"]]
            row[COCO_NAMES.index(f"{side}_{start}")] = -beyond
            row[COCO_NAMES.index(f"{side}_{end}")] = 1 + beyond
    return weights


_BLEND = _blend()


def to_blazepose(coco: np.ndarray) -> np.ndarray:
    """(frames, 17, values) to (frames, 33, values)."""
    return _BLEND @ coco

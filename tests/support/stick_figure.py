"""A drawn figure's landmarks, for tests of what reads poses."""

import numpy as np

from replab_vision.pose.skeleton import JOINT_NAMES

# The left side's x and y, in pixels from the top of the head.
_PLACES = {
    "nose": (0, 22),
    "eye_inner": (3, 15),
    "eye": (5, 15),
    "eye_outer": (7, 15),
    "ear": (12, 18),
    "mouth": (4, 29),
    "shoulder": (30, 55),
    "elbow": (42, 100),
    "wrist": (45, 145),
    "pinky": (48, 156),
    "index": (44, 158),
    "thumb": (41, 152),
    "hip": (18, 150),
    "knee": (20, 220),
    "ankle": (21, 285),
    "heel": (19, 294),
    "foot_index": (27, 302),
}


def stick_figure(frames):
    """(frames, 33, 3) float32 pixels of someone who bobs up and down."""
    pose = []
    for name in JOINT_NAMES:
        x, y = _PLACES[name.removeprefix("left_").removeprefix("right_")]
        pose.append((320 + (-x if name.startswith("right") else x), 30 + y, y / 3 - 50))
    height = 1 + 0.1 * np.cos(np.arange(frames))
    return (np.array(pose) * np.c_[np.ones(frames), height, np.ones(frames)][:, None]).astype(np.float32)

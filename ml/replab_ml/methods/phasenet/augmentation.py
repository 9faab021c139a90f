"""Many views of a few poses, and made-up movements that are none of the known actions.

Arrays are (2, joints, 3, pairs): both poses of a pair are seen through the same camera.
"""

import numpy as np

from replab_ml.methods.phasenet.examples import centred
from replab_ml.methods.phasenet.features import AT, MIRROR, NAMES, joints, mirrored

Rng = np.random.Generator
_Plane = tuple[int, int]  # two axes, of x (across), y (down) and z (depth)
_ROLL, _PITCH, _YAW = (0, 1), (1, 2), (0, 2)
_LEGS, _ARMS = joints("knee", "ankle", "foot_index"), joints("elbow", "wrist", "index")
_TRUNK = [AT["nose"], *joints("ear", "shoulder"), *_ARMS]
_DEPTH = 0.4  # BlazePose's z, scaled by this, is about as deep as the body really is
_FLAT_SHARE = 0.15
_STANDING = {  # the left side of a person who faces the camera, in metres
    "nose": (0.0, -0.68, -0.1),
    "ear": (0.075, -0.7, 0.0),
    "shoulder": (0.18, -0.5, 0.0),
    "elbow": (0.22, -0.23, 0.01),
    "wrist": (0.23, 0.01, -0.04),
    "index": (0.23, 0.09, -0.06),
    "hip": (0.1, 0.0, 0.0),
    "knee": (0.1, 0.41, 0.0),
    "ankle": (0.1, 0.8, 0.04),
    "foot_index": (0.12, 0.88, -0.1),
}
_CHAINS = {  # a joint, and those that move when it bends
    "shoulder": ("elbow", "wrist", "index"),
    "elbow": ("wrist", "index"),
    "hip": ("knee", "ankle", "foot_index"),
    "knee": ("ankle", "foot_index"),
}


def _normal(rng: Rng, *shape: int) -> np.ndarray:
    return rng.standard_normal(shape, np.float32)


def _uniform(rng: Rng, *shape: int) -> np.ndarray:
    return rng.random(shape, np.float32)


def _turn(points: np.ndarray, plane: _Plane, angle: np.ndarray) -> None:
    """In place."""
    first, second = plane
    cos, sin = np.cos(angle), np.sin(angle)
    u, v = points[..., first, :], points[..., second, :]
    points[..., first, :], points[..., second, :] = u * cos - v * sin, u * sin + v * cos


def with_true_depth(bodies: np.ndarray) -> np.ndarray:
    return bodies * np.array([1, 1, _DEPTH], np.float32)[:, None]


def viewed(rng: Rng, bodies: np.ndarray, freedom: np.ndarray, sided: np.ndarray) -> np.ndarray:
    """From another camera, through a tracker that errs.

    For each pair, `freedom` scales the camera's turn, and `sided` forbids a mirror.
    """
    count, every = bodies.shape[-1], len(NAMES)
    bodies = np.where((_uniform(rng, count) < 0.5) & ~sided, mirrored(bodies), bodies)
    # The tracker mixes up left and right: of the legs in one pose, or of the whole body in both.
    swapped_legs = bodies[:, [MIRROR[joint] for joint in _LEGS]]
    bodies[:, _LEGS] = np.where(_uniform(rng, 2, 1, 1, count) < 0.1, swapped_legs, bodies[:, _LEGS])
    bodies = np.where(_uniform(rng, count) < 0.1, bodies[:, MIRROR], bodies)
    for plane, spread in ((_YAW, 0.45), (_PITCH, 0.15), (_ROLL, 0.15)):
        _turn(bodies, plane, _normal(rng, count) * spread * freedom)
    # A person's build is the same in both poses. Jitter is not, and depth has more of it.
    build = _normal(rng, every, 3, count) * _uniform(rng, count) * 0.06
    bodies += build + _normal(rng, 2, every, 3, count) * _uniform(rng, count) * 0.08
    bodies[:, :, 2] += _normal(rng, 2, every, count) * _uniform(rng, count) * 0.1
    # Legs off screen, and an arm behind the body, are guesses.
    guess = _normal(rng, 2, 1, 3, count) + 0.6 * _normal(rng, len(_LEGS), 3, count)
    bodies[:, _LEGS] += guess * 0.35 * (_uniform(rng, count) < 0.2)
    for side in (0, 1):
        bodies[:, _ARMS[side::2]] += _normal(rng, 2, 1, 3, count) * 0.22 * (_uniform(rng, count) < 0.1)
    return _as_other_trackers_see(rng, bodies)


def _as_other_trackers_see(rng: Rng, bodies: np.ndarray) -> np.ndarray:
    """Some pairs lose their depth. Half of those also have hands and feet made up, as COCO's joints do."""
    chance = _uniform(rng, bodies.shape[-1])
    bodies[:, :, 2] *= chance >= _FLAT_SHARE
    for inner, outer, tip in (("elbow", "wrist", "index"), ("knee", "ankle", "foot_index")):
        continued = 1.28 * bodies[:, joints(outer)] - 0.28 * bodies[:, joints(inner)]
        bodies[:, joints(tip)] = np.where(chance < _FLAT_SHARE / 2, continued, bodies[:, joints(tip)])
    return bodies


def _bend(bodies: np.ndarray, joint: str, side: str, plane: _Plane, angle: np.ndarray) -> None:
    pivot = bodies[:, [AT[f"{side}_{joint}"]]]
    moving = [AT[f"{side}_{part}"] for part in _CHAINS[joint]]
    limb = bodies[:, moving] - pivot
    _turn(limb, plane, angle)
    bodies[:, moving] = limb + pivot


def other_movements(rng: Rng, starts: np.ndarray) -> np.ndarray:
    """(joints, 3, pairs) of poses to pairs in which some joints bend at random, or a cut shows a stranger."""
    count = starts.shape[-1]
    bodies = np.stack([starts, starts])
    chosen = rng.integers(len(_CHAINS) + 1, size=count)  # a joint that surely bends; the last is the trunk
    for index, joint in enumerate(_CHAINS):
        moves = (chosen == index) | (_uniform(rng, count) < 0.25)
        for plane in (_ROLL, _PITCH):
            angle = 0.35 * _normal(rng, 2, 1, count)
            angle[1] += _normal(rng, count)  # the second pose bends much further
            angle *= moves
            right_follows = rng.choice(np.array([-1, 0, 1], np.float32), count)
            _bend(bodies, joint, "left", plane, angle)
            _bend(bodies, joint, "right", plane, angle * right_follows)
    for plane in (_ROLL, _PITCH):  # bending from the hips, which are at 0
        trunk = bodies[1, _TRUNK]
        _turn(trunk, plane, 0.8 * _normal(rng, count) * (chosen == len(_CHAINS)))
        bodies[1, _TRUNK] = trunk
    strangers = np.stack([starts, np.roll(starts, 1, axis=-1)])
    return np.where(_uniform(rng, count) < 0.15, strangers, bodies)


def walking(rng: Rng, count: int) -> np.ndarray:
    """Pairs of moments in a walk, in any direction."""
    standing = np.array(
        [_STANDING[name.removeprefix("left_").removeprefix("right_")] for name in NAMES], np.float32
    )
    standing[[name.startswith("right_") for name in NAMES], 0] *= -1
    bodies = np.tile(centred(standing[..., None]), (2, 1, 1, count))
    moment = _uniform(rng, 2, 1, count) * 2 * np.pi
    stride, swing, elbow = _uniform(rng, 3, count) * np.array([[0.5], [0.45], [0.7]], np.float32)
    for side, step in (("left", moment), ("right", moment + np.pi)):
        _bend(bodies, "knee", side, _PITCH, 1.8 * stride * np.maximum(np.cos(step), 0))
        _bend(bodies, "hip", side, _PITCH, -stride * np.sin(step))
        _bend(bodies, "elbow", side, _PITCH, -elbow)
        _bend(bodies, "shoulder", side, _PITCH, swing * np.sin(step))
    _turn(bodies, _YAW, _uniform(rng, count) * 2 * np.pi)
    return bodies

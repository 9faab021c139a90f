"""A jointed figure with BlazePose's landmarks. Lengths are metres: x to its left, y down, z behind it."""

from dataclasses import astuple, dataclass

import numpy as np

from replab_vision.pose.skeleton import JOINT, JOINT_COUNT


@dataclass(frozen=True)
class Stance:
    """Angles in degrees. A limb at 0 hangs straight down."""

    lean: float = 0
    thigh_forward: float = 0
    shin_forward: float = 0
    leg_out: float = 3
    arm_forward: float = 0
    arm_out: float = 8
    elbow: float = 8


def landmarks(pose1: Stance, pose2: Stance, depth: np.ndarray) -> np.ndarray:
    """(frames, 33, 3) standing on y = 0. `depth` is 0 at `pose1` and 1 at `pose2`."""
    first, second = np.radians(astuple(pose1)), np.radians(astuple(pose2))
    lean, thigh, shin, leg_out, arm, arm_out, elbow = (first + np.outer(depth, second - first)).T
    points = np.zeros((len(depth), JOINT_COUNT, 3))
    neck = -0.52 * _limb(-lean, 0 * lean)
    head = neck * 1.38
    points[:, JOINT["nose"]] = head + np.array([0, 0, -0.11])
    for side, out in (("left", 1), ("right", -1)):
        across, ahead = np.array([out, 0, 0]), np.array([0, 0, -1])
        joints = {"hip": 0.1 * across, "shoulder": neck + 0.18 * across}
        for part, width in (("eye_inner", 0.02), ("eye", 0.033), ("eye_outer", 0.046)):
            joints[part] = head + width * across + (0, -0.03, -0.09)
        joints["ear"] = head + 0.075 * across + (0, -0.015, 0)
        joints["mouth"] = head + 0.025 * across + (0, 0.04, -0.09)
        forearm = _limb(arm + elbow, out * arm_out)
        joints["elbow"] = joints["shoulder"] + 0.29 * _limb(arm, out * arm_out)
        joints["wrist"] = joints["elbow"] + 0.26 * forearm
        for part, length, width in (("pinky", 0.08, 0.02), ("index", 0.09, -0.005), ("thumb", 0.05, -0.025)):
            joints[part] = joints["wrist"] + length * forearm + width * across
        joints["knee"] = joints["hip"] + 0.43 * _limb(thigh, out * leg_out)
        joints["ankle"] = joints["knee"] + 0.41 * _limb(shin, out * leg_out)
        joints["heel"] = joints["ankle"] - 0.04 * ahead + (0, 0.05, 0)
        joints["foot_index"] = joints["ankle"] + 0.15 * ahead + 0.03 * across + (0, 0.07, 0)
        for part, position in joints.items():
            points[:, JOINT[f"{side}_{part}"]] = position
    # It was built around the hips. Moving it in y and z keeps the feet planted instead.
    return points - points[:, [JOINT["left_foot_index"]]] * (0, 1, 1)


def as_seen(points: np.ndarray, turn_degrees: float, pixels_per_metre: float, feet: np.ndarray) -> np.ndarray:
    """In pixels, with the feet at `feet`, and z measured from the hips as BlazePose does."""
    cos, sin = np.cos(np.radians(turn_degrees)), np.sin(np.radians(turn_degrees))
    seen = points @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]) * pixels_per_metre
    seen[..., :2] += feet
    seen[..., 2] -= seen[:, [JOINT["left_hip"], JOINT["right_hip"]], 2].mean(axis=1, keepdims=True)
    return seen.astype(np.float32)


def _limb(forward: np.ndarray, out: np.ndarray) -> np.ndarray:
    """(frames, 3) unit vectors, from angles in radians."""
    return np.stack([np.sin(out), np.cos(out) * np.cos(forward), -np.cos(out) * np.sin(forward)], axis=1)

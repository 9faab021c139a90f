import numpy as np
import pytest

from replab_ml.motion.angles import ANGLE_NAMES, either_side, joint_angles
from replab_vision.pose.skeleton import JOINT


def pose(**places):
    points = np.zeros((1, 33, 2))
    for name, place in places.items():
        points[0, JOINT[name]] = place
    return dict(zip(ANGLE_NAMES, joint_angles(points)[0], strict=True))


def test_a_sitting_leg_has_right_angles_and_a_straight_arm_has_180():
    leg = {"left_hip": (0, 5), "left_knee": (4, 5), "left_ankle": (4, 9), "left_foot_index": (5, 10)}
    angles = pose(left_shoulder=(0, 0), left_elbow=(2, 2), left_wrist=(4, 4), **leg)
    left = [angles[f"left_{joint}"] for joint in ("elbow", "shoulder", "hip", "knee", "ankle")]
    assert left == pytest.approx([180, 45, 90, 90, 135], abs=1e-3)


def test_joints_on_one_spot_give_a_number_and_a_missing_pose_gives_nan():
    assert np.isfinite(list(pose().values())).all()
    assert np.isnan(joint_angles(np.full((1, 33, 3), np.nan))).all()


def test_either_side_sorts_each_pair_on_its_own():
    assert either_side(np.array([[9, 7, 1, 2]])).tolist() == [[7, 9, 1, 2]]

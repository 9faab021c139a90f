import numpy as np
import pytest

from replab_ml.motion.curve import movement_curve, turning_points
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from tests.support.movements import perform, repetition, rest, without_poses


@pytest.mark.parametrize("action", ["squat", "jumping_jack", "front_raise"])
def test_the_curve_turns_at_the_top_and_bottom_of_each_repetition(action):
    curve = movement_curve(perform([repetition(30)] * 4, action)[0])
    assert (curve.min(), curve.max()) == (0, 1)
    assert turning_points(curve) == pytest.approx(np.arange(0, 121, 15), abs=2)


def test_a_squat_is_high_when_standing():
    curve = movement_curve(perform([repetition(30)] * 2)[0])
    assert curve[30] > 0.9 > 0.1 > curve[15]


def test_frames_without_a_pose_are_nan_and_never_turning_points():
    curve = movement_curve(without_poses(perform([repetition(30)] * 4)[0], 40, 50))
    assert np.flatnonzero(np.isnan(curve)).tolist() == list(range(40, 50))
    turns = turning_points(curve)
    assert len(turns) == 9 and np.isfinite(curve[turns]).all()


def test_a_few_misdetected_frames_do_not_flatten_the_curve():
    poses, _ = perform([repetition(30)] * 8)
    poses.landmarks[100:105] = poses.landmarks[100:105, ::-1] * 5
    assert np.ptp(movement_curve(poses)[:60]) > 0.5


def test_a_still_body_has_no_turning_points():
    assert len(turning_points(movement_curve(perform([rest(90)], jitter=0.05)[0]))) == 0


@pytest.mark.parametrize("frames", [0, 1, 2, 5])
@pytest.mark.parametrize("value", [np.nan, 1])
def test_an_empty_or_tiny_clip_has_a_curve_of_its_length(frames, value):
    curve = movement_curve(PoseSequence(np.full((frames, 33, 3), value, np.float32), PoseSpace.PIXELS))
    assert (len(curve), len(turning_points(curve))) == (frames, 0)


def test_small_wiggles_are_no_turning_points():
    assert turning_points(np.array([0, 0.5, 0.45, 1, 0.95, 0.98, 0.2, 0.6])).tolist() == [0, 3, 6, 7]

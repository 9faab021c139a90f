import numpy as np
import pytest

from replab_ml.methods.base import Repetition
from replab_ml.methods.pose_level import trigger


def repetitions(*curve):
    return trigger.trigger(np.array(curve), 0.2, 0.8)


def test_both_poses_in_turn_are_one_repetition():
    assert repetitions(0.5, 0.9, 1, 0.5, 0.1, 0.5, 0.9, 0, 0.5) == (
        Repetition(2, 6, 2, 4),
        Repetition(6, 8, 6, 7),
    )


def test_a_clip_may_start_at_pose_two():
    assert repetitions(0, 1, 0) == (Repetition(0, 2, pose1=1, pose2=0),)


def test_wavering_around_one_threshold_counts_nothing():
    assert repetitions(0.9, 0.7, 0.9, 0.3, 0.9) == ()
    assert repetitions(0.5, 0.5) == ()


def test_momentum_closes_two_fifths_of_the_gap_each_frame():
    assert trigger.with_momentum(np.array([1.0, 0, 0, 1])) == pytest.approx([1, 0.6, 0.36, 0.616])


def test_thresholds_follow_a_clips_own_range_but_not_its_noise():
    shallow, still = np.tile([0.5, 0.9], 20), np.tile([0.5, 0.55], 20)
    assert trigger.clip_thresholds(shallow) == pytest.approx((0.62, 0.78))
    assert trigger.trigger(still, *trigger.clip_thresholds(still)) == ()


def test_training_thresholds_lie_a_quarter_inside_the_mean_scores():
    assert trigger.training_thresholds(0.1, 0.9) == pytest.approx((0.3, 0.7))

import numpy as np
import pytest

from replab_ml.methods.phasenet.decoding import find_repetitions
from replab_ml.methods.phasenet.evidence import Rhythm


def decoded(levels, usually_pose1=True, hidden=slice(0)):
    """Each level is ten frames from the last."""
    phase = np.interp(np.arange(10 * len(levels) - 9), 10 * np.arange(len(levels)), levels)
    change = np.diff(phase, prepend=phase[0])
    rise, fall = change.clip(0), (-change).clip(0)
    rise[hidden] = fall[hidden] = 0.05
    return find_repetitions(Rhythm(phase, rise, fall), phase, usually_pose1)


def test_neighbours_share_a_boundary_and_half_a_repetition_is_none():
    found = decoded([1, 0, 1, 0, 1, 0])
    assert [(each.start, each.end, each.pose1, each.pose2) for each in found] == [
        (0, 20, 0, 10),
        (20, 40, 20, 30),
    ]


def test_a_short_set_that_starts_in_the_unusual_pose_is_counted_from_there():
    assert [(each.pose2, each.pose1) for each in decoded([0, 1, 0, 1, 0])] == [(0, 10), (20, 30)]


@pytest.mark.parametrize(("usually_pose1", "start"), [(True, 0), (False, 10)])
def test_where_both_poses_fit_the_action_s_habit_decides(usually_pose1, start):
    assert decoded([1, 0] * 4, usually_pose1)[0].start == start


def test_a_halt_or_a_small_dip_splits_no_repetition():
    assert len(decoded([1, 0.5, 0.5, 0, 0.1, 0, 1])) == 1


def test_repetitions_expected_in_a_gap_are_spaced_out_with_low_confidence():
    found = decoded([1, 0] * 7 + [1], hidden=slice(41, 101))
    assert [each.confidence > 0.5 for each in found] == [True, True, False, False, False, True, True]

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.cadence import Cadence, CadenceSettings
from replab_ml.methods.cadence.rhythm import find_rhythm
from tests.support.bouncing import flow_of, strokes
from tests.support.exercises import exercise


def joints_of(heights, jitter=0.01):
    random = np.random.default_rng(0)
    return heights[:, None, None] * random.normal(size=(7, 2)) + random.normal(
        0, jitter, (len(heights), 7, 2)
    )


def test_cycles_keep_their_bounds_and_turns_through_a_change_of_tempo():
    periods = [30, 28, 25, 22, 19, 17, 16, 16]
    found = find_rhythm(flow_of(strokes(periods, wait=25))).repetitions
    bounds = 25 + np.cumsum([0, *periods])
    assert [each.end for each in found] == pytest.approx(bounds[1:], abs=4)
    assert [each.pose2 for each in found] == pytest.approx((bounds[:-1] + bounds[1:]) / 2, abs=2)
    assert min(each.confidence for each in found) > 0.7


def test_a_pause_belongs_to_no_repetition():
    heights = np.concatenate([strokes([15] * 5), np.zeros(90), strokes([15] * 4)])
    found = find_rhythm(flow_of(heights, noise=2)).repetitions
    assert len(found) == 9 and max(each.end - each.start for each in found) < 20


def test_a_shaking_camera_and_repeated_frames_leave_the_count_alone():
    heights = strokes([20] * 6)
    camera = np.random.default_rng(0).normal(0, 0.8, (len(heights), 2)).cumsum(axis=0)
    assert len(find_rhythm(flow_of(heights, camera=camera)).repetitions) == 6
    assert len(find_rhythm(flow_of(heights.repeat(4))).repetitions) == 6


TIME = np.arange(150)[:, None]


@pytest.mark.parametrize(
    "filming",
    [{}, {"noise": 12}, {"camera": TIME * [0.4, 0.1]}, {"camera": np.sin(TIME / [4, 6]) * 8}],
    ids=["still", "sensor noise", "pan", "swaying camera"],
)
def test_where_only_the_camera_moves_nothing_is_counted(filming):
    assert not find_rhythm(flow_of(np.zeros(len(TIME)), **filming)).repetitions


def test_a_box_chooses_between_two_things_that_move():
    flow = flow_of(strokes([15] * 8), strokes([40] * 3))
    counts = [len(find_rhythm(flow, box=box).repetitions) for box in ((0, 0, 0.45, 1), (0.55, 0, 1, 1))]
    assert counts == [8, 3]


@pytest.mark.parametrize(("period", "count"), [(5, 30), (24, 200), (400, 4)])
def test_any_skeleton_is_counted_at_any_tempo_and_length(period, count):
    assert len(find_rhythm(joints=joints_of(strokes([period] * count))).repetitions) == count


def test_jitter_does_not_set_the_tempo_and_is_no_movement():
    assert len(find_rhythm(joints=joints_of(strokes([90] * 4), jitter=0.2)).repetitions) == 4
    assert not find_rhythm(joints=joints_of(np.zeros(600))).repetitions


@settings(max_examples=20)
@given(st.integers(1, 200), st.integers(3, 60), st.floats(0, 1), st.sampled_from([0, 0.05, 2]))
@example(frames=200, period=20, lost=0, jitter=0)
def test_any_joints_give_ordered_repetitions_inside_the_clip(frames, period, lost, jitter):
    joints = joints_of(strokes([period] * 70)[:frames], jitter)
    joints[np.random.default_rng(frames).random(joints.shape[:2]) < lost] = np.nan
    rhythm = find_rhythm(joints=joints)
    assert rhythm.curve.shape == (frames,) and np.isfinite(rhythm.curve).all()
    if period >= 10 and frames >= 5 * period and not lost and not jitter:
        assert rhythm.repetitions
    assert all(0 <= each.start < each.pose2 < each.end < frames for each in rhythm.repetitions)
    assert all(before.end <= after.start for before, after in pairwise(rhythm.repetitions))


@pytest.mark.parametrize(("inputs", "count"), [("pixels", 8), ("joints", 3)])
def test_the_method_trains_on_nothing_and_counts_from_what_it_is_told(inputs, count):
    method = Cadence()
    model = method.load(method.train([], CadenceSettings(inputs), Context()), Context())
    clip = ClipInput(exercise("squat", 3)[0], flow=flow_of(strokes([20] * 8)))
    assert method.lacks([]) is None and model.predict(clip).blind.count == count

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replab_core.errors import UserError
from replab_datasets.demo.clips import demo_clips
from replab_ml.motion.repeats import find_the_rest
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from tests.support import needs_shared_data
from tests.support.movements import (
    mirrored,
    perform,
    real_clips,
    repetition,
    rest,
    with_knee_bent,
    without_poses,
)


def spans(repetitions):
    return np.array([(each.start, each.end) for each in repetitions])


@pytest.mark.parametrize("given_as", ["cycle", "poses", "both"])
def test_one_repetition_gives_every_mark_of_the_demo_within_two_frames(given_as):
    for clip in demo_clips():
        labels = clip.labels
        cycle, poses = {"cycle": labels.cycles[0]}, {"pose1": labels.pose1[0], "pose2": labels.pose2[0]}
        found = find_the_rest(clip.poses, **{"cycle": cycle, "poses": poses, "both": cycle | poses}[given_as])
        assert spans(found) == pytest.approx(np.array(labels.cycles), abs=2), clip.name
        assert [each.pose1 for each in found] == pytest.approx(labels.pose1, abs=2)
        assert [each.pose2 for each in found] == pytest.approx(labels.pose2, abs=2)
        assert min(each.confidence for each in found) > 0.7


def test_the_marked_repetition_keeps_its_frames_and_earlier_ones_are_found_too():
    poses, _ = perform([repetition(30)] * 5)
    found = find_the_rest(poses, cycle=(62, 89), pose1=63, pose2=77)
    assert len(found) == 5
    assert (found[2].start, found[2].end, found[2].pose1, found[2].pose2) == (62, 89, 63, 77)
    assert all(before.end == after.start for before, after in pairwise(found))


def test_pose_two_may_come_first():
    poses, _ = perform([repetition(30)] * 4)
    found = find_the_rest(poses, pose1=15, pose2=0)
    assert [each.pose1 for each in found] == pytest.approx([15, 45, 75, 105], abs=2)


def test_the_tempo_may_halve_or_double():
    poses, cycles = perform([repetition(frames) for frames in (40, 20, 20, 40, 80, 60)])
    assert spans(find_the_rest(poses, cycle=cycles[0])) == pytest.approx(np.array(cycles), abs=4)


def test_a_break_is_left_out_of_the_cycles():
    poses, cycles = perform([repetition(), repetition(), rest(90), repetition(), rest(40)])
    assert spans(find_the_rest(poses, cycle=cycles[0])) == pytest.approx(np.array(cycles), abs=3)


def test_a_long_wait_inside_the_marks_is_not_taken_for_the_tempo():
    poses, _ = perform([rest(200), *[repetition()] * 5])
    assert len(find_the_rest(poses, cycle=(0, 230))) == 5
    assert len(find_the_rest(poses, pose1=0, pose2=215)) == 5


@pytest.mark.parametrize("jitter", [0, 0.5, 2])
def test_a_lone_repetition_finds_nothing_in_the_jitter_after_it(jitter):
    poses, cycles = perform([repetition(), rest(600)], jitter=jitter)
    assert spans(find_the_rest(poses, cycle=cycles[0])).tolist() == [[0, 30]]


@pytest.mark.parametrize("squats", [1, 3])
def test_another_exercise_in_the_clip_is_left_alone(squats):
    parts = perform([repetition()] * squats)[0], perform([repetition()] * 4, "jumping_jack")[0]
    poses = PoseSequence(np.concatenate([part.landmarks for part in parts]), PoseSpace.PIXELS)
    assert sum(each.confidence >= 0.5 for each in find_the_rest(poses, cycle=(0, 30))) == squats


def test_a_repetition_with_left_and_right_swapped_counts():
    poses = with_knee_bent(perform([repetition()] * 4)[0], "left", 0, 121)
    poses.landmarks[60:] = mirrored(poses).landmarks[60:] * [-1, 1, 1]
    assert [each.confidence > 0.9 for each in find_the_rest(poses, cycle=(0, 30))] == [True] * 4


def test_a_shallow_or_half_seen_repetition_is_doubtful():
    poses, cycles = perform([repetition(depth=depth) for depth in (1, 1, 0.42, 1, 1, 1)])
    found = find_the_rest(without_poses(without_poses(poses, 122, 132), 139, 148), cycle=cycles[0])
    assert [each.confidence < 0.5 for each in found] == [False, False, True, False, True, False]


def test_marks_on_misdetected_poses_still_give_doubtful_repetitions_at_their_tempo():
    poses, cycles = perform([repetition()] * 6)
    poses.landmarks[:30] = poses.landmarks[30] + np.random.default_rng(0).normal(0, 40, (30, 33, 3))
    others = find_the_rest(poses, cycle=cycles[0])[1:]
    assert spans(others) == pytest.approx(np.array(cycles[1:]), abs=4)
    assert max(each.confidence for each in others) < 0.5


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ({"pose1": 3}, "Mark one cycle, or one pose I and one pose II"),
        ({"cycle": (0, 500)}, "Frame 500 is marked, and this clip has 151 frames"),
        ({"cycle": (5, 7)}, "too short"),
        ({"cycle": (30, 0)}, "too short"),
        ({"pose1": 9, "pose2": 9}, "too short"),
        ({"cycle": (62, 88)}, "Nobody was found in frames 62 to 88"),
        ({"cycle": (110, 140)}, "Nothing moves"),
    ],
)
def test_marks_that_show_no_repetition_are_refused_with_the_reason(marks, message):
    poses, _ = perform([*[repetition()] * 3, rest(60)], jitter=0)
    with pytest.raises(UserError, match=message):
        find_the_rest(without_poses(poses, 60, 90), **marks)


frame = st.integers(0, 100)


@given(st.integers(8, 40), st.integers(0, 60), st.integers(0, 30), frame, frame)
def test_any_marked_cycle_gives_ordered_repetitions_inside_the_clip(period, start, longer, pose1, pose2):
    poses, _ = perform([repetition(period)] * (100 // period + 1), jitter=3)
    cycle = start, start + min(period + longer, 40)  # it holds a whole movement, so it is never refused
    found = find_the_rest(poses, cycle=cycle, pose1=pose1, pose2=pose2)
    assert cycle in [(each.start, each.end) for each in found]
    assert all(before.end <= after.start for before, after in pairwise(found))
    assert all(0 <= each.start < each.end < len(poses) for each in found)
    for each in (each for each in found if (each.pose1, each.pose2) != (pose1, pose2)):
        assert each.start <= min(each.pose1, each.pose2) <= max(each.pose1, each.pose2) <= each.end
        assert 0 <= each.confidence <= 1


@needs_shared_data
@pytest.mark.parametrize(
    ("stem", "cycle"), [("squat_06", (11, 51)), ("squat_07", (35, 115)), ("lunge_01", (0, 86))]
)
def test_real_clips_with_cuts_and_alternating_legs_get_their_count(stem, cycle):
    clip = real_clips()[stem]
    assert len(find_the_rest(clip["poses"], cycle=cycle)) == int(clip["count"])

from dataclasses import replace

import numpy as np
import pytest

from replab import count
from replab_ml.counting import load_counter
from replab_ml.counting.report import to_json
from replab_ml.counting.result import Footage
from replab_ml.methods.base import ClipInput
from tests.support.bouncing import flow_of, strokes
from tests.support.exercises import exercise, walk


def joined(*parts):
    return replace(parts[0], landmarks=np.concatenate([part.landmarks for part in parts]))


@pytest.fixture(scope="module")
def workout():
    squats, jacks = exercise("squat", 5, wait=70)[0], exercise("jumping_jack", 7, period=25, turn=10)[0]
    return joined(squats, squats, walk(turn=90, metres_a_step=0.7), jacks)


def test_each_set_has_its_own_action_and_no_rest(workout):
    answer = count(workout, fps=30)
    assert [(each.action, each.count) for each in answer.sets] == [
        ("squat", 5),
        ("squat", 5),
        ("jumping_jack", 7),
    ]
    assert (answer.action, answer.count) == ("squat", 17)
    assert max(each.end - each.start for each in answer.repetitions) < 55
    row = to_json(answer)["repetitions"][6]
    assert (row["set"], row["action"]) == (2, "squat")
    assert (row["seconds_out"], row["seconds_back"]) == pytest.approx((2 / 3, 2 / 3), abs=0.15)
    assert row["joint"].endswith(("knee", "hip")) and row["range_of_motion"] > 40


def test_a_named_action_counts_only_its_own_sets(workout):
    assert [each.count for each in count(workout, action="jumping jacks").sets] == [7]
    assert count(workout, action="pull_up").count == 0


def test_the_wrong_action_is_never_answered_with_confidence():
    answer = count(exercise("squat", 5)[0], action="pull_up")
    assert answer.action == "pull_up" and answer.count > 0
    assert max(each.confidence for each in answer.repetitions) < 0.5


def test_pixels_carry_a_set_through_a_lost_track():
    poses = exercise("squat", 8, period=24, wait=12)[0]
    poses.landmarks[125:] = np.nan
    answer = load_counter().count(Footage(poses, flow_of(strokes([24] * 8, wait=12))[: len(poses)]))
    assert (answer.action, answer.count, answer.used) == ("squat", 8, ("poses", "pixels"))
    assert [each.pose2 for each in answer.repetitions] == pytest.approx(range(24, 200, 24), abs=4)


def test_pixels_that_disagree_lower_the_confidence():
    poses = exercise("squat", 4, period=48, wait=0)[0]

    def confidence(periods):
        answer = load_counter().count(Footage(poses, flow_of(strokes(periods))[: len(poses)]))
        return np.mean([each.confidence for each in answer.repetitions])

    assert confidence([16] * 12) < 0.8 * confidence([48] * 4)


def test_with_no_body_pixels_count_and_name_nothing():
    answer = load_counter().answers(ClipInput(flow=flow_of(strokes([20] * 6)))).blind
    assert (answer.action, answer.count, answer.used) == (None, 6, ("pixels",))


def test_another_skeleton_is_counted_by_its_rhythm(tmp_path):
    np.save(tmp_path / "mouse.npy", exercise("bow", 6)[0].landmarks[:, :25:2, :2])
    answer = count(tmp_path / "mouse.npy")
    assert (answer.action, answer.count) == (None, 6)

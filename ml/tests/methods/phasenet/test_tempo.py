from dataclasses import replace

import numpy as np
import pytest

from replab_ml.counting import load_counter
from replab_ml.methods.base import ClipInput
from replab_ml.methods.phasenet.tempo import poses_at
from replab_ml.metrics import cycle_f1
from replab_vision.pose.coco import COCO_NAMES, to_blazepose
from replab_vision.pose.skeleton import JOINT
from tests.support import needs_shared_data
from tests.support.exercises import exercise
from tests.support.movements import real_clips, without_poses


def answers(poses):
    return load_counter().model.predict(ClipInput(poses))


@pytest.mark.parametrize("period", [6, 9, 700])
def test_any_tempo_is_counted_in_the_clips_own_frames_whatever_rate_the_file_states(period):
    poses, cycles = exercise("squat", 6, period, wait=period // 2)
    answer = answers(replace(poses, timestamps=np.arange(len(poses)) / 240)).blind
    assert (answer.action, answer.count, len(answer.curve)) == ("squat", 6, len(poses))
    assert cycle_f1([[(each.start, each.end) for each in answer.repetitions]], [cycles], 0.7).f1 == 1


def test_poses_between_frames_are_blended_and_a_gap_grows_no_wider():
    poses = without_poses(exercise("squat", 1)[0], 30, 32)
    read = poses_at(poses, np.array([27.5, 29.4, 29.6, 31.4, 31.6]))
    assert read.found.tolist() == [True, True, False, False, True]
    np.testing.assert_allclose(read.landmarks[0], poses.landmarks[27:29].mean(axis=0), atol=1e-4)


def test_a_forced_action_says_how_little_the_movement_looks_like_it():
    squats = answers(exercise("squat", 5)[0])
    assert squats.blind.action_confidence == squats.by_action["squat"].action_confidence
    assert squats.blind.action_confidence > 0.7
    assert squats.by_action["pull_up"].action_confidence < 0.15


@needs_shared_data
def test_real_push_ups_count_at_a_third_of_the_rate_and_front_raises_in_slow_motion():
    clips = real_clips()
    push_ups, raises = clips["push_up_07"]["poses"], clips["front_raise_01"]["poses"]
    assert answers(poses_at(push_ups, np.arange(0, 95, 3))).blind.count == 6
    assert answers(poses_at(raises, np.arange(len(raises)).repeat(8))).blind.count == 4


@needs_shared_data
@pytest.mark.parametrize("name", ["squat_06", "lunge_01"])
def test_cocos_joints_without_depth_count_like_blazeposes(name):
    clip = real_clips()[name]
    flat = clip["poses"].landmarks[:, [JOINT[joint] for joint in COCO_NAMES]] * np.float32([1, 1, 0])
    answer = answers(replace(clip["poses"], landmarks=to_blazepose(flat))).blind
    assert answer.action == clip["action"]
    assert answer.count == pytest.approx(int(clip["count"]), abs=1)

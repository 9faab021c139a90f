from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from replab import count
from replab_core.errors import UserError
from replab_datasets.actions import STANDARD_ACTIONS
from replab_datasets.records import ClipRecord, Split
from replab_ml.counting import SHIPPED_MODEL, load_counter
from replab_ml.methods.base import Weights
from replab_ml.methods.model_file import pack_model, unpack_model
from replab_ml.methods.provenance import count_seen
from replab_ml.metrics import cycle_f1
from replab_vision.pose.npy import read_npy
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.exercises import exercise, walk


def predict(poses, action=None):
    return load_counter().predict(poses, action)


def test_the_shipped_model_is_small_and_knows_all_ten_actions():
    assert SHIPPED_MODEL.stat().st_size < 5_000_000
    assert set(load_counter().actions) == {action.name for action in STANDARD_ACTIONS}


@pytest.mark.parametrize(("action", "turn"), [("squat", 50), ("jumping_jack", 10), ("front_raise", 50)])
def test_each_repetition_is_found_with_its_poses(action, turn):
    poses, cycles = exercise(action, 6, turn=turn)
    answer = predict(poses)
    assert (answer.action, answer.count) == (action, 6)
    for found, (start, end) in zip(answer.repetitions, cycles, strict=True):
        assert (found.start, found.end, found.pose1) == pytest.approx((start, end, start), abs=5)
        assert found.pose2 == pytest.approx((start + end) / 2, abs=4)
        assert answer.curve[found.pose1] > 0.8 and answer.curve[found.pose2] < 0.2
        assert 0.6 < found.confidence <= 1


@pytest.mark.parametrize("period", [14, 90, 240])
def test_tempo_makes_no_difference(period):
    assert predict(exercise("squat", 5, period)[0]).count == 5


def test_a_fast_camera_gives_frames_of_the_clip_itself():
    poses, cycles = exercise("squat", 3, period=480, wait=200)
    answer = predict(replace(poses, timestamps=np.arange(len(poses)) / 240))
    assert cycle_f1([[(each.start, each.end) for each in answer.repetitions]], [cycles], 0.8).f1 == 1
    assert len(answer.curve) == len(poses)


def test_a_pause_and_an_empty_room_between_sets_belong_to_no_repetition():
    first, second = exercise("squat", 4, wait=150)[0], exercise("squat", 3, turn=-60)[0]
    nobody = np.full((100, 33, 3), np.nan, np.float32)
    answer = predict(replace(first, landmarks=np.concatenate([first.landmarks, nobody, second.landmarks])))
    assert answer.count == 7
    assert answer.repetitions[4].start - answer.repetitions[3].end > 230


def test_a_clip_longer_than_one_block_loses_nothing_at_the_seams():
    assert predict(exercise("squat", 430)[0]).count == 430


def test_an_action_that_it_never_learned_is_counted_and_called_unknown():
    answer = predict(exercise("bow", 7)[0])
    assert (answer.action, answer.count) == (None, 7)


@pytest.mark.parametrize(
    "poses",
    [
        exercise("squat", 0, wait=200)[0],
        walk(turn=90, metres_a_step=0.7),
        walk(turn=20, metres_a_step=0.7),
        PoseSequence(walk(turn=90, metres_a_step=0.7).scaled(), PoseSpace.SCALED),
        PoseSequence(np.full((90, 33, 3), np.nan, np.float32), PoseSpace.PIXELS),
        PoseSequence(np.ones((90, 33, 3), np.float32), PoseSpace.PIXELS),
    ],
    ids=["standing", "walking past", "walking up", "walking, scaled", "empty room", "one point"],
)
def test_without_exercise_the_count_is_zero(poses):
    answer = predict(poses)
    assert (answer.count, answer.action) == (0, None)


def test_a_named_action_is_used_in_any_spelling_and_an_unlearned_one_is_left_to_the_model():
    poses = exercise("squat", 3)[0]
    assert predict(poses, "Push Ups").action == "push_up"
    assert predict(poses, "juggling").action == "squat"


@settings(max_examples=25)
@given(st.integers(1, 400), st.floats(0, 0.9), st.sampled_from([0, 5, 60]), st.integers(0, 99))
@example(frames=200, lost=0, noise=0, seed=0)
def test_any_poses_give_ordered_repetitions_inside_the_clip(frames, lost, noise, seed):
    random = np.random.default_rng(seed)
    points = exercise("squat", 20, period=20, wait=0)[0].landmarks[:frames]
    points = (points + random.normal(0, noise, points.shape)).astype(np.float32)
    points[random.random(frames) < lost] = np.nan
    answer = predict(PoseSequence(points, PoseSpace.PIXELS), "squat")
    assert answer.count == len(answer.repetitions)
    if frames >= 200 and not lost and not noise:
        assert answer.count == pytest.approx(frames / 20, abs=1.5)
    for each in answer.repetitions:
        assert (
            0 <= each.start == min(each.pose1, each.pose2) < max(each.pose1, each.pose2) < each.end < frames
        )
    assert all(a.end <= b.start for a, b in pairwise(answer.repetitions))


def test_count_takes_a_path_and_names_what_it_cannot_use(tmp_path):
    np.save(tmp_path / "set.npy", exercise("squat", 4)[0].landmarks)
    assert count(str(tmp_path / "set.npy")).count == 4
    with pytest.raises(UserError, match=r"missing\.npy"):
        count(tmp_path / "missing.npy")
    with pytest.raises(UserError, match=r"“juggling”.*squat"):
        count(tmp_path / "set.npy", action="juggling")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"no zip", "not a RepLab model"),
        (pack_model("racnet", Weights({})), "needs pictures"),
        (pack_model("phasenet", Weights({})), "whole PhaseNet"),
        (pack_model("phasenet", Weights({"actions": ["a"], "starts_in_pose1": [True]})), "whole PhaseNet"),
    ],
)
def test_a_file_that_is_no_pose_model_is_refused_by_name(tmp_path, data, cause):
    (tmp_path / "mine.zip").write_bytes(data)
    with pytest.raises(UserError, match=rf"mine\.zip.*{cause}"):
        load_counter(tmp_path / "mine.zip")


@needs_shared_data
def test_the_shipped_model_owns_up_to_the_test_clips_that_it_saw():
    weights = unpack_model(SHIPPED_MODEL.read_bytes())[1]
    published = read_npy(SHARED_DATA / "repcount-pose" / "test_poses" / "stu8_42.npy")
    clips = [
        ClipRecord(Split.TEST, "any.mp4", poses=lambda poses=poses: poses)
        for poses in (published, exercise("squat", 2)[0])
    ]
    assert count_seen(weights, clips) == 1


@needs_shared_data
@pytest.mark.parametrize(("clip", "start", "end"), [("squat_03", 0, 150), ("squat_05", 0, 30)])
def test_a_real_person_who_waits_counts_zero(clip, start, end):
    poses = read_npy(SHARED_DATA / "reference-landmarks" / f"{clip}.npy")
    assert predict(replace(poses, landmarks=poses.landmarks[start:end])).count == 0

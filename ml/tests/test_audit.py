import hashlib
import re
from dataclasses import replace

import numpy as np
import pytest

from replab_core.progress import ignore_progress
from replab_datasets.demo.clips import demo_clips
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord
from replab_ml.audit import check_labels
from replab_vision.pose.sequence import KeyPoses
from tests.support.exercises import exercise


@pytest.fixture(scope="module")
def squat():
    made = next(demo_clips())
    return ClipRecord(made.split, made.name, 0, made.action, made.labels, poses=lambda: made.poses)


def codes(clip, **changes):
    return [found.code for found in check_labels([replace(clip, **changes)], ignore_progress)]


def test_swapped_and_alike_marks_are_found_and_right_ones_are_not(squat):
    first, second = squat.labels.pose1, squat.labels.pose2
    assert codes(squat) == []
    assert codes(squat, labels=Labels(second, first)) == ["poses-swapped"]
    assert codes(squat, labels=Labels(first, tuple(frame + 1 for frame in first))) == ["poses-alike"]


def test_the_model_has_no_opinion_on_the_poses_of_an_action_that_it_never_learned(squat):
    assert codes(squat, action="wall_sit", labels=Labels(squat.labels.pose2, squat.labels.pose1)) == []


def test_swapped_key_poses_are_found_without_a_sequence(squat):
    def with_key_poses(*salient):
        frames = [squat.labels.pose1[1], squat.labels.pose2[1]]
        key_poses = KeyPoses(squat.poses().landmarks[frames], np.array(salient, np.uint8), np.arange(2))
        return codes(squat, poses=None, key_poses=lambda: key_poses)

    assert (with_key_poses(1, 2), with_key_poses(2, 1), with_key_poses(1, 1)) == ([], ["poses-swapped"], [])


def test_a_count_is_far_from_the_models_only_when_it_is_off_by_half(squat):
    count = squat.labels.count
    assert codes(squat, labels=Labels(stated_count=count + 1)) == []
    assert codes(squat, labels=Labels(stated_count=count * 3)) == ["count-far-from-model"]


def test_a_wrong_action_is_named_and_is_the_only_finding(squat):
    poses, cycles = exercise("jumping_jack", 6, turn=10)
    starts = tuple(start for start, _ in cycles)
    labels = Labels(starts, tuple(start + 20 for start in starts), cycles)
    jacks = replace(squat, labels=labels, poses=lambda: poses)
    [found] = check_labels([jacks], ignore_progress)
    assert found.code == "wrong-action"
    assert found.message == "Its action is squat, and the model sees jumping_jack."
    assert codes(jacks, labels=None) == ["wrong-action"]
    assert codes(jacks, action="jumping_jack") == codes(jacks, action="star_jump") == []


def test_repetitions_left_unlabelled_are_found_with_their_frames(squat):
    poses, cycles = exercise("squat", 14)
    clip = replace(squat, poses=lambda: poses, labels=Labels(cycles=cycles[:9]))
    [found] = check_labels([clip], ignore_progress)
    assert found.code == "unlabelled-repetitions"
    assert [int(number) for number in re.findall(r"\d+", found.message)] == pytest.approx(
        [9, 14, 380, 580], abs=5
    )
    assert codes(clip, labels=Labels(stated_count=9)) == ["unlabelled-repetitions"]
    assert codes(clip, labels=Labels(cycles=cycles[1:])) == []


def test_what_is_cached_is_named_by_the_poses_so_that_erasing_them_finds_it(squat, settings, tmp_path):
    settings.REPLAB_CACHE = tmp_path
    codes(squat)
    [cached] = (tmp_path / "audit").iterdir()
    assert hashlib.sha256(squat.poses().to_bytes()).hexdigest() in cached.name


def test_marks_past_the_end_crash_nothing(squat):
    assert codes(squat, labels=Labels((10**6,), (10**6 + 5,))) == []

from dataclasses import replace

import numpy as np
import pytest

from replab_core.progress import ignore_progress
from replab_datasets.demo.clips import demo_clips
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord
from replab_ml.audit import check_labels
from replab_vision.pose.sequence import KeyPoses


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


def test_marks_past_the_end_crash_nothing(squat):
    assert codes(squat, labels=Labels((10**6,), (10**6 + 5,))) == []

from dataclasses import replace
from itertools import pairwise

import numpy as np

from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_ml.methods.salient import lacks_salient_poses, salient_poses
from replab_vision.pose.sequence import KeyPoses
from tests.support.demo_records import demo_records

SQUATS = [clip for clip in demo_records() if clip.action == "squat"]


def test_given_key_poses_come_before_marks_and_empty_ones_are_dropped():
    landmarks = SQUATS[0].poses().landmarks[:3].copy()
    landmarks[1] = 0
    given = KeyPoses(landmarks, np.uint8([2, 1, 1]), np.arange(3))
    [found] = salient_poses([replace(SQUATS[0], key_poses=lambda: given)])
    assert np.array_equal(found.pose1, landmarks[2:]) and np.array_equal(found.pose2, landmarks[:1])


def test_a_mark_moves_to_a_near_frame_with_a_pose_or_is_dropped():
    poses = SQUATS[0].poses()
    poses = replace(poses, landmarks=poses.landmarks.copy())
    poses.landmarks[[9, 10, *range(25, 36)]] = np.nan
    labels = Labels(pose1=(10, 30, 50), pose2=(20, 100_000))
    [found] = salient_poses([replace(SQUATS[0], poses=lambda: poses, labels=labels)])
    assert (found.frames1, found.frames2, found.derived) == ((11, 50), (20,), False)


def test_cycles_give_their_starts_and_the_frames_least_like_them():
    marked = SQUATS[0].labels
    [found] = salient_poses([replace(SQUATS[0], labels=Labels(cycles=marked.cycles))])
    assert found.derived and found.frames1 == marked.pose1
    assert np.abs(np.subtract(found.frames2, marked.pose2)).max() <= 1


def test_a_clip_whose_cycles_start_at_the_other_pose_is_brought_into_line():
    bottoms = SQUATS[0].labels.pose2
    from_the_bottom = replace(SQUATS[0], labels=Labels(cycles=tuple(pairwise(bottoms))))
    assert salient_poses([from_the_bottom, *SQUATS[1:]])[0].frames2 == bottoms[:-1]


def test_marks_without_poses_are_not_enough():
    assert "No training clip has key poses" in lacks_salient_poses(
        [ClipRecord(Split.TRAIN, "marks", labels=SQUATS[0].labels)]
    )
    assert lacks_salient_poses(SQUATS) is None

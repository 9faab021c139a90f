from itertools import islice

import cv2
import numpy as np
import pytest

from replab_vision.pose import finder
from replab_vision.pose.anchors import ANCHORS, fit_anchors
from replab_vision.pose.engines import load_engine
from replab_vision.pose.extract import extract_poses
from replab_vision.pose.sighting import Sighting
from replab_vision.pose.trust import REACH, Trust
from replab_vision.video.reader import read_frames
from replab_vision.video.writer import VideoWriter
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.hidden_faces import darkened, shrunk, write_changed
from tests.support.reference_poses import CLIPS, distance, reference_of
from tests.support.videos import write_bar_coded

QUVA = SHARED_DATA / "quva" / "videos"


def beheaded(rgb, pose, height):
    rgb[: int(pose[11:13, 1].min() - 0.03 * height)] = 255
    return rgb, pose


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "change"), [("squat_06", shrunk), ("pull_up_01", darkened), ("squat_06", beheaded)]
)
def test_a_person_whose_face_cannot_be_seen_is_found(tmp_path, name, change):
    clip = CLIPS / f"{name}.mp4"
    expected = write_changed(clip, reference_of(clip), change, tmp_path / "a.mp4", frames=30)
    poses = extract_poses(tmp_path / "a.mp4")
    assert poses.found.mean() >= 0.9
    assert distance(poses.landmarks, expected) < 0.3


@needs_shared_data
def test_a_small_person_can_be_chosen(tmp_path):
    clip = CLIPS / "squat_06.mp4"
    (expected,) = write_changed(clip, reference_of(clip), shrunk, tmp_path / "a.mp4", frames=1)
    (person,) = load_engine().people(next(read_frames(tmp_path / "a.mp4")))
    assert person.has_body(expected)


@needs_shared_data
def test_hands_that_slice_are_no_person(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 30) as writer:
        for frame in islice(read_frames(QUVA / "070_cut_pineapple.mp4"), 30):
            writer.write(cv2.resize(frame.rgb()[278:, 239:615], (480, 258)))
    assert not extract_poses(tmp_path / "a.mp4").found.any()


@needs_shared_data
def test_a_title_card_is_no_person():
    clip = CLIPS / "push_up_08.mov"
    found = [pose is not None for pose in load_engine().track(islice(read_frames(clip), 40))]
    assert not any(found[:22])
    assert all(found[24:])  # where nobody has been for a while, the detector looks at every third frame


def test_the_search_backs_off_where_there_is_nobody(tmp_path, monkeypatch):
    runs, run = [], finder._Network.run

    def noted(network, frame, crop, brighten):
        runs.append(frame.index)
        return run(network, frame, crop, brighten)

    monkeypatch.setattr(finder._Network, "run", noted)
    assert not extract_poses(write_bar_coded(tmp_path / "a.mp4", 300)).found.any()
    assert 0 < sum(index >= 150 for index in runs) < 150  # MediaPipe runs a network on every frame


def believed(clarities):
    trust, poses = Trust(), []
    for index, clarity in enumerate(clarities):
        trust.weigh(index, Sighting(np.full((35, 4), 0.5), np.full(35, clarity), is_present=True))
        trust.add(index, np.array(index))
        poses += trust.settled()
    trust.start_over()
    poses += trust.settled()
    assert len(poses) == len(clarities)
    return [int(pose) for pose in poses if pose is not None]


def test_a_track_is_believed_only_near_frames_in_which_it_is_clear():
    assert believed([0.3] * 50 + [0.6] + [0.3] * 50) == []
    assert believed([0.3] * 20 + [0.9] * 5 + [0.3] * 20) == [*range(45)]
    kept = believed([0.2] * 200 + [0.9] * 10 + [0.2] * 200)
    assert kept == [*range(kept[0], kept[-1] + 1)]
    assert (kept[0], kept[-1]) == pytest.approx((200 - REACH, 210 + REACH), abs=4)


@needs_shared_data
def test_the_anchors_are_the_k_means_of_real_key_poses():
    table = SHARED_DATA / "countix-fitness-pose" / "annotation_pose" / "train.csv"
    poses = np.loadtxt(table, delimiter=",", usecols=range(2, 101), comments=None).reshape(-1, 33, 3)
    gaps = np.abs(fit_anchors(poses)[:, None] - ANCHORS).max(axis=(2, 3))
    assert gaps.min(axis=0).max() < 0.05

from itertools import islice

import numpy as np

from replab_core.progress import ignore_progress
from replab_vision.pose import extract
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.pose.sparse import interpolated
from replab_vision.video.reader import read_frames
from tests.support import needs_shared_data
from tests.support.reference_poses import CLIPS, distance, reference_of


def test_frames_between_two_poses_lie_on_their_line_and_a_gap_stays_a_gap():
    landmarks = np.array([0, 30, np.nan, 90], np.float32)[:, None, None] * np.ones((33, 3), np.float32)
    every = interpolated(PoseSequence(landmarks, PoseSpace.PIXELS), [0, 3, 6, 9], np.arange(11) / 30)
    np.testing.assert_allclose(every.landmarks[:, 0, 0], [0, 10, 20, 30, 30, *[np.nan] * 3, 90, 90, 90], 1e-6)


@needs_shared_data
def test_every_third_frame_on_several_cores_gives_nearly_the_poses_of_every_frame(monkeypatch):
    monkeypatch.setattr(extract, "core_count", lambda: 3)
    clip = CLIPS / "squat_06.mp4"
    some = extract.track_frames(islice(read_frames(clip), 0, 61, 3), 0, ignore_progress, spread=True)
    every = interpolated(some, range(0, 61, 3), np.arange(61) / 24)
    assert every.found.all()
    assert distance(every.landmarks, reference_of(clip)[:61]) < 0.05

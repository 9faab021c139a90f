import numpy as np
import pytest
from django.urls import reverse

from replab_datasets import storage
from replab_datasets.events import poses_ready
from replab_datasets.labels import Labels
from replab_datasets.models import Role
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.videos import add_video
from replab_jobs.models import Job
from replab_vision.pose.detections import ANCHORS, PENALTIES, propose
from replab_vision.pose.engines import load_engine
from replab_vision.pose.extract import extract_poses, subject_at
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.video.stills import pick_frames
from tests.support import needs_shared_data
from tests.support.reference_poses import CLIPS
from tests.support.side_by_side import hips_x, write_side_by_side
from tests.support.videos import write_bar_coded


@pytest.mark.parametrize("penalty", PENALTIES)
def test_faces_that_overlap_are_two_people_and_boxes_of_one_face_are_one(penalty):
    boxes, logits = np.zeros((len(ANCHORS), 12)), np.full(len(ANCHORS), -9.0)
    # Faces 20 wide: the second is the first again, and the third overlaps it by 10 / 30.
    for anchor, (x, logit) in enumerate([(100, 5), (101, 1), (110, 4)]):
        centre = (x, 50) - ANCHORS[anchor]
        boxes[anchor, :8], logits[anchor] = [*centre, 20, 20, *centre, *centre], logit
    first, second = propose(boxes, logits, penalty)
    assert first.alignment[0, 0] < 104
    assert second.alignment[0, 0] == pytest.approx(110)


@needs_shared_data
def test_the_track_waits_for_its_person_and_never_takes_the_other(tmp_path):
    video, hidden = tmp_path / "two.mp4", range(15, 25)
    middle = write_side_by_side(
        video, CLIPS / "squat_06.mp4", CLIPS / "stu1_40.mp4", frames=36, hide_left=hidden
    )
    (frame,) = pick_frames(video, [30])
    left, right = (subject_at(frame, *person.middle, "two") for person in load_engine().people(frame))
    for subject in (None, left):
        poses = extract_poses(video, subject=subject)
        assert np.flatnonzero(~poses.found).tolist() == [*hidden]
        assert hips_x(poses).max() < middle
    poses = extract_poses(video, subject=right)
    assert poses.found.all()
    assert hips_x(poses).min() > middle


@needs_shared_data
def test_the_track_stays_on_one_of_two_real_people():
    poses = extract_poses(CLIPS / "quva_093_core_strength.mp4")
    torso = np.linalg.norm(poses.landmarks[:, 11, :2] - poses.landmarks[:, 23, :2], axis=1)
    assert poses.found.all()
    assert np.ptp(hips_x(poses)) < np.median(torso) / 2


@needs_shared_data
def test_a_click_on_another_person_changes_the_poses_and_nothing_else(
    api, dataset, tmp_path, run_jobs, django_capture_on_commit_callbacks
):
    middle = write_side_by_side(
        tmp_path / "two.mp4", CLIPS / "squat_06.mp4", CLIPS / "stu1_40.mp4", frames=12
    )
    clip, _ = add_video(dataset, tmp_path / "two.mp4", "two.mp4")
    run_jobs()
    clip.refresh_from_db()
    accept_labels(clip, labels := Labels(cycles=((1, 9),)))
    before, told = clip.poses, []

    job = api.post(reverse("api-people", args=[clip.pk]), {"frame": 9}).data
    run_jobs()
    left, right = Job.objects.get(pk=job["id"]).result["people"]
    assert (left["current"], right["current"]) == (True, False)

    def listen(clip_ids, **more):
        told.extend(clip_ids)

    poses_ready.connect(listen)
    api.post(reverse("api-subject", args=[clip.pk]), {"frame": 9, "x": right["x"], "y": right["y"]})
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    clip.refresh_from_db()
    assert hips_x(storage.read_poses(before)).max() < middle < hips_x(storage.read_poses(clip.poses)).min()
    assert (clip.accepted_labels, clip.video.poses, clip.pk in told) == (labels, before, True)


def test_a_choice_that_cannot_be_made_is_refused_with_the_reason(
    api, api_as, make_user, dataset, tmp_path, run_jobs
):
    clip, _ = add_video(dataset, write_bar_coded(tmp_path / "a.mp4", 3), "a.mp4")

    def choose(frame=1, x=5, client=api):
        return client.post(
            reverse("api-subject", args=[clip.pk]), {"frame": frame, "x": x, "y": 5}
        ).status_code

    assert choose() == 409  # not prepared yet
    run_jobs()
    assert choose(client=api_as(make_user("viewer", dataset, Role.VIEWER))) == 403
    assert [choose(frame=3), choose(x="NaN"), choose(), choose(), choose(x=6)] == [400, 400, 202, 202, 409]
    assert "Nobody was found at (5, 5) in frame 1 of a.mp4" in run_jobs()[0].error
    imported = PoseSequence(np.ones((3, 33, 3), np.float32), PoseSpace.SCALED)
    dataset.clips.update(poses=storage.put_bytes(imported.to_bytes()))
    assert choose() == 409

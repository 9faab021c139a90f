from dataclasses import replace

import numpy as np
import pytest

from replab_annotator.models import Suggestion
from replab_annotator.services import tracks
from replab_annotator.services.suggestions import give_suggestions
from replab_datasets import storage
from replab_datasets.events import poses_ready
from replab_datasets.models import Clip, Release, Video
from replab_jobs.models import Job
from replab_ml.counting import SHIPPED_MODEL
from replab_ml.methods.base import Repetition
from replab_ml.models import Run
from replab_vision.pose.sequence import PoseSpace
from tests.support.people import Person, marks


@pytest.fixture
def boss(api, demo):
    return Person(api, demo)


@pytest.fixture
def clip(demo):
    return demo.clips.filter(state="todo").first()


def test_a_suggestion_on_a_frame_with_no_pose_is_doubtful(boss, demo, clip, run_jobs):
    def doubted():
        boss.read(clip, "suggestions")
        run_jobs()
        return {mark["frame"]: mark["doubtful"] for mark in boss.read(clip, "suggestions")["marks"]}

    before = doubted()
    assert not any(before.values())
    poses, middle = storage.read_poses(clip.poses), sorted(before)[3]
    gap = range(middle - 4, middle + 5)
    poses.landmarks[gap] = np.nan
    demo.clips.filter(pk=clip.pk).update(poses=storage.put_bytes(poses.to_bytes()))
    assert {doubtful for frame, doubtful in doubted().items() if frame in gap} == {True}


def test_no_suggestion_lies_past_the_end_of_a_video_that_is_shorter_than_its_poses(
    boss, demo, clip, run_jobs
):
    demo.clips.filter(pk=clip.pk).update(frame_count=60)
    boss.read(clip, "suggestions")
    run_jobs()
    assert max(mark["frame"] for mark in boss.read(clip, "suggestions")["marks"]) == 59


def test_a_counts_repetitions_stay_as_the_suggestions(boss, clip, run_jobs):
    give_suggestions(clip, [Repetition(3, 20)], "cadence")
    boss.rule(order="listed")
    run_jobs()
    shown = boss.read(clip, "suggestions")
    assert (shown["model"], [mark["frame"] for mark in shown["marks"]]) == ("cadence", [3, 20])


def use_model(boss, data):
    release = Release.objects.create(dataset=boss.dataset, number=1, clip_ids=[])
    boss.rule(run=Run.objects.create(release=release, method="phasenet", model=storage.put_bytes(data)).pk)


def test_new_poses_get_suggestions_in_one_job_and_none_becomes_a_label(boss, demo, clip, run_jobs):
    for _ in range(2):
        poses_ready.send(Clip, dataset=demo, clip_ids=[clip.pk])
    assert (run_jobs(), Job.objects.count(), Suggestion.objects.count()) == (
        [],
        1,
        demo.clips.exclude(split="test").count(),
    )
    labelled = Suggestion.objects.filter(clip__state="accepted").select_related("clip").first()
    assert (labelled.count, len(labelled.curve)) == (labelled.clip.count, tracks.CARD_POINTS)
    shown = boss.read(clip, "annotation/workbench")
    assert shown["suggestions"]["model"].startswith("phasenet@")
    assert {mark["kind"] for mark in shown["suggestions"]["marks"]} == {"pose1", "pose2", "start", "end"}
    assert (shown["annotation"]["marks"], boss.submit(clip).status_code) == ([], 400)


def test_a_clip_opened_without_current_suggestions_asks_for_them_at_once(boss, demo, clip, run_jobs):
    for poses in (clip.poses, demo.clips.first().poses):
        demo.clips.filter(pk=clip.pk).update(poses=poses)
        assert boss.read(clip, "suggestions")["state"] == "waiting"
        assert Job.objects.last().queue == "interactive"
        run_jobs()
        assert boss.read(clip, "suggestions")["state"] == "ready"


def test_test_clips_get_no_suggestions_unless_the_owner_says_so(boss, demo, clip):
    held_out = demo.clips.filter(split="test").first()
    assert [boss.read(one, "suggestions")["state"] for one in (held_out, clip)] == ["off", "waiting"]
    boss.rule(suggestions="all")
    assert boss.read(held_out, "suggestions")["state"] == "waiting"
    boss.rule(suggestions="none")
    assert boss.read(clip, "annotation/workbench")["suggestions"]["state"] == "off"


def test_a_dataset_can_use_a_model_of_its_own_and_no_other(boss, clip, dataset, run_jobs):
    foreign = Run.objects.create(
        release=Release.objects.create(dataset=dataset, number=1, clip_ids=[]), model="0"
    )
    assert boss.of_dataset("labelling", "patch", run=foreign.pk).status_code == 400
    use_model(boss, SHIPPED_MODEL.read_bytes() + b"\0")
    assert run_jobs() == []
    assert boss.read(clip, "suggestions")["model"] == f"phasenet@{Run.objects.first().model[:8]}"


def test_a_model_that_fails_is_reported_and_not_tried_over_and_over(boss, clip, run_jobs):
    use_model(boss, b"not a model")
    boss.read(clip, "suggestions")
    run_jobs()
    answer = boss.read(clip, "suggestions")
    assert (answer["state"], Job.objects.filter(state="queued").count()) == ("failed", 0)
    assert f"Run {Run.objects.get().pk}" in answer["error"]


def test_a_cycle_alone_finds_cycles_and_no_poses(boss, demo):
    clip = demo.clips.first()
    cycles = clip.accepted_labels.cycles
    assert (
        "Mark one repetition first"
        in boss.post(clip, "find-the-rest", marks=marks(pose1=[3])).json()["detail"]
    )
    found = boss.post(clip, "find-the-rest", marks=marks(start=cycles[1][:1], end=cycles[1][1:])).json()[
        "marks"
    ]
    assert [mark["kind"] for mark in found] == ["start"] * len(cycles) + ["end"]


def test_the_skeleton_lies_on_the_video_even_where_scaled_poses_were_imported(clip):
    own = storage.read_poses(clip.poses)
    own.landmarks[3] = np.nan
    clip.video = Video(proxy="x", poses=storage.put_bytes(own.to_bytes()), width=480, height=360)
    clip.poses = storage.put_bytes(replace(own, landmarks=own.scaled(), space=PoseSpace.SCALED).to_bytes())
    drawn = np.frombuffer(tracks.skeleton(clip), "<i2").reshape(len(own), -1, 2)
    assert drawn[0] / tracks.FULL_SCALE * (480, 360) == pytest.approx(
        own.landmarks[0, tracks.JOINTS, :2], abs=0.1
    )
    assert (drawn[3] == tracks.NOBODY).all()
    assert tracks.movement(clip)["curve"][3] == -1

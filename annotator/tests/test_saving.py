from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from replab_annotator.services.drafts import Edit, history, save_draft
from replab_core.errors import Conflict
from replab_datasets.labels import Labels, Mark, MarkKind
from replab_datasets.models import Clip, Role
from replab_datasets.services.clips import accept_labels
from tests.support.people import ONE_CYCLE, marks


def frames(shown):
    return sorted(mark["frame"] for mark in shown["marks"])


def test_a_person_working_alone_needs_no_review(boss, clip):
    assert boss.save(clip, ONE_CYCLE, action="Squats").json() == {"version": 1}
    assert (clip.state, clip.labels, clip.action) == ("draft", None, None)
    assert boss.submit(clip).json() == {"clip_state": "accepted"}
    labels = clip.accepted_labels
    assert (labels.pose1, labels.pose2, labels.cycles, str(clip.action)) == (
        (10,),
        (25,),
        ((10, 40),),
        "squat",
    )
    assert {(mark.origin, mark.by) for mark in labels.credits} == {("placed", "owner")}


def test_a_stale_save_conflicts_and_both_sides_are_kept(boss, clip):
    boss.save(clip, marks(pose1=[1]), version=0)
    refused = boss.save(clip, marks(pose1=[2]), version=0)
    assert (refused.status_code, frames(refused.json()["current"])) == (409, [1])
    kept = boss.read(clip, "history")["results"]
    assert [(one["event"], frames(one)) for one in kept] == [("refused", [2]), ("saved", [1])]


def test_a_stale_submission_conflicts_and_a_repeated_one_is_harmless(boss, clip):
    boss.save(clip, marks(pose1=[1]))
    boss.save(clip, ONE_CYCLE)
    assert boss.submit(clip, version=1).status_code == 409
    assert [boss.submit(clip, version=2).status_code for _ in range(2)] == [200, 200]


@pytest.mark.django_db(transaction=True)
def test_of_many_saves_on_one_version_exactly_one_wins_and_none_is_lost(clip, owner):
    def save(frame, version):
        try:
            return save_draft(
                Clip.objects.get(pk=clip.pk), owner, Edit(version, [Mark(MarkKind.POSE1, frame)])
            )
        except Conflict:
            return 0
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        for version in (0, 1):
            assert sorted(pool.map(save, range(8), [version] * 8)) == [0] * 7 + [version + 1]
    assert history(clip, owner).count() == 16


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (marks(pose1=[100]), "clip0 has no frame 100: its last is 99."),
        (marks(pose1=[3, -1]), "Mark 2 needs a whole frame number"),
        (marks(pose1=[2.5]), "Mark 1 needs a whole frame number"),
        (marks(pose3=[1]), "Mark 1 needs a frame and a kind"),
        ([[1, 2]], "Mark 1 needs a frame and a kind"),
        ([{"kind": "end", "frame": 1, "model": "\t"}], "Mark 1 needs a model's name"),
        (marks(end=range(20_001)), "at most 20,000 marks"),
    ],
)
def test_bad_marks_are_refused_with_the_cause(boss, clip, given, complaint):
    response = boss.save(clip, given)
    assert (response.status_code, clip.state) == (400, "todo")
    assert complaint in response.content.decode()


def test_no_marks_are_submitted_only_when_that_is_confirmed(boss, clip):
    assert boss.submit(clip).status_code == 400
    assert (boss.submit(clip, empty=True).status_code, clip.count) == (200, 0)


def test_an_imported_mark_past_the_end_does_not_keep_others_from_being_mended(boss, clip):
    clip.labels, clip.state = Labels(pose1=(5, 140), pose2=(20,)).to_json(), "accepted"
    clip.save()
    boss.post(clip, "reopen")
    boss.label(clip, marks(pose1=[6, 140], pose2=[20]))
    assert (clip.state, clip.accepted_labels.pose1) == ("accepted", (6, 140))


def test_imported_labels_with_no_count_get_a_count_of_zero_only_when_that_is_confirmed(boss, clip):
    accept_labels(clip, Labels())
    for empty, count in ((False, None), (True, 0)):
        boss.post(clip, "reopen")
        assert (boss.submit(clip, empty=empty).status_code, clip.count) == (200, count)


def test_accepted_work_is_locked_until_reopened_and_then_stays_in_the_history(boss, clip):
    boss.label(clip)
    assert boss.save(clip, marks(pose1=[1])).status_code == 409
    stale = boss.read(clip)["version"]
    assert frames(boss.post(clip, "reopen").json()) == [10, 10, 25, 40]
    assert (clip.state, clip.count) == ("draft", 1)
    assert boss.save(clip, marks(pose1=[1]), version=stale).status_code == 409
    boss.label(clip, marks(start=[1, 5], end=[9]))
    assert clip.count == 2
    assert [frames(one) for one in boss.read(clip, "history")["results"] if one["event"] == "accepted"] == [
        [10, 10, 25, 40]
    ]


@pytest.mark.parametrize(
    "labels",
    [Labels(pose1=(50, 12, 120), cycles=((10, 41), (40, 40)), stated_count=4), Labels(stated_count=3)],
)
def test_imported_labels_submitted_unchanged_do_not_change(boss, clip, labels):
    clip.frame_count = 0  # as when the video comes after the labels, and turns out shorter
    accept_labels(clip, labels)
    assert boss.submit(clip).status_code == 200
    boss.label(clip, boss.post(clip, "reopen").json()["marks"])
    assert (clip.state, clip.accepted_labels) == ("accepted", labels)


def test_a_skipped_clip_keeps_its_marks_and_an_edit_takes_it_up_again(boss, clip):
    boss.save(clip, ONE_CYCLE)
    assert boss.post(clip, "skip", reason=" ").status_code == 400
    boss.post(clip, "skip", reason="Too dark")
    assert (clip.state, clip.note, len(boss.read(clip)["marks"])) == ("skipped", "Too dark", 4)
    boss.save(clip, marks(pose1=[1]))
    assert (clip.state, clip.note) == ("draft", "")


def test_a_rejected_clip_is_locked_until_reopened(boss, clip):
    boss.save(clip, ONE_CYCLE)
    boss.post(clip, "reject", reason="A cartoon")
    assert (boss.save(clip, []).status_code, boss.submit(clip).status_code) == (409, 409)
    assert len(boss.post(clip, "reopen").json()["marks"]) == 4


def test_a_viewer_may_look_but_not_save(join, clip):
    viewer = join("vera", Role.VIEWER)
    assert viewer.read(clip, "annotation/workbench")["may"]["label"] is False
    assert viewer.save(clip, ONE_CYCLE).status_code == 403


def test_a_stale_tab_is_not_told_that_its_marks_were_accepted(boss, clip):
    boss.save(clip, marks(start=[1, 2, 3, 4], end=[5]))
    boss.label(clip, marks(start=[1, 2, 3], end=[4]))
    assert (boss.submit(clip, version=1).status_code, clip.count) == (409, 3)


def test_a_submission_is_refused_unless_the_server_holds_what_it_says_was_seen(boss, clip, dataset):
    boss.save(clip, ONE_CYCLE)
    assert boss.submit(clip, marks=ONE_CYCLE[:3]).status_code == 409
    assert boss.submit(clip, empty=True).status_code == 409
    dataset.clips.update(action=dataset.actions.first())
    assert "The action of clip0 changed" in boss.submit(clip, action_id=None).json()["detail"]
    assert boss.submit(clip, marks=ONE_CYCLE, action_id=clip.action_id).json() == {"clip_state": "accepted"}


def test_marks_that_say_nothing_of_their_origin_are_from_the_api(boss, clip):
    boss.label(clip, [{"kind": "start", "frame": 1}, {"kind": "end", "frame": 9, "origin": "placed"}])
    assert [(mark.origin, mark.by) for mark in clip.accepted_labels.credits] == [
        ("api", "owner"),
        ("placed", "owner"),
    ]


def test_the_history_keeps_the_action_which_may_be_renamed_or_deleted_meanwhile(boss, clip, dataset):
    lunge, squat = (dataset.actions.get(name=name) for name in ("lunge", "squat"))
    boss.save(clip, ONE_CYCLE, action_id=lunge.pk)
    dataset.actions.filter(pk=lunge.pk).update(name="stride", spellings=[])
    boss.save(clip, ONE_CYCLE[:2], action_id=lunge.pk)
    boss.save(clip, ONE_CYCLE)
    dataset.actions.filter(pk=squat.pk).delete()
    assert boss.save(clip, ONE_CYCLE, action_id=squat.pk).status_code == 200
    assert [one["action"] for one in boss.read(clip, "history")["results"]] == ["", *["stride"] * 3]


def test_imported_poses_on_one_frame_do_not_keep_others_from_being_mended(boss, clip):
    accept_labels(clip, Labels(pose1=(5,), pose2=(5,)))
    boss.post(clip, "reopen")
    assert boss.save(clip, marks(pose1=[5, 9], pose2=[5, 9])).status_code == 400
    assert boss.save(clip, marks(pose1=[5, 9], pose2=[5])).status_code == 200


def test_a_page_of_a_long_history_is_small_and_no_version_is_out_of_reach(boss, dataset):
    clip = dataset.clips.create(name="long", frame_count=5000)
    for version in range(12):
        boss.save(clip, marks(start=range(version, version + 2000)), version)
    address, versions = f"/api/clips/{clip.pk}/history/?page_size=1000", []
    while address:
        page = boss.api.get(address)
        assert len(page.content) < 1_000_000
        versions += [one["version"] for one in page.json()["results"]]
        address = page.json()["next"]
    assert versions == list(range(12, 0, -1))
    brief = boss.api.get(f"/api/clips/{clip.pk}/history/?brief=true").json()["results"]
    assert (len(brief), "marks" in brief[0], brief[0]["size"]) == (12, False, {"marks": 2000, "count": 1999})

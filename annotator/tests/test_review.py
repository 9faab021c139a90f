import pytest

from replab_annotator.matching import merge, pair_up
from replab_datasets.labels import Mark, MarkKind
from replab_datasets.models import Role
from tests.support.people import ONE_CYCLE, marks


def starts(*frames):
    return [Mark(MarkKind.START, frame) for frame in frames]


def test_in_a_team_submitted_marks_wait_for_a_reviewer_and_keep_their_credit(boss, join, clip):
    ada = join("ada")
    ada.label(clip, action="squat")
    assert (clip.state, clip.labels) == ("submitted", None)
    assert ada.save(clip, []).status_code == 409
    assert ada.post(clip, "review/submit", version=0).status_code == 403
    boss.submit(clip, "review")
    assert (clip.state, clip.count, str(clip.action)) == ("accepted", 1, "squat")
    assert {mark.by for mark in clip.accepted_labels.credits} == {"ada"}
    assert (ada.post(clip, "reopen").status_code, boss.post(clip, "reopen").status_code) == (403, 200)


@pytest.mark.parametrize(
    ("rule", "mender", "state"),
    [(None, "owner", "accepted"), (None, "ada", "submitted"), ("always", "owner", "submitted")],
)
def test_a_reviewers_own_mending_needs_no_second_review(boss, join, clip, rule, mender, state):
    ada = join("ada")
    if rule:
        boss.rule(review=rule)
    ada.label(clip)
    boss.submit(clip, "review")
    boss.post(clip, "reopen")
    (ada if mender == "ada" else boss).label(clip, [*ONE_CYCLE[:3], *marks(end=[44])])
    assert clip.state == state


def test_a_reviewers_edits_are_credited_to_the_reviewer(boss, join, clip):
    join("ada").label(clip)
    boss.label(clip, [*ONE_CYCLE[:3], *marks(end=[44])], route="review")
    assert [(mark.frame, mark.by) for mark in clip.accepted_labels.credits][2:] == [
        (25, "ada"),
        (44, "owner"),
    ]


@pytest.mark.parametrize(
    ("rule", "alone", "state"), [("always", True, "submitted"), ("never", False, "accepted")]
)
def test_the_owner_decides_whether_work_is_reviewed(boss, join, clip, rule, alone, state):
    boss.rule(review=rule)
    (boss if alone else join("ada")).label(clip)
    assert clip.state == state


def test_returned_work_comes_first_with_its_comment(boss, join, clips):
    ada, ben = join("ada"), join("ben")
    ada.label(clips[5])
    ada.next()
    boss.post(clips[5], "review/comments", labeller="ada", frame=25, text="Too early", send_back=True)
    assert ada.next() == clips[5].pk
    assert ada.read(clips[5], "annotation/workbench")["comments"] == [
        {"frame": 25, "text": "Too early", "by": "owner"}
    ]
    assert ben.read(clips[5], "annotation/workbench")["comments"] == []
    ada.label(clips[5], marks(pose2=[27]))
    assert [mark["frame"] for mark in boss.read(clips[5], "review")["marks"]] == [27]


def test_a_reviewer_cannot_accept_marks_that_changed_after_they_looked(boss, join, clip):
    ada = join("ada")
    ada.label(clip)
    seen = boss.read(clip, "review/workbench")["annotation"]["version"]
    ada.post(clip, "reopen")
    ada.label(clip, marks(pose1=[1]))
    assert boss.submit(clip, "review", version=seen).status_code == 409


def test_another_labeller_cannot_undo_a_review_in_progress(boss, join, clip):
    join("ada").label(clip)
    boss.save(clip, marks(pose1=[1]), route="review")
    join("ben").post(clip, "reopen")
    assert (clip.state, len(boss.read(clip, "review")["marks"])) == ("submitted", 1)


def test_double_labelling_is_blind_even_for_a_labeller_who_may_review(boss, join, clip):
    ada, rita = join("ada"), join("rita", Role.REVIEWER)
    boss.rule(double_percent=100, review="never")
    assert ada.next() == rita.next() == clip.pk
    ada.label(clip, marks(start=[77], end=[88]))
    assert clip.state == "draft"
    shown = rita.read(clip, "annotation/workbench")
    assert (shown["annotation"]["marks"], shown["held_by"], shown["review"]) == ([], [], None)
    assert rita.read(clip, "history")["results"] == []
    assert "labelling clip0 yourself" in rita.read(clip, "review/workbench")["detail"]
    rita.label(clip)
    submissions = boss.read(clip, "review/workbench")["review"]["submissions"]
    assert (clip.state, [one["by"] for one in submissions]) == ("submitted", ["ada", "rita"])


def test_a_labeller_cannot_reject_a_clip_that_someone_else_submitted(join, clip):
    ada, ben = join("ada"), join("ben")
    ada.label(clip)
    assert ben.post(clip, "reject", reason="No").status_code == 409


def test_agreement_and_time_are_worked_out_per_action_and_per_labeller(boss, join, clips):
    ada, ben = join("ada"), join("ben")
    boss.rule(double_percent=100)
    ada.label(clips[0], marks(start=[10, 40], end=[70]), seconds=10, action="squat")
    ben.label(clips[0], marks(start=[13], end=[74]), seconds=7)
    ada.label(clips[1], seconds=30)
    boss.submit(clips[0], "review")

    agreement = ada.of_dataset("agreement").json()
    # One of ada's 3 marks is within 3 frames of one of ben's 2: F1 = 2 × 1 / 5.
    figures = {"pairs": 1, "count_difference": 1, "f1": 0.4, "suggested": 0}
    assert agreement["actions"] == [{"name": "squat", **figures}]
    assert agreement["labellers"] == [{"name": name, **figures} for name in ("ada", "ben")]
    people = ada.of_dataset("progress").json()["results"]
    assert [(one["name"], one["submitted"], one["accepted"], one["median_seconds"]) for one in people] == [
        ("ada", 2, 1, 20),
        ("ben", 1, 0, 7),
        ("owner", 0, 0, None),
    ]
    boss.rule(tolerance=4)
    assert ada.of_dataset("agreement").json()["all"]["f1"] == 0.8


def test_each_mark_pairs_with_at_most_one_of_its_kind():
    pairs = pair_up(starts(10, 12, 50), [*starts(11), Mark(MarkKind.END, 50)], 3)
    assert [(a.frame, b.frame) for a, b in pairs] == [(12, 11)]


def test_a_merge_meets_half_way_and_keeps_what_only_one_marked():
    assert [mark.frame for mark in merge(starts(10, 40, 70), starts(16, 40, 100), 3)] == [13, 40, 70, 100]

import pytest

from replab_datasets.models import Role
from tests.support.people import ONE_CYCLE, marks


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


@pytest.mark.parametrize("sent_back", [False, True])
def test_marks_that_have_left_review_cannot_be_accepted_and_the_reviewer_hears_why(
    boss, join, clip, sent_back
):
    ada, rita = join("ada"), join("rita", Role.REVIEWER)
    ada.label(clip)
    seen = boss.read(clip, "review")
    if sent_back:
        rita.post(clip, "review/comments", frame=1, text="Again", send_back=True)
    else:
        ada.post(clip, "reopen")
    refused = boss.submit(clip, "review", version=seen["version"])
    assert ("sent clip0 back" if sent_back else "taken back") in refused.json()["detail"]
    assert boss.save(clip, seen["marks"], route="review").status_code == 409
    assert (boss.submit(clip, "review").status_code, clip.labels) == (409, None)


def test_two_reviewers_get_different_clips(boss, join, clips):
    ada, rita = join("ada"), join("rita", Role.REVIEWER)
    for clip in clips[:2]:
        ada.label(clip)
    handed = [one.of_dataset("next-review", "post").json()["clip"] for one in (boss, rita, boss, rita)]
    assert handed == [clips[0].pk, clips[1].pk] * 2
    assert rita.read(clips[0], "review/workbench")["held_by"] == ["owner"]


def test_a_reviewers_edits_go_back_with_the_work_and_keep_their_credit(boss, join, clip):
    ada = join("ada")
    ada.label(clip, action="lunge")
    boss.save(clip, [*ONE_CYCLE[:3], *marks(end=[44])], route="review")
    boss.post(clip, "review/comments", labeller="ada", frame=44, text="Like this", send_back=True)
    assert ada.submit(clip, version=1).status_code == 409
    history = ada.read(clip, "history")["results"]
    assert [(one["event"], one["marks"][-1]["frame"]) for one in history] == [("returned", 44), ("saved", 40)]
    ada.submit(clip)
    boss.submit(clip, "review")
    assert [(mark.frame, mark.by) for mark in clip.accepted_labels.credits][2:] == [
        (25, "ada"),
        (44, "owner"),
    ]
    assert str(clip.action) == "lunge"


def test_edits_that_go_back_to_two_labellers_stay_credited_to_whoever_placed_them(boss, join, clip):
    ada, ben = join("ada"), join("ben")
    boss.rule(double_percent=100)
    ada.label(clip, marks(start=[10], end=[40]))
    ben.label(clip, marks(start=[12], end=[42]))
    boss.save(clip, marks(start=[10], pose2=[25], end=[42]), route="review")
    boss.post(clip, "review/comments", frame=25, text="Like this", send_back=True, with_edits=True)
    ben.submit(clip)
    ada.submit(clip)
    boss.submit(clip, "review")
    credits = [(mark.frame, mark.by) for mark in clip.accepted_labels.credits]
    assert credits == [(10, "ada"), (25, "owner"), (42, "ben")]


def test_a_comment_reaches_its_labeller_after_the_clip_is_accepted(boss, join, clip, client, dataset):
    ada = join("ada")
    ada.label(clip)
    boss.post(clip, "review/comments", frame=25, text="A little early")
    boss.submit(clip, "review")
    client.force_login(clip.annotations.get(is_review=False).author)
    assert "New comment: 1" in client.get(f"/datasets/{dataset.pk}/labelling/").text
    assert "A little early" in client.get(f"/datasets/{dataset.pk}/labelling/yours/?standing=commented").text
    assert "A little early" in client.get(f"/clips/{clip.pk}/").text
    assert "New comment: 1" not in client.get(f"/datasets/{dataset.pk}/labelling/").text


def test_a_comment_that_was_answered_does_not_return_as_new(boss, join, clip):
    ada = join("ada")
    for text in ("First", "Second"):
        ada.label(clip)
        boss.post(clip, "review/comments", frame=1, text=text, send_back=True)
    shown = ada.read(clip, "annotation/workbench")
    assert [[one["text"] for one in shown[key]] for key in ("comments", "mended_comments")] == [
        ["Second"],
        ["First"],
    ]


def test_a_clip_goes_back_to_both_its_labellers_who_stay_blind(boss, join, clip):
    ada, ben = join("ada"), join("ben")
    boss.rule(double_percent=100)
    ada.label(clip, marks(pose1=[1]))
    ben.label(clip, marks(pose1=[2]))
    boss.save(clip, marks(pose1=[1], pose2=[3]), route="review")
    boss.post(clip, "review/comments", frame=1, text="Cycles too", send_back=True)
    for person, frame in ((ada, 1), (ben, 2)):
        shown = person.read(clip)
        assert (shown["state"], [mark["frame"] for mark in shown["marks"]]) == ("returned", [frame])


def test_where_review_is_compulsory_nobody_accepts_her_own_work_if_another_can(boss, join, clips):
    boss.rule(review="always")
    boss.label(clips[0])
    assert boss.submit(clips[0], "review").status_code == 200
    rita = join("rita", Role.REVIEWER)
    boss.label(clips[1])
    assert "another reviewer must accept it" in boss.submit(clips[1], "review").json()["detail"]
    assert boss.of_dataset("next-review", "post").json() == {"clip": None}
    assert boss.save(clips[2], ONE_CYCLE, route="review").status_code == 409
    assert rita.submit(clips[1], "review").status_code == 200


def test_poses_alone_are_no_count_in_review_or_in_agreement(boss, join, clip):
    ada, ben = join("ada"), join("ben")
    boss.rule(double_percent=100)
    ada.label(clip, marks(pose1=[10], pose2=[25]))
    ben.label(clip)
    assert [one["count"] for one in boss.read(clip, "review/workbench")["review"]["submissions"]] == [None, 1]
    assert boss.of_dataset("agreement").json()["all"]["count_difference"] is None

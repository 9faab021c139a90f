from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from replab_annotator.models import Annotation, Suggestion
from replab_annotator.services.queue import next_clip
from tests.support.people import ONE_CYCLE


def expire_leases():
    Annotation.objects.exclude(held_until=None).update(held_until=timezone.now() - timedelta(seconds=1))


@pytest.mark.django_db(transaction=True)
def test_sixteen_labellers_asking_at_once_never_get_the_same_clip(dataset, make_user):
    for number in range(14):
        dataset.clips.create(name=f"clip{number}", frame_count=100)
    people = [make_user(f"person{number}", dataset) for number in range(16)]

    def ask(person):
        try:
            return next_clip(dataset, person)
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as pool:
        handed = list(pool.map(ask, people))
    assert sorted(filter(None, handed)) == sorted(dataset.clips.values_list("pk", flat=True))


def test_a_labeller_keeps_their_clip_and_may_hold_the_next_one_too(join, clips):
    ada, ben = join("ada"), join("ben")
    assert [ada.next(), ada.next(), ada.next(after=clips[0].pk)] == [clips[0].pk, clips[0].pk, clips[1].pk]
    assert ben.next() == clips[2].pk
    ada.label(clips[0])
    assert ada.next() == clips[1].pk


def test_an_expired_lease_frees_the_clip_and_keeps_the_draft(join, clips):
    ada, ben = join("ada"), join("ben")
    ada.save(clips[0], ONE_CYCLE)
    expire_leases()
    assert (ben.next(), ada.next()) == (clips[0].pk, clips[1].pk)
    assert ben.read(clips[0])["marks"] == []
    shown = ada.read(clips[0], "annotation/workbench")
    assert (len(shown["annotation"]["marks"]), shown["held_by"]) == (4, ["ben"])


def test_a_save_renews_the_lease(join, clips):
    ada, ben = join("ada"), join("ben")
    ada.save(clips[0], [])
    expire_leases()
    ada.save(clips[0], ONE_CYCLE)
    assert ben.next() == clips[1].pk


def test_clips_with_nothing_to_show_or_set_aside_are_not_handed_out(boss, clips, dataset):
    dataset.clips.filter(pk__gt=clips[1].pk).update(frame_count=0)
    boss.post(clips[0], "skip", reason="Later")
    boss.post(clips[1], "reject", reason="Never")
    assert boss.next() is None


def test_the_least_certain_come_first_when_the_owner_asks(boss, clips):
    for clip, certainty in ((clips[3], 0.9), (clips[7], 0.1)):
        Suggestion.objects.create(clip=clip, repetitions={}, certainty=certainty)
    boss.rule(order="least-certain")
    assert [boss.next(), boss.next(after=clips[7].pk)] == [clips[7].pk, clips[3].pk]


def test_assigned_clips_are_dealt_in_turn_and_held_until_freed(boss, join, clips, dataset):
    ada, ben, cy = join("ada"), join("ben"), join("cy")
    assert ada.of_dataset("assignments", "post", labellers=["ada"]).status_code == 403
    assert "zed may not label" in boss.of_dataset("assignments", "post", labellers=["zed"]).json()["detail"]
    assert boss.of_dataset("assignments", "post", labellers=["ada", "ben"], most=4).json() == {"clips": 4}
    assert [ben.next(), ada.next(), cy.next()] == [clips[1].pk, clips[0].pk, clips[4].pk]
    expire_leases()
    assert boss.next() == clips[4].pk
    assert boss.api.delete(f"/api/datasets/{dataset.pk}/assignments/?labeller=ben").json() == {"clips": 2}
    assert cy.next() == clips[1].pk
    dataset.members.filter(user__username="ada").delete()
    assert ben.next() == clips[0].pk


def test_the_chosen_share_is_labelled_twice_and_never_twice_by_one_person(boss, join, dataset):
    dataset.clips.bulk_create(
        dataset.clips.model(dataset=dataset, name=str(n), frame_count=9) for n in range(100)
    )
    join("ada"), join("ben")
    boss.rule(double_percent=30)
    dealt = [
        boss.of_dataset("assignments", "post", labellers=[name]).json()["clips"]
        for name in ("ada", "ada", "ben")
    ]
    assert dealt == [100, 0, 30]


def test_a_clip_that_its_second_labeller_skips_goes_to_review(boss, join, clip):
    ada, ben = join("ada"), join("ben")
    boss.rule(double_percent=100)
    ada.label(clip)
    ben.post(clip, "skip", reason="Cannot tell")
    assert clip.state == "submitted"


def test_lowering_the_share_sends_waiting_clips_to_review(boss, join, clip):
    ada = join("ada")
    boss.rule(double_percent=100)
    ada.label(clip)
    assert clip.state == "draft"
    boss.rule(double_percent=0)
    assert boss.of_dataset("next-review", "post").json() == {"clip": clip.pk}


def test_a_labeller_can_neither_skip_nor_reject_a_clip_out_of_anothers_hands(boss, join, clip):
    ada, ben = join("ada"), join("ben")
    boss.of_dataset("assignments", "post", labellers=["ada"], clips=[clip.pk])
    ben.post(clip, "skip", reason="Not mine")
    assert "is with ada" in ben.post(clip, "reject", reason="Not mine").json()["detail"]
    assert (clip.state, ada.next()) == ("todo", clip.pk)


def test_a_labeller_cannot_reject_labels_that_a_reviewer_accepted(boss, join, clip):
    ada = join("ada")
    boss.label(clip)
    boss.submit(clip, "review")
    boss.post(clip, "reopen")
    expire_leases()
    assert ada.post(clip, "reject", reason="No").status_code == 409


def test_a_clip_that_its_first_labeller_skips_goes_to_review_with_the_second(boss, join, clip):
    ada, ben = join("ada"), join("ben")
    boss.rule(double_percent=100)
    assert ada.next() == ben.next() == clip.pk
    ada.post(clip, "skip", reason="Cannot tell")
    ben.label(clip)
    assert clip.state == "submitted"


def test_a_clip_stops_waiting_for_a_second_labeller_who_has_left(boss, join, clip, dataset):
    join("ada")
    boss.rule(double_percent=100)
    boss.label(clip)
    dataset.members.filter(user__username="ada").update(role="entrant")
    assert boss.of_dataset("next-review", "post").json() == {"clip": clip.pk}
    assert [one["name"] for one in boss.of_dataset("progress").json()["results"]] == ["owner"]
    assert boss.of_dataset("assignments", "post", labellers=["ada"]).status_code == 400


def test_looking_ahead_leases_nothing(boss, join, clips):
    assert join("ada").next(after=clips[0].pk, lease=False) == clips[1].pk
    assert boss.of_dataset("assignments", "post", labellers=["owner"]).json() == {"clips": 10}


def test_assigning_fills_both_places_of_a_clip_that_is_labelled_twice(boss, join, clips):
    join("ada"), join("ben"), join("cy")
    boss.rule(double_percent=100)
    assert boss.of_dataset("assignments", "post", labellers=["ada", "ben", "cy"]).json() == {"clips": 10}
    assert [one["held"] for one in boss.of_dataset("progress").json()["results"]] == [7, 7, 6, 0]
    assert boss.next() is None


def test_freeing_leaves_sent_back_work_with_its_labeller_unless_told(boss, join, clips, dataset):
    ada, address = join("ada"), f"/api/datasets/{dataset.pk}/assignments/?labeller=ada"
    ada.label(clips[0])
    ada.next()
    boss.post(clips[0], "review/comments", frame=1, text="Again", send_back=True)
    assert (boss.api.delete(address).json(), boss.next()) == ({"clips": 1}, clips[1].pk)
    assert boss.api.delete(f"{address}&sent_back=true").json() == {"clips": 1}


def test_a_labeller_lists_her_clips_with_those_sent_back_first(boss, join, clips):
    ada = join("ada")
    for clip in clips[:3]:
        ada.label(clip)
    ada.save(clips[3], ONE_CYCLE)
    boss.save(clips[4], ONE_CYCLE)
    boss.post(clips[0], "review/comments", frame=1, text="Again", send_back=True)
    boss.submit(clips[1], "review")
    assert [(one["name"], one["standing"]) for one in ada.of_dataset("own-clips").json()["results"]] == [
        ("clip0", "returned"),
        ("clip3", "draft"),
        ("clip2", "submitted"),
        ("clip1", "done"),
    ]
    assert ada.of_dataset("own-clips", standing="returned").json()["count"] == 1

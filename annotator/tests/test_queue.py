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

import pytest

from replab_datasets.models import Role
from tests.support.people import ONE_CYCLE
from tests.support.workbench_data import SUGGESTED, suggest


@pytest.fixture
def clips(dataset):
    made = [dataset.clips.create(name=f"clip{number}", frame_count=200, poses="0") for number in range(8)]
    for clip in made:
        suggest(clip, SUGGESTED)
    return made


def accept(person, clips, **more):
    return person.of_dataset("accept-suggestions", "post", clips=[clip.pk for clip in clips], **more).json()


def stored(person, clip):
    clip.refresh_from_db()
    work = person.read(clip) | {"locked": ""}
    history = [
        (one["version"], one["marks"], one["action"]) for one in person.read(clip, "history")["results"]
    ]
    return clip.state, clip.labels, clip.count, clip.action, work, history


@pytest.mark.parametrize(
    ("is_team", "rules", "state"),
    [
        (False, {}, "accepted"),
        (False, {"review": "always"}, "submitted"),
        (True, {}, "submitted"),
        (True, {"review": "never"}, "accepted"),
        (True, {"review": "never", "double_percent": 100}, "draft"),
    ],
)
def test_it_stores_what_accepting_in_the_workbench_stores(boss, join, clips, is_team, rules, state):
    if is_team:
        join("ada")
    boss.rule(**rules)
    offer = boss.read(clips[0], "suggestions")
    taken = [mark | {"origin": "accepted", "model": offer["model"]} for mark in offer["marks"]]
    boss.label(clips[0], taken, action=offer["action"])
    outcome = accept(boss, clips[1:3])
    assert outcome["accepted" if state == "accepted" else "submitted"] == 2
    assert stored(boss, clips[1]) == stored(boss, clips[0])
    assert clips[1].state == state


def test_what_a_person_would_have_to_look_at_is_left_out_with_the_reason(boss, join, clips, dataset):
    ada = join("ada")
    boss.rule(review="never")
    boss.label(clips[0])
    boss.save(clips[1], ONE_CYCLE)
    ada.save(clips[2], ONE_CYCLE)
    dataset.clips.filter(pk=clips[3].pk).update(split="test")
    dataset.clips.filter(pk=clips[4].pk).update(poses="1")
    clips[5].suggestion.repetitions = {"": []}
    clips[5].suggestion.save()
    outcome = accept(boss, clips, counts=[3, 3, 3, 3, 3, 0, 4, 3])
    assert (outcome["accepted"], list(outcome["left_out"].values())) == (1, [1] * 7)
    assert list(dataset.clips.filter(count=3)) == [clips[7]]
    assert accept(boss, clips[7:])["left_out"] == {"labelled or rejected already": 1}


def test_a_viewer_may_not(join, clips):
    assert "labeller role" in accept(join("vera", Role.VIEWER), clips)["detail"]


def test_many_clips_take_no_more_queries_than_a_few(boss, clips, django_assert_max_num_queries):
    with django_assert_max_num_queries(30):
        assert accept(boss, clips)["accepted"] == 8

import re

import pytest

from replab_annotator.models import Suggestion
from replab_core.progress import ignore_progress
from replab_datasets import storage
from replab_datasets.labels import Labels, Origin
from replab_datasets.models import Role
from replab_datasets.services import deleting, releases
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.erasing import erasure_job, plan_erasure
from replab_datasets.services.preparing import prepare
from replab_datasets.services.releases import cut_release
from replab_datasets.services.searching import search_clips
from replab_datasets.services.videos import store_video
from replab_jobs.services import enqueue
from tests.support.confirming import confirm
from tests.support.posed_clips import add_clip
from tests.support.stores import home  # noqa: F401
from tests.support.videos import write_bar_coded
from tests.support.workbench_data import looped_poses, suggest, two_pistons


@pytest.fixture
def hundred(dataset):
    return [dataset.clips.create(name=f"clip{number}").pk for number in range(100)]


@pytest.fixture
def change(site, dataset):
    return lambda query="", **form: site.post(f"/datasets/{dataset.pk}/clips/change/{query}", form)


def names_on(site, dataset, **query):
    return re.findall(r'aria-label="Tick ([^" ]+)"', site.get(f"/datasets/{dataset.pk}/", query).text)


def counted(dataset, name, labelled, model, certainty=0.5):
    labels = None if labelled is None else Labels(stated_count=labelled)
    clip = add_clip(dataset, name, looped_poses(120), labels)
    suggest(clip, [[start, start + 10, start, start + 5, 0.9] for start in range(0, 10 * model, 10)])
    Suggestion.objects.filter(clip=clip).update(count=model, certainty=certainty)
    return clip


def test_a_clip_unticked_from_all_that_match_stays_and_deleting_asks_first(site, dataset, hundred, change):
    asked = change(change="delete", everything="on", shown=hundred[:50], clip=hundred[1:50])
    assert "Delete 99 clips?" in asked.text
    assert dataset.clips.count() == 100
    confirm(site, asked)
    assert list(dataset.clips.values_list("pk", flat=True)) == hundred[:1]


def test_a_deletion_asks_again_once_somebody_has_labelled_one_of_the_clips(site, dataset, hundred, change):
    asked = change(change="delete", clip=hundred[:2])
    accept_labels(dataset.clips.get(pk=hundred[0]), Labels(stated_count=1))
    assert "People have worked on 1 of them" in confirm(site, asked).text
    assert dataset.clips.count() == 100


def test_a_large_deletion_is_left_to_a_job(site, dataset, hundred, change, monkeypatch, run_jobs):
    monkeypatch.setattr(deleting, "CLIPS_AT_ONCE", 4)
    confirm(site, change("?search=clip1", change="delete", everything="on"))
    assert dataset.clips.count() == 100
    assert (run_jobs(), dataset.clips.count()) == ([], 89)


def test_a_large_release_is_cut_by_one_job(site, api, demo, monkeypatch, run_jobs):
    monkeypatch.setattr(releases, "QUICK_CLIPS", 10)
    waiting = site.post(f"/datasets/{demo.pk}/releases/new/").url
    job = api.post(f"/api/datasets/{demo.pk}/releases/")
    assert (job.status_code, site.get(waiting).status_code, demo.releases.count()) == (202, 200, 0)
    assert run_jobs() == []
    release = demo.releases.get()
    assert api.get(f"/api/jobs/{job.json()['id']}/").json()["result"] == {"release": release.pk}
    assert site.get(waiting).url == f"/releases/{release.pk}/"


def test_deleting_an_action_and_splitting_anew_ask_first(site, demo):
    action = demo.actions.create(name="spare")
    asked = site.post(f"/datasets/{demo.pk}/actions/{action.pk}/", {"name": "spare", "delete": ""})
    assert demo.actions.filter(name="spare").exists()
    confirm(site, asked)
    assert not demo.actions.filter(name="spare").exists()

    for number, clip in enumerate(demo.clips.all()):
        demo.clips.filter(pk=clip.pk).update(fields={"person": f"p{number % 4}"})
    shares = {"test": 25, "valid": 0, "seed": 0, "by": "Person"}
    confirm(site, site.post(f"/datasets/{demo.pk}/split/", shares))
    assert len({(clip.fields["person"], clip.split) for clip in demo.clips.all()}) == 4


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("übung", ["Übung_1.mp4", "U\u0308bung_2.mp4"]),
        ("ÜBUNG 1", ["Übung_1.mp4"]),
        ("jumping jack", ["jumping_jack_1.mp4", "of that action"]),
        ("jack-1", ["jumping_jack_1.mp4"]),
        ("(50%", ["at (50%).mp4"]),
        (".*", []),
    ],
)
def test_search_takes_any_case_and_any_gap_between_words(dataset, search, found):
    for name in ("Übung_1.mp4", "U\u0308bung_2.mp4", "Ubung.mp4", "jumping_jack_1.mp4", "at (50%).mp4"):
        dataset.clips.create(name=name)
    dataset.clips.create(name="of that action", action=dataset.actions.get(name="jumping_jack"))
    assert [clip.name for clip in search_clips(dataset, search=search)] == found


@pytest.mark.parametrize(
    ("name", "value"), [("person", "p03"), ("1", "true"), ('a."b', "03"), ("é %s", "null")]
)
def test_a_field_is_set_filtered_on_and_removed(site, api, dataset, hundred, change, name, value):
    change(change="field", field=f" {name.upper()} = {value}", clip=hundred[:2])
    one = f"/api/clips/{hundred[0]}/"
    assert api.patch(one, {"fields": {"room": "3"}}).json()["fields"] == {name: value, "room": "3"}
    assert names_on(site, dataset, where=f"{name}={value}") == ["clip0", "clip1"]
    assert api.patch(one, {"fields": {name: ""}}).json()["fields"] == {"room": "3"}
    assert api.get(f"/api/datasets/{dataset.pk}/clips/", {"where": f"{name}="}).json()["count"] == 99


def test_a_refused_field_changes_nothing_else(api, dataset, hundred):
    assert (
        api.patch(f"/api/clips/{hundred[0]}/", {"action": "squat", "fields": {"count": "3"}}).status_code
        == 400
    )
    assert not dataset.clips.exclude(action=None).exists()


@pytest.mark.parametrize("view", ["", "gallery"])
def test_either_view_sorts_and_puts_clips_without_the_value_last(site, dataset, view):
    for name, labelled, model, certainty in (("b", 4, 5, 0.2), ("C", None, 9, 0.9), ("a", 8, 2, 0.5)):
        counted(dataset, name, labelled, model, certainty)
    dataset.clips.filter(name="C").update(fields={"person": "p1"})
    dataset.clips.create(name="d", fields={"person": "p0"})
    expected = {
        "": "bCad",
        "nonsense": "bCad",
        "name": "abCd",
        "-count": "abCd",
        "-model": "Cbad",
        "confidence": "baCd",
        "disagreement": "baCd",
        "-disagreement": "abCd",
        "field:person": "dCba",
    }
    assert {order: "".join(names_on(site, dataset, view=view, order=order)) for order in expected} == expected


def test_where_suggestions_are_off_no_card_or_order_gives_them_away(site, dataset):
    counted(dataset, "train", None, 2)
    hidden = counted(dataset, "test", None, 7)
    assert len(site.get(f"/clips/{hidden.pk}/card/").json()["cycles"]) == 7
    dataset.clips.filter(pk=hidden.pk).update(split="test")
    assert names_on(site, dataset, order="-model") == ["train", "test"]
    assert "<b>7</b>" not in site.get(f"/datasets/{dataset.pk}/?view=gallery").text
    assert site.get(f"/clips/{hidden.pk}/card/").json()["cycles"] == []


def test_a_card_has_the_curve_the_labelled_cycles_and_a_figure(site, dataset):
    clip = add_clip(dataset, "a", looped_poses(1000), Labels(cycles=((10, 40),)))
    card = site.get(f"/clips/{clip.pk}/card/").json()
    assert (card["frames"], card["cycles"], card["suggested"]) == (1000, [[10, 40]], False)
    assert max(card["curve"]) - min(card["curve"]) > 500
    assert {0 <= number <= 100 for pose in card["figure"]["poses"] for joint in pose for number in joint} == {
        True
    }


def test_two_videos_with_nobody_in_them_have_curves_of_their_own(site, dataset, home):  # noqa: F811
    pistons = two_pistons(home / "pistons.mp4")
    bar_coded = store_video(write_bar_coded(home / "other.mp4", pistons.frame_count), "other.mp4")
    prepare(bar_coded, "other.mp4", ignore_progress, storage.read_poses(pistons.poses))
    assert bar_coded.poses == pistons.poses
    curves = []
    for name, video in (("pistons", pistons), ("other", bar_coded)):
        clip = dataset.clips.create(name=name, video=video, poses=video.poses, frame_count=video.frame_count)
        curves.append(site.get(f"/clips/{clip.pk}/card/").json()["curve"])
    assert curves[0] != curves[1]


def test_a_video_s_curve_is_kept_until_its_clip_is_erased(site, dataset, home, run_jobs):  # noqa: F811
    video = two_pistons(home / "pistons.mp4")
    clip = dataset.clips.create(name="a", video=video, poses=video.poses, frame_count=video.frame_count)
    first = site.get(f"/api/clips/{clip.pk}/movement/").json()
    site.get(f"/clips/{clip.pk}/card/")
    assert site.get(f"/api/clips/{clip.pk}/movement/").json() == first
    assert sorted(path.parent.name for path in home.glob("cache/*/*.json")) == ["cards", "curves"]
    enqueue(erasure_job(plan_erasure(dataset, names=["a"])))
    assert run_jobs() == []
    assert not list(home.glob("cache/*/*.json"))


def test_ticked_suggestions_are_accepted_unless_they_changed_since_they_were_shown(dataset, change):
    same, changed = counted(dataset, "a", None, 3), counted(dataset, "b", None, 4)
    ids = [same.pk, changed.pk]
    change(change="accept", clip=ids, shown=ids, seen=[f"{same.pk}:3", f"{changed.pk}:5"])
    assert list(dataset.clips.order_by("pk").values_list("count", flat=True)) == [3, None]
    assert {mark.origin for mark in dataset.clips.get(name="a").accepted_labels.marks()} == {Origin.ACCEPTED}


def test_a_labeller_may_accept_for_review_and_do_nothing_else(site, dataset, change, make_user):
    clip = counted(dataset, "a", None, 3)
    site.force_login(make_user("ada", dataset, Role.LABELLER))
    assert {change(change=each, clip=clip.pk).status_code for each in ("delete", "erase", "split:test")} == {
        403
    }
    change(change="accept", clip=clip.pk)
    assert dataset.clips.get().state == "submitted"


def test_a_dataset_is_renamed_and_its_release_keeps_its_hash(site, api, demo, dataset):
    release, address = cut_release(demo), f"/api/datasets/{demo.pk}/"
    assert "already a dataset called lab" in site.post(f"/datasets/{demo.pk}/settings/", {"name": "lab"}).text
    assert api.patch(address, {"name": "a@1"}).status_code == 400
    assert api.patch(address, {"name": " New  name"}).json()["name"] == "New name"
    shown = api.get(f"/api/releases/{release.pk}/").json()
    assert (shown["release"], shown["sha256"]) == ("New name@1", release.sha256)


def test_a_description_has_a_limit(site, api, dataset):
    long = {"name": "another", "description": "x" * 20_001}
    assert api.post("/api/datasets/", long).status_code == 400
    assert api.patch(f"/api/datasets/{dataset.pk}/", long).status_code == 400
    for page in ("/datasets/new/", f"/datasets/{dataset.pk}/settings/"):
        assert "at most 20000 characters" in site.post(page, long).text

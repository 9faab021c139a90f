import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from replab_core.errors import UserError
from replab_datasets import storage
from replab_datasets.labels import Labels
from replab_datasets.models import Clip, Video
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.videos import set_video
from replab_jobs.models import Job
from tests.support.videos import write_bar_coded


@pytest.fixture
def video(tmp_path):
    return write_bar_coded(tmp_path / "bars.mp4", 12).read_bytes()


@pytest.fixture
def upload(api, dataset):
    def send(name, content, **fields):
        data = {"file": SimpleUploadedFile(name, content), **fields}
        return api.post(f"/api/datasets/{dataset.pk}/clips/", data, format="multipart")

    return send


def test_a_new_dataset_has_the_ten_actions_and_its_maker_as_owner(api):
    made = api.post("/api/datasets/", {"name": "  My   lab "}).json()
    assert made["name"] == "My lab"
    assert api.get(f"/api/datasets/{made['id']}/actions/").json()["count"] == 10
    assert api.get(f"/api/datasets/{made['id']}/members/").json()["results"][0]["role"] == "owner"
    assert api.post("/api/datasets/", {"name": "My lab"}).status_code == 409


@pytest.mark.parametrize("name", ["=cmd()", "a@1", "../up", "a/b", "x" * 81])
def test_a_name_that_would_break_a_path_or_a_spreadsheet_is_refused(api, dataset, name):
    assert api.post("/api/datasets/", {"name": name}).status_code == 400
    assert api.post(f"/api/datasets/{dataset.pk}/actions/", {"name": name}).status_code == 400


def test_two_actions_cannot_share_a_spelling(api, dataset):
    actions = f"/api/datasets/{dataset.pk}/actions/"
    assert api.post(actions, {"name": "bicep curl", "spellings": ["curls"]}).status_code == 201
    assert api.post(actions, {"name": "Push-Ups"}).json() == {
        "detail": "“Push-Ups” already means the action push_up."
    }


def test_an_uploaded_video_is_prepared_and_served_in_ranges(api, upload, video, run_jobs):
    clip = upload("bars.mp4", video, action="Squats", split="test").json()
    assert (clip["action"], clip["split"], clip["media"]) == ("squat", "test", ["original"])
    assert run_jobs() == []
    clip = api.get(f"/api/clips/{clip['id']}/").json()
    assert (clip["frame_count"], len(clip["media"])) == (12, 5)

    original = f"/api/clips/{clip['id']}/media/original/"
    part = api.get(original, HTTP_RANGE="bytes=4-11", HTTP_ACCEPT="video/*")
    assert (part.status_code, part["Content-Range"]) == (206, f"bytes 4-11/{len(video)}")
    assert part.getvalue() == video[4:12]
    assert api.get(original, HTTP_RANGE="bytes=4-11", HTTP_IF_RANGE='"older"').getvalue() == video
    assert api.get(original, HTTP_RANGE=f"bytes={len(video)}-").status_code == 416


def test_the_same_video_twice_is_one_clip_and_another_with_its_name_is_a_second(upload, video, tmp_path):
    other = write_bar_coded(tmp_path / "other.mp4", 9).read_bytes()
    statuses = [upload("a.mp4", video), upload("copy.mp4", video), upload("a.mp4", other)]
    assert [response.status_code for response in statuses] == [201, 200, 201]
    assert list(Clip.objects.order_by("pk").values_list("name", "occurrence")) == [("a.mp4", 0), ("a.mp4", 1)]
    assert Job.objects.filter(kind="prepare").count() == 2


@pytest.mark.parametrize(
    "spoil", [lambda video: b"", lambda video: b"name,count\n", lambda video: video[:-900]]
)
def test_what_is_no_whole_video_is_refused_by_name_and_leaves_nothing(upload, video, spoil):
    files = set(storage.stored_hashes())
    response = upload("holiday.mp4", spoil(video))
    assert response.status_code == 400
    assert "holiday.mp4" in response.json()["detail"]
    assert not (Clip.objects.exists() or Video.objects.exists() or Job.objects.exists())
    assert set(storage.stored_hashes()) == files


def test_damage_that_only_decoding_finds_removes_a_bare_clip_and_spares_a_labelled_one(dataset, run_jobs):
    damaged = Video.objects.create(sha256=storage.put_bytes(b"passed the first look"))
    bare, labelled = (dataset.clips.create(name=name) for name in ("bare.mp4", "labelled.mp4"))
    accept_labels(labelled, Labels(stated_count=3))
    set_video(bare, damaged)
    set_video(labelled, damaged)
    assert "bare.mp4" in run_jobs()[0].error
    assert list(dataset.clips.values_list("name", "count", "video")) == [("labelled.mp4", 3, None)]
    assert not Video.objects.exists()


def test_a_mark_past_the_last_frame_is_not_accepted(demo):
    clip = demo.clips.first()
    accept_labels(clip, Labels(pose1=(clip.frame_count - 1,)))
    with pytest.raises(UserError, match="last frame"):
        accept_labels(clip, Labels(pose1=(clip.frame_count,)))


def test_the_list_filters_and_its_queries_do_not_grow_with_its_rows(api, demo, django_assert_max_num_queries):
    clips = f"/api/datasets/{demo.pk}/clips/"
    with django_assert_max_num_queries(7):
        assert api.get(clips).json()["count"] == 18
    found = api.get(clips, {"action": "squat", "split": "train", "state": "todo", "search": "SQUAT_"}).json()
    assert [(row["name"], row["action"]) for row in found["results"]] == [("synthetic_squat_6.mp4", "squat")]


def test_a_clip_that_is_found_by_both_its_name_and_its_action_is_listed_once(api, demo):
    found = api.get(f"/api/datasets/{demo.pk}/clips/", {"search": "squat"}).json()
    squats = demo.clips.filter(action__name="squat", name__contains="squat").order_by("pk")
    assert [row["id"] for row in found["results"]] == [clip.pk for clip in squats]
    assert found["count"] == 6


def test_a_labelled_clip_is_deleted_only_when_that_is_confirmed(api, demo):
    clip = f"/api/clips/{demo.clips.filter(state='accepted').first().pk}/"
    assert api.delete(clip).status_code == 409
    assert api.delete(f"{clip}?with_labels=true").status_code == 204
    assert api.get(clip).status_code == 404


def test_deleting_a_clip_ends_the_official_split(api, dataset):
    dataset.official_split = True
    dataset.save()
    api.delete(f"/api/clips/{dataset.clips.create(name='a').pk}/")
    assert api.get(f"/api/datasets/{dataset.pk}/").json()["official_split"] is False


def test_moving_a_clip_beside_its_namesake_keeps_both_and_ends_the_official_split(api, dataset):
    dataset.official_split = True
    dataset.save()
    moved, _ = (dataset.clips.create(name="a.mp4", split=split) for split in ("train", "test"))
    assert api.patch(f"/api/clips/{moved.pk}/", {"split": "test"}).json()["split"] == "test"
    assert dataset.clips.filter(split="test").count() == 2
    assert api.get(f"/api/datasets/{dataset.pk}/").json()["official_split"] is False

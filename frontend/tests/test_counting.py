from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from replab_annotator.models import Suggestion
from replab_annotator.services.counted_sets import run_add_sets
from replab_core.progress import ignore_progress
from replab_datasets import storage
from replab_datasets.demo.film import film
from replab_datasets.models import Dataset
from replab_datasets.services.releases import cut_release
from replab_jobs.models import Job
from replab_ml.methods.base import Weights
from replab_ml.methods.model_file import pack_model
from replab_ml.models import Run
from replab_vision.video.writer import VideoWriter
from tests.support.chromium import sign_in
from tests.support.confirming import confirm
from tests.support.exercises import exercise

POSES = exercise("squat", 3, period=24, wait=8)[0]


@pytest.fixture
def video(tmp_path, monkeypatch):
    """The tracker finds no person in a drawn figure, so the figure's own poses stand in for its answer."""

    def track(frames, *arguments, **options):
        return replace(POSES, landmarks=POSES.landmarks[[frame.index for frame in frames]])

    monkeypatch.setattr("replab_vision.pose.extract.track_frames", track)
    film(POSES, tmp_path / "<b>squats.mp4")
    return tmp_path / "<b>squats.mp4"


def upload(api, data, **fields):
    return api.post("/api/counts/", {"file": SimpleUploadedFile("set.mp4", data), **fields}, "multipart")


def test_an_upload_is_counted_and_only_its_owner_sees_it(api, api_as, client, make_user, video, run_jobs):
    job = upload(api, video.read_bytes()).json()["id"]
    assert api.get(f"/api/counts/{job}/video/").status_code == 404
    assert run_jobs() == []
    result = api.get(f"/api/jobs/{job}/").json()["result"]
    assert (result["file"], result["action"], result["count"]) == ("set.mp4", "squat", 3)
    assert api.get(f"/api/counts/{job}/video/", HTTP_RANGE="bytes=4-7").getvalue() == b"ftyp"
    stranger = make_user("stranger")
    client.force_login(stranger)
    assert api_as(stranger).get(f"/api/counts/{job}/video/").status_code == 404
    assert client.get(f"/count/{job}/").status_code == 404
    assert b"set.mp4" not in client.get("/count/").content


def test_a_bad_video_or_action_is_refused_before_anything_is_queued(api, video):
    assert "set.mp4" in upload(api, b"no video").json()["detail"]
    assert "juggling" in upload(api, video.read_bytes(), action="juggling").json()["detail"]
    assert not Job.objects.exists()


def test_a_run_s_model_counts_for_members_of_its_dataset_alone(api, api_as, make_user, demo, video, run_jobs):
    model = storage.put_bytes(pack_model("constant", Weights({"count": 9})))
    run = Run.objects.create(release=cut_release(demo), method="constant", model=model)
    assert upload(api_as(make_user("stranger")), video.read_bytes(), run=run.pk).status_code == 400
    job = upload(api, video.read_bytes(), run=run.pk).json()["id"]
    run_jobs()
    assert Job.objects.get(pk=job).result["count"] == 9


def test_a_chosen_video_leads_to_its_count_and_plays_from_a_repetition(
    page, live_server, owner, video, run_jobs
):
    sign_in(page, live_server.url)
    page.get_by_role("link", name="Count a video").click()
    page.get_by_label("Choose videos").set_input_files(video)
    expect(page.get_by_role("heading", name="<b>squats.mp4")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("3 repetitions")).to_be_visible()
    page.wait_for_load_state()  # the page loaded itself again, and its buttons need its script
    page.get_by_role("button", name="Play from repetition 3").click()
    expect(page.locator("video")).to_have_js_property("ended", True)
    assert page.locator("video").evaluate("video => video.played.start(0)") == pytest.approx(56 / 24, abs=0.2)


def test_several_videos_stay_in_a_list_that_follows_their_counts(page, live_server, owner, video, run_jobs):
    second = video.with_name("second.mp4")
    second.write_bytes(video.read_bytes())
    sign_in(page, live_server.url)
    page.goto(f"{live_server.url}/count/")
    page.get_by_label("Choose videos").set_input_files([video, second])
    expect(page.get_by_role("link", name=".mp4")).to_have_count(2)
    run_jobs()
    expect(page.get_by_role("cell", name="squat", exact=True)).to_have_count(2)


def test_a_count_s_sets_become_clips_with_suggestions_once(api, api_as, make_user, owner, video, run_jobs):
    dataset = Dataset.objects.get(pk=api.post("/api/datasets/", {"name": "gym"}).json()["id"])
    job = upload(api, video.read_bytes()).json()["id"]
    address = f"/api/counts/{job}/clips/"
    assert api.post(address, {"dataset": dataset.pk}).status_code == 409
    run_jobs()
    assert api_as(make_user("stranger")).post(address, {"dataset": dataset.pk}).status_code == 404
    for _ in range(2):
        adding = Job.objects.get(pk=api.post(address, {"dataset": dataset.pk}).json()["id"])
        run_add_sets(SimpleNamespace(progress=ignore_progress), **adding.payload)
    clip = dataset.clips.get()
    assert (clip.name, clip.action.name) == ("set_set1.mp4", "squat")
    rows = Suggestion.objects.get(clip=clip).repetitions[""]
    assert [row[0] for row in rows] == pytest.approx([8, 32, 56], abs=4)
    header, *lines = api.get(f"/api/counts/{job}/repetitions/").content.decode().splitlines()
    assert header.startswith("file,set,action,start_frame") and len(lines) == 3


def test_the_clips_tab_says_when_sets_could_not_be_added(api, site, dataset, video, run_jobs):
    count = Job.objects.get(pk=upload(api, video.read_bytes()).json()["id"])
    run_jobs()
    site.post(f"/count/{count.pk}/add/", {"dataset": dataset.pk})
    storage.delete(count.payload["video"])
    (failed,) = run_jobs()
    assert f"{failed.title} failed." in site.get(f"/datasets/{dataset.pk}/").text


def test_only_its_owner_can_delete_a_count_and_is_asked_first(api, api_as, client, owner, make_user, video):
    first, second = (upload(api, video.read_bytes()).json()["id"] for _ in range(2))
    assert api_as(make_user("stranger")).delete(f"/api/counts/{first}/").status_code == 404
    assert api.delete(f"/api/counts/{first}/").status_code == 204
    client.force_login(owner)
    asked = client.post(f"/count/{second}/delete/")
    assert Job.objects.filter(kind="count").get().pk == second
    confirm(client, asked)
    assert not Job.objects.filter(kind="count").exists()


def test_a_long_video_waits_apart_from_what_people_wait_for(api, video, tmp_path):
    with VideoWriter(tmp_path / "long.mp4", 1) as writer:
        for _ in range(60):
            writer.write(np.zeros((32, 32, 3), np.uint8))
    jobs = [upload(api, each.read_bytes()).json()["id"] for each in (video, tmp_path / "long.mp4")]
    assert [Job.objects.get(pk=job).queue for job in jobs] == ["interactive", "long"]

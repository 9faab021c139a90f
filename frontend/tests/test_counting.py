from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from replab_datasets import storage
from replab_datasets.demo.film import film
from replab_datasets.services.releases import cut_release
from replab_jobs.models import Job
from replab_ml.methods.base import Weights
from replab_ml.methods.model_file import pack_model
from replab_ml.models import Run
from tests.support.chromium import sign_in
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
    page.get_by_label("Choose a video").set_input_files(video)
    expect(page.get_by_role("heading", name="<b>squats.mp4")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("3 repetitions")).to_be_visible()
    page.wait_for_load_state()  # the page loaded itself again, and its buttons need its script
    page.get_by_role("button", name="Play from repetition 3").click()
    expect(page.locator("video")).to_have_js_property("ended", True)
    assert page.locator("video").evaluate("video => video.played.start(0)") == pytest.approx(56 / 24, abs=0.2)

"""Flow, numbered frames and repaired copies."""

import shutil

import pytest

from replab_datasets import storage
from replab_datasets.models import Video
from replab_datasets.services.collecting import collect
from replab_datasets.services.flow import flow_of
from replab_datasets.services.releases import cut_release, open_release
from replab_jobs.events import hourly
from replab_jobs.models import Job
from tests.support.stores import film
from tests.support.videos import Form, numbers_in, write_bar_coded, write_numbered


@pytest.fixture
def upload(api, dataset):
    def send(path, **options):
        with path.open("rb") as file:
            return api.post(
                f"/api/datasets/{dataset.pk}/clips/", {"file": file, **options}, format="multipart"
            )

    return send


def test_a_video_from_before_flow_gets_it_from_a_job_and_no_release_changes(home, dataset, run_jobs):
    made = film(dataset, home, "a.mp4", 10).video.flow
    assert len(storage.read_flow(made)) == 10
    Video.objects.update(flow="")
    before = cut_release(dataset)
    hourly.send(None)
    assert run_jobs() == []
    assert len(storage.read_flow(Video.objects.get().flow)) == 10
    assert cut_release(dataset).sha256 == before.sha256


def test_flow_reaches_a_method_through_a_release_after_its_clip_is_deleted(home, dataset):
    stored = film(dataset, home, "a.mp4", 10).video.flow
    release = cut_release(dataset)
    dataset.clips.all().delete()
    Job.objects.all().delete()
    collect()
    assert flow_of(open_release(release).clips[0].video).to_bytes() == storage.read_bytes(stored)


def test_a_zip_of_numbered_frames_becomes_a_video(home, dataset, upload, run_jobs):
    frames = write_numbered(home / "frames", 12)
    assert upload(home / shutil.make_archive(home / "frames", "zip", frames)).status_code == 201
    assert run_jobs() == []
    assert numbers_in(storage.local_path(dataset.clips.get().video.proxy)) == list(range(12))


def test_a_cut_off_recording_waits_for_a_repaired_copy(home, dataset, upload, api, site, run_jobs):
    path = write_bar_coded(home / "cut.mkv", 90, Form(".mkv"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    clip = upload(path, damaged_ok=True).json()["id"]
    assert "cut.mkv" in run_jobs()[0].error
    assert api.get(f"/api/clips/{clip}/").json()["damaged"] is True
    assert "Keep a repaired copy" in site.get(f"/datasets/{dataset.pk}/").text

    site.post(f"/clips/{clip}/repair/")
    assert run_jobs() == []
    repaired = dataset.clips.get()
    assert 20 < repaired.frame_count < 90
    assert numbers_in(storage.local_path(repaired.video.proxy))[:20] == list(range(20))
    assert f"{repaired.frame_count} frames could be read" in repaired.note
    assert "Keep a repaired copy" not in site.get(f"/datasets/{dataset.pk}/").text
    assert api.post(f"/api/clips/{clip}/repair/").status_code == 409

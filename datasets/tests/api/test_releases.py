import hashlib
import io
import zipfile

import pytest

from replab_datasets.labels import Labels
from replab_datasets.models import Role
from replab_datasets.records import ClipRecord, Split
from replab_datasets.services import exports
from replab_datasets.services.datasets import create_dataset
from replab_datasets.services.releases import cut_release
from tests.support.tables import add, load, pose_layout


@pytest.fixture
def release(api, dataset, tmp_path):
    load(dataset, pose_layout(tmp_path))
    return api.post(f"/api/datasets/{dataset.pk}/releases/").json()


def request_export(api, release, **choice):
    return api.post(
        f"/api/releases/{release['id']}/exports/", {"format": "repcount-pose", **choice}, format="json"
    )


def test_a_small_export_is_ready_at_once_and_made_only_once(api, release):
    response = request_export(api, release)
    export = response.json()
    download = api.get(export["download"])
    content = b"".join(download.streaming_content)
    assert (response.status_code, release["release"]) == (200, "lab@1")
    assert download["Content-Disposition"] == 'attachment; filename="lab-1-repcount-pose.zip"'
    assert hashlib.sha256(content).hexdigest() == export["sha256"]
    assert b"0,squat,a.mp4,4,9,14,19" in zipfile.ZipFile(io.BytesIO(content)).read(
        "annotation/pose_train.csv"
    )
    assert "without a partner" in export["notes"][0]
    assert request_export(api, release).json() == export


def test_a_large_export_is_made_by_one_job(api, release, run_jobs, monkeypatch):
    monkeypatch.setattr(exports, "QUICK_CLIPS", 2)
    first, second = request_export(api, release), request_export(api, release)
    assert (first.status_code, first.json()["download"], first.json()) == (202, None, second.json())
    assert api.get(f"/api/exports/{first.json()['id']}/file/").status_code == 404
    assert run_jobs() == []
    assert api.get(f"/api/exports/{first.json()['id']}/").json()["size"] > 0


def test_a_choice_that_the_format_lacks_is_refused(api, release):
    response = request_export(api, release, format="countix", key_frames=True)
    assert (response.status_code, "no key frames" in response.json()["detail"]) == (400, True)


def test_an_audit_runs_as_a_job_and_its_table_is_safe_in_a_spreadsheet(api, dataset, run_jobs):
    add(dataset, ClipRecord(Split.TRAIN, "=1+1", 0, "squat", Labels(stated_count=0)))
    base = f"/api/datasets/{dataset.pk}"
    assert api.get(f"{base}/audit/").json()["finished_at"] is None
    assert (api.post(f"{base}/audit/").status_code, run_jobs()) == (202, [])
    assert api.get(f"{base}/audit/").json()["counts"] == {"zero-count": 1}
    (finding,) = api.get(f"{base}/findings/?code=zero-count").json()["results"]
    assert (finding["clip"], finding["split"], finding["clip_id"]) == (
        "=1+1",
        "train",
        dataset.clips.get().pk,
    )
    assert '"zero-count","train","\'=1+1"' in api.get(f"{base}/findings/table/").text


def test_a_viewer_reads_and_downloads_and_a_stranger_sees_nothing(api, api_as, make_user, dataset, release):
    export = request_export(api, release).json()
    base, one = f"/api/datasets/{dataset.pk}", f"/api/releases/{release['id']}"
    readable = [f"{base}/{part}/" for part in ("releases", "audit", "findings", "findings/table")]
    readable += [f"{one}/", f"{one}/exports/", f"{one}/since/{release['id']}/"]
    readable += [f"/api/exports/{export['id']}/", export["download"]]
    viewer, stranger = api_as(make_user("viewer", dataset, Role.VIEWER)), api_as(make_user("stranger"))
    assert {viewer.head(path).status_code for path in readable} == {200}
    assert {stranger.get(path).status_code for path in readable} == {404}
    assert (request_export(viewer, release).status_code, request_export(stranger, release).status_code) == (
        200,
        404,
    )
    assert {viewer.post(f"{base}/{part}/").status_code for part in ("releases", "audit")} == {403}


def test_a_comparison_needs_the_right_to_both_releases(api, release):
    private = create_dataset("private")
    add(private, ClipRecord(Split.TRAIN, "secret.mp4", 0, "squat", Labels(stated_count=1)))
    assert api.get(f"/api/releases/{release['id']}/since/{cut_release(private).pk}/").status_code == 404

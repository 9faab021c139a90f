from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from replab_datasets.services.clips import accept_labels
from replab_datasets.services.releases import cut_release, open_release
from replab_ml.methods import registry
from replab_ml.models import Run


@pytest.fixture(autouse=True)
def probe(monkeypatch):
    known = registry.BUILT_IN | {"probe": "tests.support.probe:Probe"}
    monkeypatch.setattr(registry, "_locations", lambda: known)


@pytest.fixture
def release(demo):
    """Its six test clips have the counts 2, 2, 4, 4, 8 and 0."""
    for clip, count in zip(demo.clips.filter(split="test").order_by("name"), (2, 2, 4, 4, 8, 0), strict=True):
        accept_labels(clip, replace(clip.accepted_labels, stated_count=count))
    return cut_release(demo)


@pytest.fixture
def cut_again(demo, release):
    """Call it after changing the dataset. `release`, and the fixtures that use it, then mean the new one."""

    def cut():
        release.pk = cut_release(demo).pk
        release.refresh_from_db()

    return cut


@pytest.fixture
def train(api, release, run_jobs):
    def run(**asked):
        response = api.post(f"/api/releases/{release.pk}/train/", {"method": "probe", **asked})
        assert response.status_code == 202, response.json()
        run_jobs()
        return [Run.objects.get(pk=run["id"]) for run in response.json()]

    return run


@pytest.fixture
def board(api, release):
    return lambda **query: api.get(f"/api/releases/{release.pk}/leaderboard/", query).json()


@pytest.fixture
def upload(api, release):
    def send(rows, method="mine", header="name,count", by=api, **fields):
        table = SimpleUploadedFile("counts.csv", "\n".join([header, *rows]).encode())
        data = {"method": method, "file": table, **fields}
        return by.post(f"/api/releases/{release.pk}/predictions/", data, format="multipart")

    return send


@pytest.fixture
def answers(release):
    return [
        f"{clip.name},{clip.labels.count}" for clip in open_release(release).clips if clip.split == "test"
    ]

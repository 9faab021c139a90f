import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from replab_datasets.demo.clips import demo_clips
from replab_datasets.models import Role
from replab_datasets.services.datasets import create_dataset
from replab_datasets.services.demo import add_demo_clip
from replab_datasets.services.releases import cut_release
from replab_ml.methods import registry
from replab_ml.models import Run


@pytest.fixture(autouse=True)
def two_methods(probe, monkeypatch):
    known = {name: registry._locations()[name] for name in ("probe", "constant")}
    monkeypatch.setattr(registry, "_locations", lambda: known)


@pytest.fixture
def test_only(dataset):
    """A release with nothing to train on."""
    for made in demo_clips():
        if made.split == "test":
            add_demo_clip(dataset, made)
    return cut_release(dataset)


def test_one_press_fills_every_cell_that_can_be_filled(api, site, release, test_only, run_jobs):
    assert api.get("/api/results/").json()["missing"] == 4
    site.post("/results/")
    assert api.post("/api/results/").json() == []
    assert run_jobs() == []
    results = api.get("/api/results/").json()
    assert ([column["release"] for column in results["columns"]], results["missing"]) == (
        ["demo@1", "lab@1"],
        0,
    )
    own, other = results["methods"][-1]["cells"]
    assert own["row"]["variant"] == "answer=1"  # the preset for a CPU, since no worker has a GPU
    assert "cannot train on lab@1" in other["problem"]
    matrix = {
        line["method"]: [cell["row"]["kind"] for cell in line["cells"]] for line in results["transfers"]
    }
    assert matrix == {"constant": ["trained", "evaluated"], "probe": ["trained", "evaluated"]}
    assert "Tested on lab@1" in site.get("/results/").text


def test_equal_models_from_two_datasets_each_show_on_the_other(api, release, dataset, run_jobs):
    for made in demo_clips():
        add_demo_clip(dataset, made)
    cut_release(dataset)
    api.post("/api/results/")
    assert run_jobs() == []
    assert Run.objects.values("model").order_by().distinct().count() == 2
    lines = api.get("/api/results/").json()["transfers"]
    assert [all(cell["row"] for cell in line["cells"]) for line in lines] == [True] * 4


def test_a_score_that_waits_for_a_deleted_run_fails_with_the_reason(api, release, test_only, run_jobs):
    api.delete(f"/api/runs/{api.post('/api/results/').json()[0]['id']}/")
    (failed,) = run_jobs()
    assert "stopped or was deleted" in failed.error


def test_people_see_their_own_datasets_and_fill_only_where_they_may_train(
    api_as, make_user, demo, release, test_only
):
    viewer = api_as(make_user("viewer", demo, Role.VIEWER))
    assert [column["release"] for column in viewer.get("/api/results/").json()["columns"]] == ["demo@1"]
    viewer.post("/api/results/", {"dataset": [demo.pk, test_only.dataset_id]})
    assert not Run.objects.exists()


def test_each_dataset_adds_the_same_number_of_queries(api, owner):
    queries = []
    for number in range(4):
        dataset = create_dataset(f"lab{number}", owner)
        for made in demo_clips():
            add_demo_clip(dataset, made)
        api.post(f"/api/releases/{cut_release(dataset).pk}/train/", {"method": "probe"})
        with CaptureQueriesContext(connection) as asked:
            assert len(api.get("/api/results/").json()["columns"]) == number + 1
        queries.append(len(asked))
    assert queries[3] - queries[2] == queries[2] - queries[1]

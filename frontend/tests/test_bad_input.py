"""What is refused before any view sees it."""

import tracemalloc

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from replab_datasets.services.demo import start_demo
from replab_frontend.pages import ids_in


def post_json(api, address, body):
    return api.post(address, body, content_type="application/json")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("[" * 2000 + "]" * 2000, "nested"),
        ('{"role": ' + "[" * 100 + "]" * 100 + "}", "nested"),
        ('{"role": "\\ud800"}', "U+D800"),
        ('{"settings": {"\\udfff": 1}}', "U+DFFF"),
        ('{"role": ["\\u0000"]}', "U+0000"),
        ('{"role": 1e999}', "too large"),
        ('{"role": ' + "9" * 30 + "}", "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_nothing_can_store_is_refused_with_its_cause(api, dataset, body, cause):
    response = post_json(api, f"/api/datasets/{dataset.pk}/invitations/", body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_large_json_body_is_refused_before_it_is_parsed(api):
    body = b"[" + b"{}," * 5_000_000 + b"{}]"
    tracemalloc.start()
    response = post_json(api, "/api/datasets/", body)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "values at most" in response.json()["detail"]
    assert peak < 5 * len(body)
    assert post_json(api, "/api/datasets/", body * 2).status_code == 413


def test_forms_and_addresses_are_checked_too(site, api, dataset):
    page = f"/datasets/{dataset.pk}/"
    for response in (
        site.post(f"{page}members/", {"reset": "a\0b"}),
        site.post(f"{page}clips/change/", {"clip": "9" * 5000}),
        site.get(f"{page}?search=%00"),
        api.post(f"/api{page}invitations/", {"role": "\0"}, format="multipart"),
    ):
        assert response.status_code == 400
        assert "holds" in response.text
    assert ids_in(["7", "9" * 19, "²", "-1", ""]) == [7]


def test_an_upload_with_a_very_long_extension_is_read_like_any_other(api, dataset):
    name = "a." + "x" * 250
    upload = {"file": SimpleUploadedFile(name, b"not a video")}
    response = api.post(f"/api/datasets/{dataset.pk}/clips/", upload, format="multipart")
    assert response.status_code == 400
    assert name in response.json()["detail"]


def test_the_demo_loads_though_an_action_is_renamed_meanwhile(owner, run_jobs, monkeypatch):
    from replab_datasets.services import demo

    first = next(iter(demo.demo_clips()))
    monkeypatch.setattr(demo, "demo_clips", lambda: [first])
    dataset, job = start_demo(owner)
    dataset.actions.filter(name=first.action).update(name="renamed")
    assert job not in run_jobs()
    assert dataset.clips.get().action.name == "renamed"


def test_every_page_tells_caches_that_htmx_gets_another_answer(site, dataset):
    assert "HX-Request" in site.get(f"/datasets/{dataset.pk}/releases/new/")["Vary"]

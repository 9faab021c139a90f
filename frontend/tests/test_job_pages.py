import re

import pytest
from django.test import Client
from playwright.sync_api import expect

from replab_datasets.models import Role, Video
from replab_jobs.models import Job
from replab_jobs.services import cancel
from tests.support.chromium import sign_in


def preparing(dataset, name, state, **more):
    sha256 = name.encode().hex().ljust(64, "0")
    dataset.clips.create(name=name, video=Video.objects.create(sha256=sha256))
    facts = {"kind": "prepare", "queue": "prepare", "scope": dataset.scope, "key": name}
    return Job.objects.create(
        title=f"Prepare {name}", payload={"sha256": sha256}, state=state, **facts, **more
    )


def retries_on(page):
    return {int(job_id) for job_id in re.findall(r'action="/jobs/(\d+)/retry/"', page.text)}


def test_every_failure_shows_and_all_can_be_tried_again_at_once(site, dataset):
    failed = [preparing(dataset, f"{number}.mp4", "failed") for number in range(7)]
    hopeless = preparing(dataset, "bad.mp4", "failed", failed_for_good=True)
    page = site.get(f"/datasets/{dataset.pk}/")
    assert page.text.count(".mp4 failed.") == 8
    assert retries_on(page) == {job.pk for job in failed}
    site.post(f"/datasets/{dataset.pk}/jobs/retry/")
    assert list(Job.objects.exclude(state="queued")) == [hopeless]
    site.post(f"/datasets/{dataset.pk}/jobs/dismiss/")
    assert "failed." not in site.get(f"/datasets/{dataset.pk}/").text


def test_a_failure_goes_once_its_video_is_prepared_by_any_job(site, dataset):
    preparing(dataset, "a.mp4", "failed")
    assert "Prepare a.mp4 failed" in site.get(f"/datasets/{dataset.pk}/activity/").text
    Video.objects.update(proxy="0" * 64)
    assert "Prepare a.mp4 failed" not in site.get(f"/datasets/{dataset.pk}/activity/").text


def test_a_cancelled_preparation_can_be_tried_again_while_its_clip_is_there(site, dataset):
    job = preparing(dataset, "a.mp4", "cancelled")
    assert retries_on(site.get(f"/datasets/{dataset.pk}/")) == {job.pk}
    dataset.clips.all().delete()
    assert retries_on(site.get(f"/datasets/{dataset.pk}/")) == set()


def test_the_jobs_page_offers_only_what_is_allowed_and_can_work(site, dataset, make_user):
    failed, waiting = preparing(dataset, "a.mp4", "failed"), preparing(dataset, "b.mp4", "queued")
    cancel(Job.objects.filter(pk=preparing(dataset, "c.mp4", "queued").pk), for_good=True)
    assert retries_on(site.get("/jobs/")) == {failed.pk}
    assert f"/jobs/{waiting.pk}/cancel/" in site.get("/jobs/").text
    labeller = Client()
    labeller.force_login(make_user("labeller", dataset, Role.LABELLER))
    page = labeller.get("/jobs/").text
    assert "Prepare a.mp4" in page
    assert 'action="/jobs/' not in page


def test_a_job_that_came_and_went_between_two_looks_still_refreshes_the_clips(site, dataset):
    address = re.search(r'id="activity" hx-get="([^"]+)"', site.get(f"/datasets/{dataset.pk}/").text)[1]
    assert site.get(address).status_code == 204
    preparing(dataset, "a.mp4", "done")
    assert site.get(address)["HX-Trigger"] == "clips-changed"


@pytest.mark.django_db(transaction=True)
def test_the_jobs_page_keeps_the_focus_and_a_slow_click_as_it_refreshes(page, live_server, dataset):
    job = preparing(dataset, "a.mp4", "queued")
    sign_in(page, live_server.url)
    page.goto(f"{live_server.url}/jobs/")
    button = page.get_by_role("button", name="Cancel")
    button.focus()
    Job.objects.update(title="Renamed")
    expect(page.get_by_text("Renamed")).to_be_visible()
    expect(button).to_be_focused()

    button.hover()
    page.mouse.down()
    page.evaluate("new Promise((done) => document.addEventListener('htmx:afterRequest', done))")
    with page.expect_navigation():
        page.mouse.up()
    job.refresh_from_db()
    assert job.state == "cancelled"

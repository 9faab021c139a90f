from django.core.files.base import ContentFile
from playwright.sync_api import expect

from replab_datasets.labels import Labels
from replab_datasets.services import uploads
from replab_datasets.services.clips import accept_labels
from replab_jobs.foreground import work_through
from replab_jobs.kinds import Queue
from replab_jobs.models import Job
from tests.support.chromium import sign_in
from tests.support.confirming import confirm
from tests.support.tables import COUNTIX, REPCOUNT, videos, write


def previewed(dataset, run_jobs, name="countix_train.csv", text=COUNTIX):
    upload = uploads.start_upload(dataset, [ContentFile(text.encode(), name)], {})
    assert run_jobs() == []
    return upload


def test_import_with_other_options_on_the_screen_previews_those_first(site, dataset, run_jobs):
    address = f"/imports/{previewed(dataset, run_jobs).pk}/"
    on_screen = {"preset": "fitness", "span": "repetition"}
    assert "Nothing was imported yet" in site.post(f"{address}confirm/", on_screen, follow=True).text
    assert (run_jobs(), dataset.clips.count()) == ([], 0)
    site.post(f"{address}confirm/", on_screen)
    assert (run_jobs(), dataset.clips.get().action.name) == ([], "pull_up")


def test_a_preview_that_another_tab_has_added_to_is_not_imported_unseen(site, dataset, run_jobs):
    upload = previewed(dataset, run_jobs)
    uploads.change_upload(upload, [ContentFile(REPCOUNT.encode(), "test.csv")], {})
    run_jobs()
    on_screen = {"span": "repetition", "previewed_by": upload.job_id}
    assert (
        "the preview has changed" in site.post(f"/imports/{upload.pk}/confirm/", on_screen, follow=True).text
    )
    assert (run_jobs(), dataset.clips.count()) == ([], 0)


def test_replacing_asks_first(site, dataset, run_jobs):
    accept_labels(dataset.clips.create(name="a.mp4"), Labels(stated_count=9))
    upload = previewed(dataset, run_jobs, "train.csv", REPCOUNT)
    question = site.post(f"/imports/{upload.pk}/confirm/", {"on_conflict": "replace", "span": "repetition"})
    assert (run_jobs(), dataset.clips.count()) == ([], 1)
    confirm(site, question)
    assert (run_jobs(), dataset.clips.get(name="a.mp4").count) == ([], 2)


def test_a_large_upload_is_read_among_the_long_jobs(dataset, run_jobs, monkeypatch):
    assert previewed(dataset, run_jobs).job.queue == Queue.INTERACTIVE
    monkeypatch.setattr(uploads, "QUICK_BYTES", 10)
    assert previewed(dataset, run_jobs).job.queue == Queue.LONG


def test_a_chosen_and_a_dropped_folder_are_previewed_with_the_options_on_the_screen(
    page, live_server, transactional_db, dataset, run_jobs, tmp_path
):
    long_name = f"Kniebeuge {'ü' * 60}.mp4"
    study = videos(tmp_path / "study", f"squat/{long_name}", "lunge/1.mp4")
    write(study / "metadata.csv", f"file_name,Person\nsquat/{long_name},Ana\n")
    sign_in(page, live_server.url)

    def drop():
        session = page.context.new_cdp_session(page)
        data = {"items": [], "files": [str(study)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": 400, "y": 400, "data": data})

    for bring in (lambda: page.get_by_label("Choose a folder").set_input_files(study), drop):
        page.goto(f"{live_server.url}/datasets/{dataset.pk}/import/")
        bring()
        page.wait_for_url("**/imports/*/")
        assert run_jobs() == []
        expect(page.locator(".facts")).to_contain_text("2 videos")
    with page.expect_navigation():
        page.get_by_label("Keep only").fill("squat")
        page.get_by_label("Keep only").press("Enter")
    assert (run_jobs(), dataset.clips.count()) == ([], 0)
    expect(page.locator(".facts")).to_contain_text("1 new")
    with page.expect_navigation():
        page.get_by_role("button", name="Import", exact=True).click()
    assert work_through(Job.objects.filter(kind="import")) == []
    assert dataset.clips.values_list("name", "action__name", "fields").get() == (
        long_name,
        "squat",
        {"person": "Ana"},
    )
    page.goto("about:blank")  # or it would poll a database that is being emptied

import re

from django.core.files.base import ContentFile

from replab_datasets.actions import ActionSpec
from replab_datasets.labels import Labels
from replab_datasets.models import Role
from replab_datasets.records import ClipRecord, Source, Split
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.datasets import describe_dataset, save_action
from replab_datasets.services.releases import cut_release
from replab_datasets.services.uploads import start_upload
from tests.support.tables import REPCOUNT, add, load, pose_layout

ONE = Labels(stated_count=1)
HTMX = {"HX-Request": "true"}


def test_a_failed_preview_can_be_mended_with_an_option(site, dataset, run_jobs):
    address = f"/imports/{start_upload(dataset, [ContentFile(REPCOUNT.encode(), 'labels.csv')], {}).pk}/"
    run_jobs()
    assert "does not say which split" in site.get(address).text
    site.post(address, {"split": "test", "span": "repetition"})
    run_jobs()
    assert "2 test" in site.get(address).text
    assert "Not confirmed yet" in site.get(f"/datasets/{dataset.pk}/import/").text
    site.post(f"{address}discard/")
    assert (dataset.uploads.count(), dataset.clips.count()) == (0, 0)


def test_a_preview_with_a_conflict_offers_to_keep_or_replace(site, dataset, run_jobs):
    accept_labels(dataset.clips.create(name="a.mp4"), ONE)
    address = f"/imports/{start_upload(dataset, [ContentFile(REPCOUNT.encode(), 'train.csv')], {}).pk}/"
    run_jobs()
    assert re.findall(r'name="on_conflict" value="(\w+)"', site.get(address).text) == ["keep", "replace"]
    site.post(f"{address}confirm/", {"on_conflict": "keep"})
    assert (run_jobs(), sorted(dataset.clips.values_list("count", flat=True))) == ([], [1, 1])


def test_each_finding_links_to_its_clip(site, dataset, tmp_path, run_jobs):
    load(dataset, pose_layout(tmp_path))
    address = f"/datasets/{dataset.pk}/audit/"
    assert "Run the audit" in site.get(address).text
    site.post(address)
    assert run_jobs() == []
    clip = dataset.clips.get(name="b.mp4")
    assert re.search(rf'href="[^"]*/{clip.pk}/[^"]*">b\.mp4<', site.get(f"{address}?code=unpaired-mark").text)


def test_cutting_shows_the_audit_first_and_leads_to_a_download(site, dataset, tmp_path):
    load(dataset, pose_layout(tmp_path))
    new = f"/datasets/{dataset.pk}/releases/new/"
    assert "No pose in any frame" in site.get(new, headers=HTMX).text
    assert not dataset.releases.exists()
    page = site.post(site.post(new).url, {"format": "countix-fitness-pose"}, follow=True).text
    assert "without a partner" in page
    assert (
        site.head(re.search(r'href="(/api/exports/\d+/file/)"', page)[1])["Content-Type"] == "application/zip"
    )
    assert "same content as" in site.get(new, headers=HTMX).text


def test_a_blocked_release_says_why_and_has_no_button(site, dataset):
    add(dataset, *(ClipRecord(split, split, 0, "squat", ONE, Source("a" * 11)) for split in Split))
    page = site.get(f"/datasets/{dataset.pk}/releases/new/", headers=HTMX).text
    assert "share their source video" in page
    assert "Cut the release" not in page


def test_users_text_stays_text_in_the_card_its_charts_and_a_comparison(site, dataset):
    save_action(dataset, ActionSpec("a<img src=x>"))
    describe_dataset(dataset, description="<img src=x>", credit="<img src=x>")
    add(dataset, ClipRecord(Split.TRAIN, "a", 0, "squat", ONE))
    first = cut_release(dataset)
    add(dataset, ClipRecord(Split.TRAIN, "<img src=x>", 0, "a<img src=x>", ONE))
    second = cut_release(dataset)
    for address in (f"/releases/{second.pk}/", f"/releases/{second.pk}/changes/?since={first.pk}"):
        page = site.get(address).text
        assert "&lt;img src=x&gt;" in page
        assert "<img src=x>" not in page


def test_a_viewer_reads_the_pages_and_cuts_nothing(client, make_user, dataset):
    add(dataset, ClipRecord(Split.TRAIN, "a", 0, "squat", ONE))
    base, release = f"/datasets/{dataset.pk}", cut_release(dataset)
    readable = [f"{base}/audit/", f"{base}/releases/", f"/releases/{release.pk}/"]
    client.force_login(make_user("viewer", dataset, Role.VIEWER))
    assert {client.get(address).status_code for address in readable} == {200}
    assert {client.post(f"{base}/{page}/").status_code for page in ("audit", "import", "releases/new")} == {
        403
    }
    client.force_login(make_user("stranger"))
    assert {client.get(address).status_code for address in readable} == {404}

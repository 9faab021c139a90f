import io
import json
import zipfile

import pytest
from click.testing import CliRunner

from replab.backup import write_backup
from replab.commands import erase
from replab_core.errors import Conflict, UserError
from replab_core.progress import ignore_progress
from replab_datasets import storage
from replab_datasets.models import Role
from replab_datasets.services import releases
from replab_datasets.services.clips import set_fields
from replab_datasets.services.datasets import create_dataset
from replab_datasets.services.deleting import delete_clips
from replab_datasets.services.erasing import plan_erasure
from replab_datasets.services.releases import cut_release, open_release
from replab_datasets.services.searching import search_clips
from tests.support.confirming import confirm
from tests.support.servers import S3
from tests.support.stores import everything_stored, files_of, film, use_store

LEAVER = "Zoë Withdrawn"


@pytest.fixture(params=["folder", "s3"])
def store(request, settings, home):
    if request.param == "folder":
        yield
        return
    with S3() as server:
        keys = {"access_key": "tests", "secret_key": "tests", "region_name": "us-east-1"}
        place = {"bucket_name": "replab", "endpoint_url": server.environment["REPLAB_S3_ENDPOINT"]}
        use_store(settings, "storages.backends.s3.S3Storage", **keys, **place)
        yield


@pytest.fixture
def study(home, dataset):
    """Two clips of the person who leaves, and one of a person who stays."""
    people = {"a.mp4": LEAVER, "b.mp4": LEAVER, "c.mp4": "Sam"}
    return [
        film(dataset, home, name, frames, person=person)
        for frames, (name, person) in enumerate(people.items(), start=10)
    ]


def unpacked(data):
    """The bytes, and those of every file inside them."""
    yield data
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from unpacked(archive.read(name))


def erase_by_api(api, dataset, **which):
    address = f"/api/datasets/{dataset.pk}/erase/"
    plan = api.post(address, which).json()
    return api.post(address, which | {"confirm": plan["confirm"]}).json()


def test_nothing_of_an_erased_person_is_left_in_the_store_a_backup_or_an_export(
    transactional_db, store, home, dataset, study, api, run_jobs
):
    erased, shared, kept = study
    twin = film(create_dataset("other"), home, "twin.mp4", 11)
    api.patch(f"/api/clips/{erased.pk}/", {"split": "test"})
    api.patch(f"/api/clips/{kept.pk}/", {"split": "test"})
    release = cut_release(dataset)
    sha256, exports = release.sha256, f"/api/releases/{release.pk}/exports/"
    api.post(exports, {"format": "replab", "videos": True})
    api.post(f"/api/releases/{release.pk}/train/", {"method": "constant"})
    assert run_jobs() == []
    features = home / "cache" / "features" / f"swin-{erased.video_id}.f16"
    features.parent.mkdir(parents=True, exist_ok=True)
    features.touch()
    own_files = files_of(erased) - files_of(shared) - files_of(kept)
    traces = [*map(storage.read_bytes, own_files), LEAVER.encode(), json.dumps(LEAVER).encode()]
    assert {erased.video_id, erased.poses, erased.video.proxy, erased.video.flow} <= own_files

    def traces_left():
        contents = [*everything_stored().values()]
        contents += [path.read_bytes() for path in home.glob("[cs]*/**/*") if path.is_file()]
        contents += [path.read_bytes() for path in home.glob("*.zip")]
        return sum(any(trace in part for data in contents for part in unpacked(data)) for trace in traces)

    assert traces_left() >= len(own_files) + 1
    job = erase_by_api(api, dataset, where=f"Person={LEAVER}")
    assert run_jobs() == []
    assert api.get(f"/api/jobs/{job['id']}/").json()["result"] == {"clips": 2, "files_kept": 2}
    assert api.get(exports).json()["results"] == []
    api.post(exports, {"format": "replab", "videos": True})
    assert run_jobs() == []
    assert api.get(exports).json()["results"][0]["sha256"]
    write_backup(home / "new.zip", ignore_progress)
    assert traces_left() == 0
    assert not features.exists()

    shown = api.get(f"/api/releases/{release.pk}/").json()
    assert (shown["sha256"], shown["summary"]["clips"]) == (sha256, 1)
    assert sorted(clip["name"] for clip in shown["withdrawn"]) == ["a.mp4", "b.mp4"]
    release.refresh_from_db()
    assert (release.clip_ids, [clip.name for clip in open_release(release).clips]) == ([kept.pk], ["c.mp4"])
    assert all(map(storage.exists, files_of(twin) | files_of(kept)))
    assert twin.dataset.clips.get().video_id == shared.video_id


def test_a_clip_that_was_deleted_is_still_found_in_its_releases(dataset, study, api, run_jobs):
    release = cut_release(dataset)
    delete_clips(dataset, dataset.clips.all(), with_labels=True)
    erase_by_api(api, dataset, where=f"person={LEAVER}")
    assert run_jobs() == []
    erase_by_api(api, dataset, names=["c.mp4"])
    assert run_jobs() == []
    release.refresh_from_db()
    assert (len(release.withdrawn), open_release(release).clips) == (3, ())
    assert set(storage.stored_hashes()) == {release.manifest}


def test_a_release_whose_clips_are_all_withdrawn_still_has_its_page(dataset, study, api, site, run_jobs):
    release = cut_release(dataset)
    erase_by_api(api, dataset, names=["a.mp4", "b.mp4", "c.mp4"])
    assert run_jobs() == []
    assert "3 clips have been withdrawn" in site.get(f"/releases/{release.pk}/").text
    assert "3 withdrawn" in site.get(f"/datasets/{dataset.pk}/releases/").text


def test_a_person_is_found_however_her_name_was_typed(dataset, study):
    set_fields(dataset.clips.filter(name="b.mp4"), {"person": LEAVER.upper()})
    where = f"person={LEAVER.lower()}"
    assert plan_erasure(dataset, where=where).clip_names == ["a.mp4", "b.mp4"]
    assert search_clips(dataset, where=where).count() == 2


def test_a_corrected_field_counts_over_what_a_release_recorded(dataset, study):
    cut_release(dataset)
    set_fields(dataset.clips.filter(name="b.mp4"), {"person": "Sam"})
    assert plan_erasure(dataset, where=f"person={LEAVER}").clip_names == ["a.mp4"]
    assert plan_erasure(dataset, where="person=Sam").releases == {"lab@1": 2}


@pytest.mark.parametrize(
    ("which", "cause"),
    [
        ({}, "Say which clips"),
        ({"where": "person"}, "as FIELD=VALUE"),
        ({"where": "person="}, "Say which person"),
        ({"where": "person=Nobody"}, "has person=Nobody"),
        ({"names": ["a.mp4", "z"]}, "a clip called z"),
    ],
)
def test_a_choice_that_is_unclear_or_finds_nothing_is_refused(dataset, study, which, cause):
    with pytest.raises(UserError, match=cause):
        plan_erasure(dataset, **which)


def test_a_confirmation_holds_only_for_the_clips_that_were_shown(dataset, study, api):
    address, which = f"/api/datasets/{dataset.pk}/erase/", {"where": "person=Sam"}
    plan = api.post(address, which).json()
    assert plan["clips"] == ["c.mp4"]
    set_fields(dataset.clips.all(), {"person": "Sam"})
    assert api.post(address, which | {"confirm": plan["confirm"]}).status_code == 409


def test_the_page_says_what_goes_and_what_is_out_of_reach(dataset, study, site, make_user, run_jobs):
    cut_release(dataset)
    address = f"/datasets/{dataset.pk}/erase/"
    asked = site.post(address, {"where": f"person={LEAVER}"})
    assert all(words in asked.text for words in ("2 from lab@1", "a.mp4, b.mp4", "earlier backups", "models"))
    assert (run_jobs(), dataset.clips.count()) == ([], 3)
    progress = confirm(site, asked).url
    assert run_jobs() == []
    assert "Erased 2 clips" in site.get(progress).text
    site.force_login(make_user("reviewer", dataset, Role.REVIEWER))
    assert site.post(address, {"clip": "c.mp4"}).status_code == 403


def test_the_command_erases_only_once_it_is_confirmed(dataset, study, monkeypatch):
    monkeypatch.setattr(erase, "start", lambda: None)
    arguments = ["lab", "--clip", "a.mp4", "--json"]
    assert "Add --yes" in str(CliRunner().invoke(erase.command, arguments).exception)
    assert dataset.clips.count() == 3
    done = json.loads(CliRunner().invoke(erase.command, [*arguments, "--yes"]).stdout)
    assert done == {"dataset": "lab", "erased": ["a.mp4"], "withdrawn": {}, "files_kept": 0}
    assert not storage.exists(study[0].video_id)


def test_a_release_that_is_being_cut_cannot_bring_an_erased_clip_back(dataset, study, monkeypatch):
    draft = releases.draft_release(dataset)
    study[0].delete()
    monkeypatch.setattr(releases, "draft_release", lambda dataset: draft)
    with pytest.raises(Conflict, match="were deleted while"):
        cut_release(dataset)

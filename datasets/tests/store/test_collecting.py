import os
import random
import time
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from replab_datasets import holds, references, storage
from replab_datasets.labels import Labels
from replab_datasets.models import Clip, Dataset, Release, Video
from replab_datasets.services import deleting
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.collecting import collect
from replab_datasets.services.datasets import create_dataset
from replab_datasets.services.erasing import erasure_job, plan_erasure
from replab_datasets.services.releases import cut_release, snapshot_of
from replab_jobs.foreground import run_here, save_claimed
from replab_jobs.kinds import current_job
from replab_jobs.models import Job
from tests.support.stores import everything_stored, files_of, film
from tests.support.workbench_data import looped_poses

LONG_AGO = time.time() - 3 * 24 * 3600


def stored():
    return set(storage.stored_hashes())


def test_every_column_that_holds_a_stored_files_hash_is_declared():
    name_no_file = {"PoseFacts.sha256", "FileHold.sha256", "Release.sha256", "Release.remaining"}
    undeclared = [
        f"{model.__name__}.{field.name}"
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.max_length == 64
        and field.name not in ("digest", *references.COLUMNS.get(model._meta.label, ()))
        if model.__module__.startswith("replab")
    ]
    assert set(undeclared) == name_no_file


def test_deleting_a_clip_frees_its_files_unless_another_clip_or_a_release_has_them(
    home, dataset, api, run_jobs
):
    released = film(dataset, home, "released.mp4", 10)
    manifest = cut_release(dataset).manifest
    shared, alone = film(dataset, home, "shared.mp4", 11), film(dataset, home, "alone.mp4", 12)
    film(create_dataset("other"), home, "twin.mp4", 11)
    for clip in (released, shared, alone):
        assert api.delete(f"/api/clips/{clip.pk}/?with_labels=true").status_code == 204
    assert run_jobs() == []
    assert stored() == files_of(released) | files_of(shared) | {manifest}
    assert alone.video_id not in stored()


def test_deleting_a_clip_takes_its_waiting_job_too(home, dataset, api):
    clip = film(dataset, home, "a.mp4", 10)
    assert Job.objects.filter(kind="prepare").exists()
    api.delete(f"/api/clips/{clip.pk}/?with_labels=true")
    assert not Job.objects.filter(kind="prepare").exists()


def test_after_everything_is_deleted_the_store_is_empty(home, dataset, site, api, run_jobs):
    film(dataset, home, "train.mp4", 10)
    api.patch(f"/api/clips/{film(dataset, home, 'test.mp4', 11).pk}/", {"split": "test"})
    release = api.post(f"/api/datasets/{dataset.pk}/releases/").json()["id"]
    api.post(f"/api/releases/{release}/train/", {"method": "constant"})
    api.post(f"/api/releases/{release}/exports/", {"format": "replab", "videos": True})
    table = {"file": ContentFile(b"type,name,count,L1,L2\nsquat,a.mp4,1,0,9\n", "train.csv")}
    assert api.post(f"/api/datasets/{dataset.pk}/imports/", table, format="multipart").status_code < 300
    assert [job.error for job in run_jobs()] == []
    assert api.delete(f"/api/datasets/{dataset.pk}/").status_code == 409

    site.post(f"/releases/{release}/delete/", {"name": "lab"})
    assert Release.objects.exists()
    site.post(f"/releases/{release}/delete/", {"name": "lab@1"})
    site.post(f"/datasets/{dataset.pk}/delete/", {"name": "lab"})
    assert api.get(f"/api/datasets/{dataset.pk}/").status_code == 404
    assert Clip.objects.count() == 2  # the request left them to a job
    assert api.post("/api/datasets/", {"name": "lab"}).status_code == 201
    assert run_jobs() == []
    assert everything_stored() == {}
    assert (Clip.objects.count(), Video.objects.count(), Dataset._base_manager.count()) == (0, 0, 1)


def test_a_deleted_releases_number_is_not_given_out_again(home, dataset, api):
    film(dataset, home, "a.mp4", 10)
    assert api.delete(f"/api/releases/{cut_release(dataset).pk}/").status_code == 204
    assert cut_release(dataset).number == 2


def test_a_file_is_safe_until_the_request_that_stored_it_ends(home, api):
    sha256 = storage.put_bytes(b"on its way to a row")
    assert collect() == 0
    api.get("/api/datasets/")
    assert collect() == 1
    assert not storage.exists(sha256)


@pytest.mark.parametrize(("state", "deleted"), [("running", 0), ("cancelled", 0), ("failed", 1)])
def test_a_file_is_safe_while_the_job_that_stored_it_may_be_at_work(home, db, state, deleted):
    job = Job.objects.create(kind="prepare", state=state, heartbeat_at=timezone.now() + timedelta(minutes=5))
    token = current_job.set(job.pk)
    storage.put_bytes(b"a proxy")
    current_job.reset(token)
    assert collect() == deleted


def test_an_unused_file_that_is_uploaded_again_during_a_collection_stays(home, dataset):
    poses = looped_poses(5).to_bytes()
    storage.put_bytes(poses)
    holds.release()

    def upload_meanwhile(done, step):
        if step == "Deleting unused files":
            dataset.clips.create(name="again", poses=storage.put_bytes(poses))
            holds.release()

    assert collect(upload_meanwhile) == 0
    assert storage.read_bytes(dataset.clips.get().poses) == poses


def test_a_new_database_that_is_pointed_at_an_old_store_deletes_only_its_own_files(home, db):
    for name in ("aa", "bb"):
        default_storage.save(f"{name}/{name * 32}", ContentFile(b"another installation's"))
    os.utime(storage.local_path("aa" * 32), (LONG_AGO, LONG_AGO))
    storage.put_bytes(b"its own")
    holds.release()
    assert collect() == 1
    assert stored() == {"aa" * 32, "bb" * 32}


def test_old_counts_and_what_killed_uploads_left_are_cleared(home, db):
    def count(state, days):
        sha256 = storage.put_bytes(f"{state} {days}".encode())
        files = {"payload": {"video": sha256}, "result": {"video": sha256} if state == "done" else None}
        Job.objects.create(kind="count", state=state, finished_at=timezone.now() - timedelta(days), **files)
        return sha256

    recent = {count("done", 80), count("failed", 6)}
    count("done", 100), count("failed", 8)
    holds.release()
    (home / "files" / "uploads").mkdir()
    paths = [home / folder / name for folder in ("scratch", "files/uploads") for name in ("old", "new")]
    for path in paths:
        path.touch()
        if path.name == "old":
            os.utime(path, (LONG_AGO, LONG_AGO))
    collect()
    assert stored() == recent
    assert [path.name for path in paths if path.exists()] == ["new", "new"]


class Lab:
    """Random work on few contents, so that files are often shared, dropped and stored again."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.datasets = [create_dataset(name) for name in ("one", "two")]
        self.poses = [looped_poses(frames).to_bytes() for frames in range(3, 8)]
        self.arriving = []  # stored, with no row yet
        self.is_collecting = False

    def step(self):
        work = [self.store, self.store, self.save, self.save, self.delete_clip, self.release, self.unrelease]
        if not self.is_collecting:
            work += [self.collect, self.collect, self.erase]
        self.random.choice(work)(self.random.choice(self.datasets))
        if not self.arriving:
            holds.release()

    def store(self, dataset):
        place = self.random.randrange(len(self.poses))
        video = Video.objects.get_or_create(sha256=storage.put_bytes(f"video {place}".encode()))[0]
        self.arriving.append({"video": video, "poses": storage.put_bytes(self.poses[place])})

    def save(self, dataset):
        while self.arriving:
            clip = dataset.clips.create(name=str(self.random.random()), **self.arriving.pop())
            accept_labels(clip, Labels(stated_count=1))

    def some_of(self, rows):
        rows = list(rows.order_by("pk"))
        return self.random.sample(rows, min(len(rows), self.random.randint(1, 3)))

    def delete_clip(self, dataset):
        deleting.remove_clips(dataset, [clip.pk for clip in self.some_of(dataset.clips)])

    def release(self, dataset):
        if dataset.clips.exists() and not self.is_collecting:
            cut_release(dataset)

    def unrelease(self, dataset):
        for release in self.some_of(dataset.releases):
            deleting.delete_release(release)

    def erase(self, dataset):
        if clips := self.some_of(dataset.clips):
            run_here(save_claimed(erasure_job(plan_erasure(dataset, clip_ids=[clips[0].pk]))))

    def collect(self, dataset):
        """Others work on between the collection's steps."""
        self.is_collecting = True
        collect(lambda done, step: [self.step() for _ in range(3)])
        self.is_collecting = False

    def needed(self):
        """Worked out without the register that the collector uses."""
        clips = [(clip.video_id, clip.poses) for clip in Clip.objects.all()]
        clips += [(each["video"].pk, each["poses"]) for each in self.arriving]
        releases = list(Release.objects.all())
        clips += [(clip.video, clip.poses) for release in releases for clip in snapshot_of(release).clips]
        return {sha256 for clip in clips for sha256 in clip} | {release.manifest for release in releases}


@pytest.mark.parametrize("seed", range(6))
def test_no_order_of_uploads_releases_deletions_and_collections_loses_a_file(home, db, seed):
    lab = Lab(seed)
    for _ in range(60):
        lab.step()
        assert lab.needed() <= stored()
    lab.save(lab.datasets[0])
    holds.release()
    collect()
    assert stored() == lab.needed()

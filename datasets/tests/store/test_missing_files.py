"""A missing file is a fault of the store, and nothing is lost because of it."""

import sqlite3

import pytest
from django.db import connection

from replab.backup import write_backup
from replab_core.errors import UserError
from replab_core.progress import ignore_progress
from replab_datasets import holds, storage
from replab_datasets.labels import Labels
from replab_datasets.models import Video
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.collecting import Paused, collect
from replab_datasets.services.deleting import delete_clips
from replab_datasets.services.releases import cut_release
from replab_datasets.services.videos import add_video, require_store
from replab_jobs.services import retry
from tests.support.stores import film, use_folder
from tests.support.videos import write_bar_coded


def test_a_worker_without_the_store_fails_by_its_name_and_a_retry_works(home, dataset, settings, run_jobs):
    bare, labelled = (
        add_video(dataset, write_bar_coded(home / "a.mp4", frames), "a.mp4")[0] for frames in (5, 6)
    )
    accept_labels(labelled, Labels(stated_count=3))
    use_folder(settings, home / "unmounted")
    failed = run_jobs()
    assert [str(home / "unmounted") in job.error for job in failed] == [True, True]
    assert list(dataset.clips.order_by("pk").values_list("video", flat=True)) == [
        bare.video_id,
        labelled.video_id,
    ]

    use_folder(settings, home / "files")
    for job in failed:
        retry(job)
    assert run_jobs() == []
    assert sorted(dataset.clips.values_list("frame_count", flat=True)) == [5, 6]


def test_a_file_that_the_store_has_spoilt_is_not_taken_for_a_bad_video(home, dataset, run_jobs):
    clip, _ = add_video(dataset, write_bar_coded(home / "a.mp4", 5), "a.mp4")
    storage.local_path(clip.video_id).write_bytes(b"")
    assert "has a damaged copy" in run_jobs()[0].error
    assert dataset.clips.get().video_id == clip.video_id


def test_a_job_that_only_writes_can_tell_that_the_store_is_away(home, dataset, settings):
    film(dataset, home, "a.mp4", 10)
    require_store()
    use_folder(settings, home / "unmounted")
    with pytest.raises(storage.MissingFile, match="unmounted"):
        require_store()


def test_a_collection_without_the_store_deletes_no_row(home, dataset, settings):
    film(dataset, home, "a.mp4", 10)
    cut_release(dataset)
    dataset.clips.all().delete()
    holds.release()
    use_folder(settings, home / "unmounted")
    with pytest.raises(storage.MissingFile):
        collect()
    assert Video.objects.exists()


@pytest.mark.parametrize("lost", ["the store", "a proxy", "a video that only a release has"])
def test_a_backup_that_would_lack_a_file_writes_nothing(transactional_db, home, dataset, settings, lost):
    video = film(dataset, home, "a.mp4", 10).video
    if lost == "the store":
        use_folder(settings, home / "unmounted")
    elif lost == "a proxy":
        storage.local_path(video.proxy).unlink()
    else:
        cut_release(dataset)
        dataset.clips.all().delete()
        storage.local_path(video.sha256).unlink()
    with pytest.raises(UserError, match=r"No backup was written\. The file store at .* lacks") as refusal:
        write_backup(home / "all.zip", ignore_progress)
    assert ("a.mp4 in lab" in str(refusal.value)) == dataset.clips.exists()
    assert list(home.glob("all.zip*")) == []


def test_a_backup_reads_without_the_write_lock(transactional_db, home, dataset):
    writes = []

    def write_meanwhile(execute, sql, *others):
        if connection.vendor == "sqlite" and 'FROM "datasets_action"' in sql:
            other = sqlite3.connect(connection.settings_dict["NAME"], timeout=0)
            with other:
                writes.append(other.execute("UPDATE datasets_dataset SET licence = 'CC0'").rowcount)
            other.close()
        return execute(sql, *others)

    with connection.execute_wrapper(write_meanwhile):
        assert write_backup(home / "all.zip", ignore_progress)["rows"] > 10
    assert writes == [1] * (connection.vendor == "sqlite")


def test_no_file_is_collected_while_a_backup_copies(transactional_db, home, dataset):
    film(dataset, home, "a.mp4", 10)

    def delete_meanwhile(done, step):
        delete_clips(dataset, dataset.clips.all(), with_labels=True)
        with pytest.raises(Paused):
            collect()

    copied = write_backup(home / "all.zip", delete_meanwhile)["files"]
    assert copied == collect() == 6

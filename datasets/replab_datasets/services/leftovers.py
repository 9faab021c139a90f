"""Clear what is left beside the stored files: old counts and archives, uploads, scratch files and caches."""

import shutil
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone

from replab_core.digest import SHA256
from replab_core.errors import Conflict
from replab_datasets import storage
from replab_datasets.models import Video
from replab_datasets.models.transfers import Export, Upload
from replab_datasets.references import RETRY_WITHIN
from replab_datasets.services.uploads import discard_forgotten, discard_upload
from replab_jobs.models import Job, JobState

COUNTS_KEPT = timedelta(days=90)
ARCHIVES_KEPT = timedelta(days=30)
ABANDONED_AFTER = timedelta(days=1)

# Folders of the cache where a file's name holds the hashes of the stored files that it was made from.
_DERIVED = ("files", "features", "audit", "cards", "curves")


def forget_old_work() -> None:
    """Deletes rows, so that their files can be collected. An archive is made again when it is asked for."""
    now = timezone.now()
    counts = Job.objects.filter(kind="count")
    counts.filter(finished_at__lt=now - COUNTS_KEPT).delete()
    counts.filter(finished_at__lt=now - RETRY_WITHIN).exclude(state=JobState.DONE).delete()
    Export.objects.filter(created_at__lt=now - ARCHIVES_KEPT).delete()
    discard_forgotten()


def discard_waiting(uploads: QuerySet[Upload]) -> None:
    for upload in uploads.filter(imported=False):
        with suppress(Conflict):  # it is being imported
            discard_upload(upload)


def clear_waiting_uploads() -> None:
    """The files of imports that are gone. A new one has no row until all its files have arrived."""
    waiting = Upload.objects.filter(imported=False).values_list("files", flat=True)
    named = {file["stored"] for files in waiting for file in files}
    long_ago = timezone.now() - ABANDONED_AFTER
    with suppress(FileNotFoundError):  # nothing was ever uploaded
        _, uploaded = default_storage.listdir("uploads")
        for name in (f"uploads/{each}" for each in uploaded):
            if name not in named and storage.written_before(name, long_ago):
                default_storage.delete(name)


def clear_this_machine(kept: set[str]) -> None:
    """`kept` holds the hashes of the files in the store."""
    # A store that looks empty while there are videos is only out of reach, and its files are not gone.
    if kept or not Video.objects.exists():
        _clear_caches(kept)
    # Workers clear their jobs' folders themselves.
    abandoned = [path for path in settings.REPLAB_SCRATCH.iterdir() if not path.name.startswith("job-")]
    abandoned += settings.REPLAB_CACHE.glob("*/*.partial")
    if storage.is_local():
        abandoned += Path(storage.location()).glob("*/*.partial")
    for path in abandoned:
        with suppress(FileNotFoundError):  # its writer finished with it meanwhile
            _remove_if_idle(path)


def _clear_caches(kept: set[str]) -> None:
    for folder in _DERIVED:
        for path in (settings.REPLAB_CACHE / folder).glob("*"):
            unlisted = set(SHA256.findall(path.name)) - kept
            if not all(map(storage.exists, unlisted)):  # one may have been stored since `kept` was listed
                path.unlink(missing_ok=True)


def _remove_if_idle(path: Path) -> None:
    last_written = max(each.lstat().st_mtime for each in (path, *path.rglob("*")))
    if time.time() - last_written < ABANDONED_AFTER.total_seconds():
        return
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()

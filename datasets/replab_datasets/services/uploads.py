"""Imports from the page and the API: files are kept, previewed by a job, and imported once confirmed."""

import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from replab_core.errors import Conflict, UserError
from replab_datasets import storage
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.imported import Imported, ReadOptions
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.formats.reading.reader import read_together
from replab_datasets.models import Dataset
from replab_datasets.models.transfers import Upload
from replab_datasets.services.importing import import_into, known_actions, preview_import
from replab_datasets.services.published import PUBLISHED, fetch
from replab_jobs.kinds import FinalError, Queue, RunningJob
from replab_jobs.models import Job
from replab_jobs.services import cancel, enqueue, new_job

KEPT_FOR = timedelta(days=7)
MAX_FILES = 20
# Below these, reading and importing take seconds, so they may share the queue that people wait for.
QUICK_BYTES = 32 * 1024**2
QUICK_CLIPS = 20_000


def start_upload(dataset: Dataset, files: Sequence[File], options: Mapping[str, Any]) -> Upload:
    """`options` are those of `ReadOptions.chosen`."""
    discard_forgotten()
    kept = _keep(files, room=MAX_FILES)
    with transaction.atomic():
        upload = dataset.uploads.create(files=kept, options=dict(options))
        _queue(upload, "preview", f"Read {upload}")
    return upload


@transaction.atomic
def start_fetch(dataset: Dataset, name: str) -> Upload:
    upload = dataset.uploads.create()
    _queue(upload, "fetch", f"Fetch {PUBLISHED[name].title}", name=name)
    return upload


def change_upload(upload: Upload, files: Sequence[File], options: Mapping[str, Any]) -> Upload:
    """Adds files or changes options, and makes the preview anew."""
    kept = _keep(files, room=MAX_FILES - len(_open(upload).files))
    with transaction.atomic():
        upload = _open(upload, lock=True)
        if not upload.files:
            raise Conflict("There is nothing to preview, since the release has not been fetched.")
        cancel(Job.objects.filter(pk=upload.job_id or 0), for_good=True)
        upload.files += kept
        upload.options |= options
        upload.report = None
        _queue(upload, "preview", f"Read {upload}")
    return upload


@transaction.atomic
def confirm_upload(upload: Upload, on_conflict: OnConflict, previewed_by: int | None = None) -> Upload:
    """`previewed_by` is the job whose preview the person has seen."""
    upload = _open(upload, lock=True)
    if previewed_by not in (None, upload.job_id):
        raise Conflict("Nothing was imported, since the preview has changed. Check it, and import again.")
    if upload.report is None:
        raise Conflict("The preview is not ready. An import can be confirmed only once it is.")
    if upload.report["conflicting"] and on_conflict is OnConflict.ASK:
        raise Conflict("The dataset has other values for some clips. Choose whether to keep or replace them.")
    _queue(upload, "import", f"Import {upload}", on_conflict=on_conflict.value)
    return upload


def discard_upload(upload: Upload) -> None:
    with transaction.atomic():
        upload = _open(upload, lock=True)
        cancel(Job.objects.filter(pk=upload.job_id or 0), for_good=True)
        upload.delete()
    delete_files(upload)


def run_fetch(job: RunningJob, upload_id: int, name: str) -> None:
    with storage.scratch_folder() as folder:
        archive = fetch(name, folder, job.progress)
        with archive.path.open("rb") as file:
            kept = _keep([File(file, archive.name)], room=1)
    Upload.objects.filter(pk=upload_id, job=job.id).update(files=kept)
    run_preview(job, upload_id)


def run_preview(job: RunningJob, upload_id: int) -> None:
    upload = _of_job(job, upload_id)
    with _read(upload, job) as imported:
        report = preview_import(upload.dataset, imported, job.progress)
    Upload.objects.filter(pk=upload_id, job=job.id).update(report=report.to_json())


def run_import(job: RunningJob, upload_id: int, on_conflict: str) -> dict[str, Any] | None:
    upload = _of_job(job, upload_id)
    if not upload.imported:
        seen = (upload.report or {})["conflicts_hash"]
        with _read(upload, job) as imported:
            _, report = import_into(
                upload.dataset,
                imported,
                on_conflict=OnConflict(on_conflict),
                conflicts_seen=seen,
                progress=job.progress,
            )
        upload.imported, upload.report = True, report.to_json()
        upload.save(update_fields=["imported", "report"])
    delete_files(upload)
    return upload.report


def _open(upload: Upload, lock: bool = False) -> Upload:
    """As it is now, if it can still be changed."""
    uploads = Upload.objects.select_for_update() if lock else Upload.objects.all()
    found = uploads.filter(pk=upload.pk).first()
    job = found.job if found else None
    is_being_imported = job and job.kind == "import" and job.is_active
    if found is None or found.imported or is_being_imported:
        raise Conflict("This import was confirmed or discarded already.")
    return found


def _of_job(job: RunningJob, upload_id: int) -> Upload:
    upload = Upload.objects.select_related("dataset").filter(pk=upload_id, job=job.id).first()
    if upload is None:
        raise FinalError("This import was changed or discarded since.")
    return upload


def _queue(upload: Upload, kind: str, title: str, **payload: str) -> None:
    queue = Queue.INTERACTIVE if _is_quick(upload) else Queue.LONG
    if kind == "fetch":
        queue = Queue.DOWNLOAD
    scope = upload.dataset.scope
    upload.job = enqueue(
        new_job(kind, {"upload_id": upload.pk, **payload}, scope=scope, title=title, queue=queue)
    )
    upload.save()


def _is_quick(upload: Upload) -> bool:
    rows = sum(upload.report["clips"].values()) if upload.report else 0
    size = sum(default_storage.size(file["stored"]) for file in upload.files)
    return size <= QUICK_BYTES and rows <= QUICK_CLIPS


def _keep(files: Sequence[File], room: int) -> list[dict[str, str]]:
    """Not by their hash, so that deleting them can never take a file that something else points at."""
    if len(files) > room:
        raise UserError(f"One import takes {MAX_FILES} files at most. Put more in an archive.")
    return [
        {"name": str(file.name), "stored": default_storage.save(f"uploads/{secrets.token_hex(16)}", file)}
        for file in files
    ]


def delete_files(upload: Upload) -> None:
    for file in upload.files:
        default_storage.delete(file["stored"])


def discard_forgotten() -> None:
    for upload in Upload.objects.filter(imported=False, created_at__lt=timezone.now() - KEPT_FOR):
        with suppress(Conflict):
            discard_upload(upload)


@contextmanager
def _read(upload: Upload, job: RunningJob) -> Iterator[Imported]:
    job.progress(0, "Reading")
    with storage.scratch_folder() as scratch:
        entries = [Entry(_local(file["stored"], scratch), file["name"]) for file in upload.files]
        yield read_together(
            entries, ReadOptions.chosen(known_actions(upload.dataset), **upload.options), scratch
        )


def _local(stored: str, scratch: Path) -> Path:
    if storage.is_local():
        return Path(default_storage.path(stored))
    path = scratch / Path(stored).name
    with default_storage.open(stored) as source, path.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return path

"""What each account takes of the disk and the workers."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, Lower
from django.utils import timezone

from replab_accounts.models import Guest
from replab_datasets import references, storage
from replab_datasets.access import personal_scope
from replab_datasets.models import Dataset, Member, Role
from replab_jobs.kinds import RunningJob
from replab_jobs.models import UPKEEP, Job, JobState
from replab_jobs.services import enqueue, new_job

KIND = "disk-use"
FRESH_FOR = timedelta(minutes=1)
_WAYS_TO_THE_DATASET = {
    "dataset": "dataset",
    "release": "release__dataset",
    "clip": "clip__dataset",
    "clips": "clips__dataset",
}
"""The lookup from a model to its dataset, by the first of these fields that the model has."""


def accounts_with_usage() -> QuerySet[Any]:
    jobs = Job.objects.filter(requested_by=OuterRef("pk")).values("requested_by")
    memberships = Member.objects.filter(user=OuterRef("pk")).exclude(role=Role.ENTRANT).values("user")
    return User.objects.annotate(
        is_guest=Exists(Guest.objects.filter(user=OuterRef("pk"))),
        dataset_count=_count(memberships),
        running_jobs=_count(jobs.filter(state=JobState.RUNNING)),
        waiting_jobs=_count(jobs.filter(state=JobState.QUEUED)),
    ).order_by(Lower("username"))


def _count(rows: QuerySet[Any, Any]) -> Coalesce:
    return Coalesce(Subquery(rows.annotate(size=Count("pk")).values("size")), 0)


def disk_use() -> tuple[dict[int, int], Job]:
    """Bytes by account as last measured, and the latest job that measures them. It is queued when due."""
    jobs = Job.objects.filter(scope=UPKEEP, kind=KIND).order_by("pk")
    measured, latest = jobs.filter(state=JobState.DONE).last(), jobs.last()
    if latest is None or (latest.finished_at and latest.finished_at < timezone.now() - FRESH_FOR):
        latest = enqueue(new_job(KIND, {}, scope=UPKEEP, title="Measure disk use", key=KIND))
    sizes = measured.result if measured else None
    return {int(user_id): size for user_id, size in (sizes or {}).items()}, latest


def run_disk_use(job: RunningJob) -> dict[int, int]:
    """The files of the datasets that an account owns, and of the videos that it has had counted."""
    files_of_dataset = _files_by_dataset()
    files_of_account: dict[int, set[str]] = {}
    for user in User.objects.all():
        own_jobs = Job.objects.filter(scope=personal_scope(user)).values("payload", "result")
        files = set(map(storage.stored_name, references.hashes_in(list(own_jobs))))
        for dataset_id in user.memberships.filter(role=Role.OWNER).values_list("dataset", flat=True):
            files |= files_of_dataset[dataset_id]
        files_of_account[user.pk] = files
    sizes = dict(_sizes(set().union(*files_of_account.values()), job))
    Job.objects.filter(scope=UPKEEP, kind=KIND, finished_at__lt=timezone.now() - timedelta(days=1)).delete()
    return {user_id: sum(sizes.get(name, 0) for name in names) for user_id, names in files_of_account.items()}


def _files_by_dataset() -> dict[int, set[str]]:
    """Their names in the store."""
    files: dict[int, set[str]] = defaultdict(set)
    for label, columns in references.COLUMNS.items():
        model = apps.get_model(label)
        fields = {field.name for field in model._meta.get_fields()}
        way = next((way for field, way in _WAYS_TO_THE_DATASET.items() if field in fields), None)
        if way is None:
            continue
        for dataset_id, *hashes in model._base_manager.values_list(way, *columns).order_by().iterator():
            files[dataset_id].update(storage.stored_name(sha256) for sha256 in hashes if sha256)
    waiting_imports = Dataset.objects.filter(uploads__imported=False).values_list("pk", "uploads__files")
    for dataset_id, uploaded in waiting_imports:
        files[dataset_id].update(file["stored"] for file in uploaded)
    return files


def _sizes(names: set[str], job: RunningJob) -> Iterator[tuple[str, int]]:
    if not storage.is_local():  # one request lists a thousand files
        s3: Any = default_storage
        yield from ((file.key, file.size) for file in s3.bucket.objects.all())
        return
    for done, name in enumerate(names):
        job.progress(done / len(names), "Measuring files")
        with suppress(FileNotFoundError):
            yield name, default_storage.size(name)

"""Which stored files are in use. A backup copies these, and every other file is collected.

An app declares its files in `AppConfig.ready()`. A file that is not declared will be deleted.
"""

from collections.abc import Iterator
from datetime import timedelta
from pkgutil import resolve_name

from django.apps import apps
from django.db.models import Model
from django.utils import timezone

from replab_core.digest import SHA256

RETRY_WITHIN = timedelta(days=7)

COLUMNS: dict[str, tuple[str, ...]] = {}
_FUNCTIONS: set[str] = set()
_RESULT_KINDS: set[str] = set()

# Keys of a job's payload or result whose values keep no file: what users named things, and what was erased.
_NOT_FILES = ("name", "file", "action", "erased")


def register_columns(model: str, *columns: str) -> None:
    """Columns that hold a stored file's hash, or nothing. `model` is a label, such as `ml.Run`."""
    COLUMNS[model] = columns


def register_job_results(*kinds: str) -> None:
    """Every hash in such a job's result names a stored file, which is kept for as long as the job is.

    A payload needs no declaration: its files are kept while its job waits, runs or may be retried.
    """
    _RESULT_KINDS.update(kinds)


def register_files(function: str) -> None:
    """For any other place: `module:function`, which takes nothing and yields hashes."""
    _FUNCTIONS.add(function)


def hashes_in(value: object) -> set[str]:
    """The hashes anywhere in a JSON value."""
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key not in _NOT_FILES]
    if isinstance(value, list):
        return set().union(*map(hashes_in, value))
    return {value} if isinstance(value, str) and SHA256.fullmatch(value) else set()


def files_of(model: type[Model]) -> Iterator[str]:
    rows = model._base_manager.values_list(*COLUMNS[model._meta.label]).order_by().distinct()
    for row in rows.iterator():
        yield from filter(None, row)


def files_of_rows(but: type[Model] | None = None) -> set[str]:
    """The files that must be in the store."""
    files: set[str] = set()
    for model in map(apps.get_model, COLUMNS):
        if model is not but:
            files.update(files_of(model))
    jobs = apps.get_model("jobs.Job").objects.filter(kind__in=_RESULT_KINDS)
    for result in jobs.values_list("result", flat=True).iterator():
        files |= hashes_in(result)
    for function in _FUNCTIONS:
        files.update(filter(None, resolve_name(function)()))
    return files


def files_of_unfinished_jobs() -> set[str]:
    """What a job that waits, runs or may be retried was given. Some of these may name no file."""
    jobs = apps.get_model("jobs.Job").objects.exclude(state="done").filter(dismissed=False)
    jobs = jobs.exclude(finished_at__lt=timezone.now() - RETRY_WITHIN)
    return hashes_in(list(jobs.values_list("payload", flat=True)))

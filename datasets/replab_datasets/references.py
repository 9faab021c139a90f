"""Which stored files are in use. A backup copies these, and every other file is collected.

An app declares its files in `AppConfig.ready()`. A file that is not declared will be deleted.
"""

import json
import re
from collections.abc import Iterator
from pkgutil import resolve_name

from django.apps import apps

_SHA256 = re.compile(r"\b[0-9a-f]{64}\b")

COLUMNS: dict[str, tuple[str, ...]] = {}
_FUNCTIONS: set[str] = set()
_RESULT_KINDS: set[str] = set()


def register_columns(model: str, *columns: str) -> None:
    """Columns that hold a stored file's hash, or nothing. `model` is a label, such as `ml.Run`."""
    COLUMNS[model] = columns


def register_job_results(*kinds: str) -> None:
    """Every hash in such a job's result names a stored file, which is kept for as long as the job is.

    A payload needs no declaration: its files are kept until its job is done.
    """
    _RESULT_KINDS.update(kinds)


def register_files(function: str) -> None:
    """For any other place: `module:function`, which takes nothing and yields hashes."""
    _FUNCTIONS.add(function)


def hashes_in(value: object) -> set[str]:
    """Whatever looks like a hash, anywhere in a JSON value."""
    return set(_SHA256.findall(json.dumps(value)))


def files_of_rows() -> set[str]:
    """The files that must be in the store."""
    return set(_declared()) - {""}


def files_of_unfinished_jobs() -> set[str]:
    """What a job that waits, runs or may be retried was given. Some of these may name no file."""
    jobs = apps.get_model("jobs.Job").objects.exclude(state="done")
    return hashes_in(list(jobs.values_list("payload", flat=True)))


def _declared() -> Iterator[str]:
    for model, columns in COLUMNS.items():
        for row in apps.get_model(model)._base_manager.values_list(*columns).order_by().iterator():
            yield from row
    jobs = apps.get_model("jobs.Job").objects.filter(kind__in=_RESULT_KINDS)
    for result in jobs.values_list("result", flat=True).iterator():
        yield from hashes_in(result)
    for function in _FUNCTIONS:
        yield from resolve_name(function)()

"""A whole installation as one zip: its rows as JSON Lines, which any database takes, and its files."""

import json
import shutil
import time
import zipfile
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Q

from replab_core.errors import UserError
from replab_core.progress import Progress
from replab_datasets import holds, references, storage
from replab_datasets.models import Clip, Dataset
from replab_datasets.models.holds import FileHold

FORMAT_VERSION = 1
MANIFEST = "backup.json"
OUR_APPS = ("jobs", "accounts", "datasets", "ml", "annotator")
SECONDS_BETWEEN_RENEWALS = 60  # of the pause in deleting files


def write_backup(target: Path, progress: Progress) -> dict[str, int]:
    """Safe while RepLab runs: the rows are one snapshot, and no file is deleted until they are all copied."""
    if target.exists():
        raise UserError(f"{target} exists already. Choose another name.")
    partial = target.with_name(f"{target.name}.partial")
    try:
        partial.touch(mode=0o600)  # it holds password hashes
        with (
            holds.collection_paused() as renew_pause,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            with _one_snapshot():
                hashes = _files_to_copy()
                rows = _write_rows(archive)
            renewed = time.monotonic()
            for done, sha256 in enumerate(hashes):
                progress(done / len(hashes), "Copying files")
                if time.monotonic() - renewed > SECONDS_BETWEEN_RENEWALS:
                    renew_pause()
                    renewed = time.monotonic()
                with (
                    storage.open_file(sha256) as file,
                    archive.open(zipfile.ZipInfo(f"files/{sha256}"), "w", force_zip64=True) as entry,
                ):
                    shutil.copyfileobj(file, entry, 2**20)
        partial.replace(target)
    except storage.MissingFile as error:
        raise UserError(f"No backup was written. {error}") from error
    finally:
        partial.unlink(missing_ok=True)
    return {"rows": rows, "files": len(hashes)}


@contextmanager
def _one_snapshot() -> Iterator[None]:
    """Not `transaction.atomic`, which on SQLite takes the write lock and would stall every save."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _files_to_copy() -> list[str]:
    needed = references.files_of_rows()
    stored = set(storage.stored_hashes())
    if missing := sorted(needed - stored):
        fault = storage.MissingFile(missing[0], f"lacks {len(missing):,} of the files in use, such as")
        raise UserError(f"No backup was written. {fault}{_owners_of(missing[:100])}")
    return sorted(needed | (references.files_of_unfinished_jobs() & stored))


def _owners_of(hashes: list[str]) -> str:
    """If files are lost for good, their owner must know which clips to erase or add again."""
    columns = ["poses", "key_poses", *(f"video__{name}" for name in references.COLUMNS["datasets.Video"])]
    has_one = Q(*(Q(**{f"{column}__in": hashes}) for column in columns), _connector=Q.OR)
    clips = Clip.objects.filter(has_one).values_list("name", "dataset__name")[:5]
    listed = ", ".join(f"{name} in {dataset}" for name, dataset in clips)
    return f" Clips that need them include {listed}." if listed else ""


def _write_rows(archive: zipfile.ZipFile) -> int:
    configs = [apps.get_app_config(app) for app in OUR_APPS]
    ours = [model for config in configs for model in config.get_models(include_auto_created=True)]
    models: list[Any] = [User, *(model for model in ours if model is not FileHold)]
    rows = 0
    for model in models:
        with archive.open(f"rows/{model._meta.label}", "w", force_zip64=True) as entry:
            for row in model._base_manager.order_by("pk").values().iterator():
                entry.write(json.dumps(row, default=_as_text).encode() + b"\n")
                rows += 1
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes()
    migrations = [(app, name) for app, name in latest if app in OUR_APPS]
    manifest = {"format": FORMAT_VERSION, "migrations": migrations, "models": [m._meta.label for m in models]}
    archive.writestr(MANIFEST, json.dumps(manifest))
    return rows


def _as_text(value: object) -> str:
    """In the forms that a field's `to_python` reads."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, bytes):
        return b64encode(value).decode()
    raise TypeError(f"A backup cannot hold a {type(value).__name__} yet.")


def restore_backup(source: Path, progress: Progress) -> dict[str, int]:
    if User.objects.exists() or Dataset.objects.exists():
        raise UserError(
            "This installation is in use. Restore into an empty database, so that nothing is lost."
        )
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            executor = MigrationExecutor(connection)
            migrations = [tuple(node) for node in manifest["migrations"]]
            unknown_migrations = set(migrations) - set(executor.loader.graph.nodes)
            if manifest["format"] > FORMAT_VERSION or unknown_migrations:
                raise UserError(f"{source.name} was made by a newer RepLab. Upgrade, then restore it.")
            files = _restore_files(archive, progress)
            # The rows fit the tables as they were then, and later migrations bring them up to date.
            try:
                tables_then = _step_back(executor, migrations)
                rows = _restore_rows(archive, [tables_then.get_model(label) for label in manifest["models"]])
            finally:
                call_command("migrate", verbosity=0, skip_checks=True)
            holds.hold(files)  # stepping back may have dropped the record that this database stored them
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise UserError(f"{source.name} is not a whole RepLab backup: {error}") from error
    return {"rows": rows, "files": len(files)}


def _step_back(executor: MigrationExecutor, migrations: list[Any]) -> Any:
    """Gives the models as those migrations left them."""
    executor.migrate(migrations)
    # Not the state that `migrate` gives, which can keep undone changes when several apps step back.
    of_libraries = [(app, name) for app, name in executor.loader.graph.leaf_nodes() if app not in OUR_APPS]
    return executor.loader.project_state([*of_libraries, *migrations]).apps


def _restore_files(archive: zipfile.ZipFile, progress: Progress) -> list[str]:
    names = [name for name in archive.namelist() if name.startswith("files/")]
    for done, name in enumerate(names):
        progress(done / len(names), "Copying files")
        with archive.open(name) as file:
            sha256 = storage.put(file)
        if name != f"files/{sha256}":
            raise ValueError(f"{name} is damaged")
    return [name.removeprefix("files/") for name in names]


@transaction.atomic
def _restore_rows(archive: zipfile.ZipFile, models: list[Any]) -> int:
    rows = 0
    for model in models:
        model.objects.all().delete()  # such as a worker that has checked in
    for model in models:
        for field in model._meta.concrete_fields:
            field.auto_now = field.auto_now_add = False  # these model classes are throwaway copies
        with archive.open(f"rows/{model._meta.label}") as entry:
            instances: Iterator[Any] = (_instance(model, json.loads(line)) for line in entry)
            while batch := list(islice(instances, 1000)):
                rows += len(model.objects.bulk_create(batch))
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return rows


def _instance(model: Any, row: dict[str, Any]) -> Any:
    return model(
        **{field.attname: field.to_python(row[field.attname]) for field in model._meta.concrete_fields}
    )

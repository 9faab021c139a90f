"""What `replab doctor` checks. Each check says what it found, or raises UserError with how to mend it."""

import io
import os
import secrets
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader

from replab_core.errors import UserError
lazy from replab_datasets import references, storage
lazy from replab_datasets.services.pacing import COOKIES_VARIABLE
lazy from replab_datasets.youtube.fetch import copy_cookies
lazy from replab_datasets.youtube.trouble import DownloadFailed
lazy from replab_jobs.broker import waiting_messages
lazy from replab_jobs.devices import find_gpu
lazy from replab_jobs.kinds import Queue
lazy from replab_ml.methods.registry import BUILT_IN, method_names, plugin_problems
lazy from replab_vision.pose import weights
lazy from replab_vision.pose.engines import load_engine

LEAST_FREE_BYTES = 2**30
_INSTALL_YT_DLP = 'Run: pip install --upgrade "yt-dlp[default,deno]"'


def database() -> str:
    try:
        loader = MigrationLoader(connection)
    except DatabaseError as error:
        raise UserError(f"It cannot be opened: {error} Start it, or correct DATABASE_URL.") from error
    if set(loader.applied_migrations) - set(loader.disk_migrations):
        raise UserError("A newer RepLab has used it. Upgrade this one.")
    return f"{connection.display_name}, {'up to date' if _is_migrated() else 'migrated at the next start'}."


def _is_migrated() -> bool:
    try:
        loader = MigrationLoader(connection)
    except DatabaseError:
        return False
    return set(loader.graph.nodes) == set(loader.applied_migrations)


def broker() -> str:
    try:
        waiting_messages(Queue.INTERACTIVE)
    except Exception as error:  # each transport has errors of its own
        raise UserError(f"It cannot be reached: {error} Start it, or correct REPLAB_BROKER_URL.") from error
    return "A folder." if settings.JOBS_BROKER_URL.startswith("filesystem:") else "It answers."


def file_store() -> str:
    advice = "Check REPLAB_FILES and its permissions, or the S3 settings."
    try:
        default_storage.delete(default_storage.save(f"doctor-{secrets.token_hex(8)}", io.BytesIO(b"doctor")))
    except Exception as error:  # each storage has errors of its own
        raise UserError(f"It cannot be written: {error}. {advice}") from error
    if not _is_migrated():
        return f"{storage.location()} can be written."
    needed = references.files_of_rows()
    if missing := needed - set(storage.stored_hashes()):
        raise UserError(
            f"{storage.location()} lacks {len(missing):,} of {len(needed):,} files. Check that its disk is "
            "mounted and that REPLAB_FILES is the same on every machine, or restore a backup."
        )
    return f"{storage.location()} can be written, and has all {len(needed):,} files."


def disk() -> str:
    free = shutil.disk_usage(settings.REPLAB_HOME).free
    found = f"{free / 2**30:,.1f} GB are free for {settings.REPLAB_HOME}."
    if free < LEAST_FREE_BYTES:
        raise UserError(f"Only {found} Make room, or move REPLAB_HOME.")
    return found


def pose_networks() -> str:
    for name in weights.SHA256:
        if os.environ.get(weights.FOLDER_VARIABLE):
            weights.network_file(name)
        elif not weights.is_cached(name):
            return f"They are fetched for the first video. With no network, set {weights.FOLDER_VARIABLE}."
    return f"They load, as {load_engine().name}."


def gpu() -> str:
    found = find_gpu()
    if found.problem:
        raise UserError(f"{found.problem} Install the build of PyTorch that fits the driver and the card.")
    return f"{found.name}." if found.name else "None. Methods train on the CPU."


def yt_dlp() -> str:
    try:
        found = f"Version {version('yt-dlp')}, with challenge solver {version('yt-dlp-ejs')}."
    except PackageNotFoundError as error:
        raise UserError(f"{error.name} is not installed. {_INSTALL_YT_DLP}") from error
    if cookies := os.environ.get(COOKIES_VARIABLE):
        try:
            with tempfile.TemporaryDirectory() as folder:
                copy_cookies(Path(cookies), Path(folder))
        except DownloadFailed as failure:
            raise UserError(str(failure)) from failure
    return found


def javascript_runtime() -> str:
    places = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])  # where yt-dlp looks
    deno = shutil.which("deno", path=places)
    if deno:
        answer = subprocess.run([deno, "--version"], capture_output=True, text=True, check=False)
        if answer.returncode == 0:
            name_and_version, _, _ = answer.stdout.partition(" (")  # details of the build follow
            return f"{name_and_version}."
    raise UserError(f"YouTube needs Deno, which is missing or does not run. {_INSTALL_YT_DLP}")


def plug_ins() -> str:
    if problems := plugin_problems():
        raise UserError(" ".join(problems))
    names = [name for name in method_names() if name not in BUILT_IN]
    return f"{', '.join(names)}." if names else "None."


CHECKS: dict[str, Callable[[], str]] = {
    "database": database,
    "broker": broker,
    "file store": file_store,
    "disk": disk,
    "pose networks": pose_networks,
    "GPU": gpu,
    "yt-dlp": yt_dlp,
    "JavaScript runtime": javascript_runtime,
    "plug-ins": plug_ins,
}

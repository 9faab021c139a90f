"""Content-addressed files: a file's name is its SHA-256, so it is stored once and never changes."""

import hashlib
import io
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from replab_core.digest import sha256_of
from replab_datasets import holds
from replab_datasets.models.holds import FileHold
from replab_vision.flow.sequence import Flow
from replab_vision.pose.sequence import KeyPoses, PoseSequence


class MissingFile(OSError):
    """A fault of the store, never a verdict on the file. Change nothing because of it."""

    def __init__(self, sha256: str, fault: str = "lacks") -> None:
        super().__init__(
            f"The file store at {location()} {fault} the file {sha256[:12]}. Check that its disk is mounted "
            "and that REPLAB_FILES is the same on every machine, then try again."
        )


class AtomicFolderStorage(FileSystemStorage):
    """Django's own writes in place, so a crash there would leave half a file under its final name."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: IO[bytes]) -> str:
        write_atomically(Path(self.path(name)), content)
        return name


def write_atomically(target: Path, content: IO[bytes]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial_name = tempfile.mkstemp(dir=target.parent, suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as file:
            shutil.copyfileobj(content, file, 2**20)
            file.flush()
            os.fsync(descriptor)
        Path(partial_name).replace(target)
    finally:
        Path(partial_name).unlink(missing_ok=True)


def cached_json(name: str, work_out: Callable[[], Any]) -> Any:
    """Kept on this machine's disk. `name` is a path in the cache, and must tell all that it depends on."""
    kept = settings.REPLAB_CACHE / name
    try:
        return json.loads(kept.read_bytes())
    except FileNotFoundError:
        value = work_out()
        write_atomically(kept, io.BytesIO(json.dumps(value).encode()))
        return value


def stored_name(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


def is_local() -> bool:
    return isinstance(default_storage, FileSystemStorage)


def location() -> str:
    bucket: Any = default_storage
    return default_storage.path("") if is_local() else f"s3://{bucket.bucket_name}/{bucket.location}"


def exists(sha256: str) -> bool:
    return default_storage.exists(stored_name(sha256))


def written_before(name: str, time: datetime) -> bool:
    try:
        return default_storage.get_modified_time(name) < time
    except FileNotFoundError:
        return False


def stored_hashes() -> Iterator[str]:
    if is_local() and not Path(location()).exists():
        return
    folders, _ = default_storage.listdir("")
    for folder in folders:
        _, names = default_storage.listdir(folder)
        yield from (name for name in names if name.startswith(folder) and len(name) == 64)


def put(file: Any) -> str:
    """Stores an open binary file from its start, and gives its hash.

    The file is safe from collection until this request, job or command ends. Save its row by then.
    """
    file.seek(0)
    sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    holds.hold([sha256])
    if not exists(sha256):
        file.seek(0)
        default_storage.save(stored_name(sha256), File(file))
    return sha256


def put_bytes(data: bytes) -> str:
    return put(io.BytesIO(data))


def put_file(path: Path) -> str:
    with path.open("rb") as file:
        return put(file)


def open_file(sha256: str) -> IO[bytes]:
    try:
        return default_storage.open(stored_name(sha256))
    except FileNotFoundError as error:
        raise MissingFile(sha256) from error


def read_bytes(sha256: str) -> bytes:
    with open_file(sha256) as file:
        return file.read()


def local_path(sha256: str) -> Path:
    """Read only. A file in S3 is fetched into this machine's cache."""
    if is_local():
        path = Path(default_storage.path(stored_name(sha256)))
        if not path.exists():
            raise MissingFile(sha256)
        return path
    cached = settings.REPLAB_CACHE / "files" / sha256
    if not cached.exists():
        with open_file(sha256) as file:
            write_atomically(cached, file)
    return cached


def verify(sha256: str) -> None:
    """Raises unless the store gives the bytes that were put in it."""
    path = local_path(sha256)
    if sha256_of(path) != sha256:
        if not is_local():
            path.unlink()  # this machine's copy
        raise MissingFile(sha256, "has a damaged copy of")


def delete(sha256: str) -> None:
    """Only for a file that nothing can point at. While a backup runs, it is left to be collected."""
    if not holds.live_holds().filter(sha256=holds.EVERY_FILE).exists():
        default_storage.delete(stored_name(sha256))
        FileHold.objects.filter(sha256=sha256).delete()


def read_poses(sha256: str) -> PoseSequence:
    return PoseSequence.from_bytes(read_bytes(sha256))


def read_flow(sha256: str) -> Flow:
    return Flow.from_bytes(read_bytes(sha256))


def read_key_poses(sha256: str) -> KeyPoses:
    return KeyPoses.from_bytes(read_bytes(sha256))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """On the data disk, since the system's temporary folder is often too small for videos."""
    parent = Path(tempfile.gettempdir())  # a job's own folder, where a worker runs it
    if not parent.is_relative_to(settings.REPLAB_SCRATCH):
        parent = settings.REPLAB_SCRATCH
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)

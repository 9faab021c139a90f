"""Unpacking zip and tar archives that nobody has vouched for."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, cast
from uuid import uuid4

from replab_core.errors import UserError
from replab_vision.video.limits import VIDEO_SUFFIXES

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_MEMBERS = 1_000_000
MAX_UNPACKED_BYTES = 200 * 1024**3
# Tables of mostly empty cells shrink 30-fold, poses and videos hardly at all; a bomb shrinks 1,000-fold.
MAX_GROWTH = 200
ALWAYS_ALLOWED_BYTES = 32 * 1024**2
MAX_TAR_PADDING = 2**20

_DAMAGED = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


@dataclass(frozen=True, slots=True)
class _Member:
    name: str
    size: int
    is_plain_file: bool
    open: Callable[[], IO[bytes] | None]


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def unpack(archive: Path, name: str, into: Path, videos_on_demand: bool = False) -> dict[Path, str]:
    """With `videos_on_demand`, a zip's videos become empty files, which `unpack_video` fills later.

    Gives those files, each with its name in the zip.
    """
    limit = min(MAX_UNPACKED_BYTES, max(ALWAYS_ALLOWED_BYTES, archive.stat().st_size * MAX_GROWTH))
    is_zip = name.lower().endswith(".zip")
    members = _zip_members(archive) if is_zip else _tar_members(archive)
    total = 0
    packed = {}
    with _naming_damage(name):
        for count, member in enumerate(members, 1):
            total += member.size
            if count > MAX_MEMBERS:
                raise UserError(f"{name} holds more than {MAX_MEMBERS:,} files, which is the limit.")
            if total > limit:
                raise UserError(
                    f"{name} unpacks to more than {limit // 1024**2:,} MB. The limit is {MAX_GROWTH} times "
                    f"an archive's size, and {MAX_UNPACKED_BYTES // 1024**3} GB."
                )
            target = _target(member, name, into)
            if videos_on_demand and is_zip and target.suffix.lower() in VIDEO_SUFFIXES:
                target.touch()
                packed[target] = member.name
            else:
                _copy(cast(IO[bytes], member.open()), target)
    return packed


def unpack_video(archive: Path, member: str, target: Path) -> None:
    """Safe beside other processes that unpack the same one."""
    if target.stat().st_size:
        return
    with _naming_damage(archive.name), zipfile.ZipFile(archive) as opened:
        draft = target.with_name(f".{uuid4()}")
        _copy(opened.open(member), draft)
        draft.replace(target)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGED as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise UserError(f"{name} could not be unpacked: {cause}") from error


def _target(member: _Member, archive_name: str, into: Path) -> Path:
    # Read as a Windows path, since both kinds of slash and drive letters then count.
    path = PureWindowsPath(member.name)
    if path.anchor or ".." in path.parts:
        raise UserError(f"{archive_name} holds {member.name!r}, a path that leads out of the archive.")
    if not member.is_plain_file:
        raise UserError(f"{archive_name} holds {member.name!r}, which is a link or a device and not a file.")
    target = into.joinpath(*path.parts)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def _copy(source: IO[bytes], target: Path) -> None:
    with source, target.open("wb") as file:
        shutil.copyfileobj(source, file)


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        for info in archive.infolist():
            if not info.filename.endswith(("/", "\\")):
                is_link = stat.S_ISLNK(info.external_attr >> 16)  # the upper half holds the Unix mode
                yield _Member(info.filename, info.file_size, not is_link, partial(archive.open, info))


def _tar_members(path: Path) -> Iterator[_Member]:
    with tarfile.open(path) as archive:
        for info in archive:
            if not info.isdir():
                yield _Member(info.name, info.size, info.isfile(), partial(archive.extractfile, info))
        # tarfile takes a damaged header for the end, and stops before the checksum of a compressed stream.
        stream = cast(IO[bytes], archive.fileobj)
        stream.seek(archive.offset)
        padding = stream.read(MAX_TAR_PADDING)
        if not padding or any(padding):
            raise tarfile.ReadError("it is damaged or cut off")

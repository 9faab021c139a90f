"""A file or folder that is being imported, under the name that its owner knows it by."""

import os
import shutil
import tempfile
import unicodedata
import weakref
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import Self

from replab_core.errors import UserError
from replab_datasets.formats.reading.archive import unpack, unpack_video
from replab_datasets.records import FileRef


class _Unpacked:
    """An archive's files. They last as long as anything that may still read them."""

    def __init__(self, archive: Path, scratch: Path | None) -> None:
        self.archive = archive
        self.folder = Path(tempfile.mkdtemp(prefix="replab-import-", dir=scratch))
        self.packed: dict[Path, str] = {}
        self.remove = weakref.finalize(self, _remove, self.folder, os.getpid())

    def __getstate__(self) -> dict[str, Path]:
        """A copy in another process only borrows the files."""
        return {"archive": self.archive, "folder": self.folder}


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked worker of a DataLoader
        shutil.rmtree(folder, ignore_errors=True)


def _printable(name: str) -> str:
    """A file's name may hold line breaks, or bytes that are no text."""
    return name if name.isprintable() else "".join(each if each.isprintable() else "?" for each in name)


def folded(name: str) -> str:
    """Equal for names that are one file on macOS or Windows."""
    return unicodedata.normalize("NFC", name).casefold()


@dataclass(frozen=True)
class Entry:
    path: Path
    shown_as: str
    _unpacked: _Unpacked | None = None

    @classmethod
    def at(cls, path: Path) -> Self:
        if not (path.is_file() or path.is_dir()):
            raise UserError(f"There is no file or folder at {path}.")
        has_name = path.name not in ("", "..")
        return cls(path, path.name if has_name else path.resolve().name)

    @property
    def name(self) -> str:
        return PurePosixPath(self.shown_as).name

    @cached_property
    def children(self) -> dict[str, Self]:
        """By name, without the hidden files that archivers and spreadsheets leave behind."""
        names = sorted(path.name for path in self.path.iterdir()) if self.path.is_dir() else []
        return {
            name: type(self)(self.path / name, f"{self.shown_as}/{_printable(name)}", self._unpacked)
            for name in names
            if not name.startswith((".", "~$", "__MACOSX"))
        }

    @cached_property
    def _folded_children(self) -> dict[str, Self]:
        return {folded(name): child for name, child in self.children.items()}

    def find(self, name: str, *deeper: str) -> Self | None:
        """Looks names up in listings, in any letter case, so that no name from a table can lead outside."""
        child = self.children.get(name) or self._folded_children.get(folded(name))
        return child.find(*deeper) if child and deeper else child

    def unpacked(self, scratch: Path | None, videos_on_demand: bool = False) -> Self:
        unpacked = _Unpacked(self.path, scratch)
        try:
            unpacked.packed = unpack(self.path, self.shown_as, unpacked.folder, videos_on_demand)
        except BaseException:
            unpacked.remove()
            raise
        return type(self)(unpacked.folder, self.shown_as, unpacked)

    def as_file(self) -> FileRef:
        member = self._unpacked.packed.get(self.path) if self._unpacked else None
        return FileRef(partial(self._fetch, member))

    def _fetch(self, member: str | None) -> Path:
        if member and self._unpacked:
            unpack_video(self._unpacked.archive, member, self.path)
        return self.path

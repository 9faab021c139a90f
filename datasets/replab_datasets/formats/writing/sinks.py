"""Where an export's files go: a folder or a zip archive. Either appears whole or not at all."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from replab_core.errors import UserError

Put = Callable[[str, bytes | Path], None]

_TEXT = (".csv", ".json", ".jsonl", ".md", ".svg", ".txt", ".cff", "SHA256SUMS")
_MADE_ON_UNIX = 3
_READABLE_FILE = 0o100644 << 16  # a zip keeps the Unix mode in the upper half of a member's attributes


def sink(target: Path) -> AbstractContextManager[Put]:
    if target.is_file() or (target.is_dir() and any(target.iterdir())):
        raise UserError(
            f"{target} is there already, and an export overwrites nothing. Name a new or empty folder."
        )
    return _zip(target) if target.suffix.lower() == ".zip" and not target.is_dir() else _folder(target)


@contextmanager
def _folder(target: Path) -> Iterator[Put]:
    was_there = target.is_dir()
    target.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target) as partial:
            made: set[str] = set()

            def put(name: str, content: bytes | Path) -> None:
                path = Path(partial, name)
                if (folder := name.rpartition("/")[0]) not in made:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    made.add(folder)
                if isinstance(content, Path):
                    shutil.copyfile(content, path)
                else:
                    path.write_bytes(content)

            yield put
            for child in list(Path(partial).iterdir()):
                child.rename(target / child.name)
    except BaseException:
        if not was_there:
            shutil.rmtree(target, ignore_errors=True)
        raise


@contextmanager
def _zip(target: Path) -> Iterator[Put]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
        partial = Path(folder, target.name)
        with zipfile.ZipFile(partial, "w") as archive:

            def put(name: str, content: bytes | Path) -> None:
                info = zipfile.ZipInfo(name)  # dated 1980, so that the same export gives the same bytes
                info.create_system, info.external_attr = _MADE_ON_UNIX, _READABLE_FILE
                if isinstance(content, Path):
                    info.file_size = content.stat().st_size
                    with content.open("rb") as source, archive.open(info, "w") as member:
                        shutil.copyfileobj(source, member, 2**20)
                else:
                    # Poses and pictures hardly shrink.
                    method = zipfile.ZIP_DEFLATED if name.endswith(_TEXT) else zipfile.ZIP_STORED
                    archive.writestr(info, content, method, compresslevel=1)

            yield put
        partial.rename(target)

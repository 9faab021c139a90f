"""Fetch a published release from its authors' repository."""

import http.client
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from replab_core.digest import sha256_of
from replab_core.errors import UserError
from replab_core.progress import Progress
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.recognising import find_root

MAX_DOWNLOAD_BYTES = 4 * 1024**3
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Published:
    title: str
    url: str
    checksums: dict[str, str]
    """Of files inside, by path: GitHub does not promise that an archive keeps its bytes."""

    @property
    def file_name(self) -> str:
        return f"{self.title}.zip"


PUBLISHED = {
    "countix-fitness-pose": Published(
        "Countix-Fitness-pose",
        "https://github.com/Wantong66/Countix-Fitness/archive/ddeabb0.zip",
        {
            "annotation/pose_train.csv": "51dcae6afccc73038a3f961751dde81ec2924901b983325d85b986f7d5171e56",
            "annotation_pose/train.csv": "2c02f21289db63d2fdfabb074ec9656f7717573554ffb3a76e79a9b4b90540bf",
        },
    )
}


def fetch(name: str, folder: Path, progress: Progress) -> Entry:
    """Gives the archive, which it puts in `folder` and has checked."""
    published = PUBLISHED[name]
    archive = Entry(folder / published.file_name, published.file_name)
    try:
        _download(published, archive.path, progress)
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        raise UserError(
            f"{published.title} could not be fetched from {published.url}: {cause}. "
            "Try again, or download it yourself and import the archive."
        ) from error
    root = find_root(archive.unpacked(folder))
    for path, sha256 in published.checksums.items():
        file = root and root.find(*path.split("/"))
        if file is None or sha256_of(file.path) != sha256:
            raise UserError(f"{published.url} is not the pinned release: {path} is missing or has changed.")
    return archive


def _download(published: Published, target: Path, progress: Progress) -> None:
    with (
        urllib.request.urlopen(published.url, timeout=TIMEOUT_SECONDS) as response,
        target.open("wb") as file,
    ):
        expected = response.length or 0
        while chunk := response.read(2**20):
            file.write(chunk)
            if max(expected, file.tell()) > MAX_DOWNLOAD_BYTES:
                limit = MAX_DOWNLOAD_BYTES // 1024**3
                raise UserError(f"{published.url} is larger than {limit} GB, which is the limit.")
            progress(file.tell() / expected if expected else 0, f"Fetched {file.tell() // 2**20:,} MB")
        if file.tell() < expected:
            raise ConnectionError("the download was cut off")

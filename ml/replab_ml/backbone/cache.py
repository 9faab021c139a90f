"""Each video's backbone features, computed once and kept on the worker's disk under a cap."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock

from replab_core.digest import sha256_of
from replab_core.errors import UserError
from replab_core.progress import Progress, ignore_progress
from replab_datasets.records import FileRef
from replab_ml.backbone import CHANNELS, GRID
from replab_vision.video.reader import read_frames
lazy from replab_ml.backbone.swin import Swin, best_precision
lazy from replab_ml.backbone.weights import load_weights

Backbone = Callable[[np.ndarray], np.ndarray]
"""(frames, 224, 224, 3) RGB bytes to (frames, 7, 7, 768) in half precision."""
_PICTURE = (224, 224)
_BATCH = {"cpu": 1, "cuda": 64}
_SUFFIX = ".f16"
_MOST_EXTRACTIONS = 2  # of one video in one job: to train, and to score


class _Kept(NamedTuple):
    used_at: int  # nanoseconds; it comes first, so that files sort by it
    size: int
    path: Path


class FeatureCache:
    """A `FrameFeatures` for one job. When the cache is full, the files unused for longest go first."""

    def __init__(
        self, folder: Path, cap: int, device: str, weights_folder: Path, progress: Progress = ignore_progress
    ) -> None:
        self.folder, self.cap, self.device = folder, cap, device
        self.weights_folder, self.progress = weights_folder, progress
        self._backbones: dict[str, Backbone] = {}
        self._digest = cache(sha256_of)
        self._extractions: Counter[Path] = Counter()

    def __call__(self, video: FileRef, backbone: str) -> np.ndarray:
        """Mapped from the disk, so only the frames that are read take memory."""
        path = self.folder / f"{backbone}-{video.sha256 or self._digest(video.path())}{_SUFFIX}"
        with suppress(FileNotFoundError):
            return _open(path)
        self.folder.mkdir(parents=True, exist_ok=True)
        # One writer at a time: two would each count on the same free space, or compute the same clip.
        with FileLock(self.folder / "lock"):
            if not path.exists():
                self._extract(video, backbone, path)
            return _open(path)

    def load_backbone(self, name: str) -> Backbone:
        return Swin(load_weights(name, self.weights_folder), self.device, best_precision(self.device))

    def _extract(self, video: FileRef, backbone: str, path: Path) -> None:
        self._extractions[path] += 1
        if self._extractions[path] > _MOST_EXTRACTIONS:
            raise self._too_small("The training clips' features")
        if backbone not in self._backbones:
            self._backbones[backbone] = self.load_backbone(backbone)
        for abandoned in self.folder.glob("*partial"):  # by a worker that was killed
            abandoned.unlink(missing_ok=True)
        partial = path.with_suffix(".partial")  # with the video's hash, by which erasing it finds the file
        others = self._oldest_first()
        used = sum(each.size for each in others)
        try:
            with partial.open("wb") as file:
                for pictures in self._batches(video):
                    features = self._backbones[backbone](pictures)
                    if file.tell() + features.nbytes > self.cap:
                        raise self._too_small("One clip's features")
                    used += features.nbytes
                    while used > self.cap:
                        oldest = others.pop(0)
                        oldest.path.unlink(missing_ok=True)
                        used -= oldest.size
                    file.write(features.tobytes())
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave a shorter clip under the right name
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def _batches(self, video: FileRef) -> Iterator[np.ndarray]:
        frames = read_frames(video.path(), progress=self.progress, step="frame features")
        while pictures := [frame.rgb(_PICTURE) for frame in islice(frames, _BATCH[self.device])]:
            yield np.stack(pictures)

    def _oldest_first(self) -> list[_Kept]:
        stats = {path: path.stat() for path in self.folder.glob(f"*{_SUFFIX}")}
        return sorted(_Kept(stat.st_mtime_ns, stat.st_size, path) for path, stat in stats.items())

    def _too_small(self, what: str) -> UserError:
        return UserError(f"{what} do not fit in the feature cache's {self.cap / 1e9:.3g} GB. Raise its cap.")


def _open(path: Path) -> np.ndarray:
    now = time.time_ns()  # the file system's own clock is too coarse to order by
    os.utime(path, ns=(now, now))
    return np.memmap(path, np.float16, "r").reshape(-1, GRID, GRID, CHANNELS)

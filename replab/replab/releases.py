"""`load_release`: an export as a sequence of clips."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import overload

from replab_core.errors import UserError
from replab_datasets.formats.reading.imported import ReadOptions, split_named
from replab_datasets.formats.reading.placing import place_in_dataset
from replab_datasets.formats.reading.reader import read
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord
from replab_vision.pose.sequence import KeyPoses, PoseSequence
from replab_vision.video.frames import Frames


class Clip:
    """One clip of a release. Its poses and frames are read each time that they are asked for."""

    def __init__(self, record: ClipRecord) -> None:
        self._record = record
        self.name = record.name
        self.split = record.split.value
        self.action = record.action
        self.source = record.source
        self.fields = dict(record.fields)
        self.labels = record.labels or Labels()

    def __repr__(self) -> str:
        return f"<Clip {self.split}/{self.name}>"

    @property
    def count(self) -> int | None:
        return self.labels.count

    @property
    def cycles(self) -> tuple[tuple[int, int], ...]:
        return self.labels.cycles

    @property
    def pose1(self) -> tuple[int, ...]:
        return self.labels.pose1

    @property
    def pose2(self) -> tuple[int, ...]:
        return self.labels.pose2

    @property
    def poses(self) -> PoseSequence | None:
        return self._record.poses() if self._record.poses else None

    @property
    def key_poses(self) -> KeyPoses | None:
        return self._record.key_poses() if self._record.key_poses else None

    @property
    def video(self) -> Path | None:
        return self._record.video.path() if self._record.video else None

    @property
    def frames(self) -> Frames | None:
        """Keep it in a variable while you step through it, so that decoding carries on where it was."""
        video = self.video
        return Frames(video, self.name) if video else None


class Release(Sequence[Clip]):
    """It has what torch asks of a `Dataset`, without importing torch."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self._clips = clips

    def __repr__(self) -> str:
        return f"<Release of {len(self):,} clips>"

    def __len__(self) -> int:
        return len(self._clips)

    @overload
    def __getitem__(self, index: int) -> Clip: ...
    @overload
    def __getitem__(self, index: slice) -> Release: ...
    def __getitem__(self, index: int | slice) -> Clip | Release:
        return Release(self._clips[index]) if isinstance(index, slice) else self._clips[index]


def load_release(folder_or_zip: str | PathLike[str], split: str | None = None) -> Release:
    """The clips of an export in any format, or of a published dataset. `split` is train, valid or test."""
    wanted = None if split is None else split_named(split)
    if split is not None and wanted is None:
        raise UserError(f"There is no split “{split}”. The splits are train, valid and test.")
    imported = place_in_dataset(read(Path(folder_or_zip).resolve(), ReadOptions(videos_on_demand=True)))
    records = imported.collection.clips
    return Release([Clip(record) for record in records if wanted is None or record.split == wanted])

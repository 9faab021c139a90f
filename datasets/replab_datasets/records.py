"""A dataset as plain values: what imports read, releases freeze, exports write and runs learn from."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from replab_datasets.actions import ActionSpec
from replab_datasets.formats.fields import Fields
from replab_datasets.labels import Labels
from replab_vision.pose.sequence import KeyPoses, PoseSequence


class Split(StrEnum):
    TRAIN = "train"
    VALID = "valid"
    TEST = "test"


@dataclass(frozen=True, slots=True)
class Source:
    """Where a clip comes from. Spans are (start, end) in seconds from the start of the YouTube video."""

    youtube_id: str
    span: tuple[float, float] | None = None  # the part that the clip shows; None for all of it
    kinetics_span: tuple[float, float] | None = None
    repetition_span: tuple[float, float] | None = None
    repetition_count: int | None = None  # holds for `repetition_span` alone


@dataclass(frozen=True, slots=True)
class FileRef:
    """A file that is fetched only when someone needs it."""

    path: Callable[[], Path]
    sha256: str = ""  # empty until the file is stored


@dataclass(frozen=True, slots=True)
class ClipRecord:
    split: Split
    name: str
    occurrence: int = 0  # tells apart clips that share a split and a name
    action: str = ""  # empty where it is not known
    labels: Labels | None = None
    source: Source | None = None
    video: FileRef | None = None
    poses: Callable[[], PoseSequence] | None = None
    key_poses: Callable[[], KeyPoses] | None = None
    spelling: str = ""  # the action as the imported table spelled it
    fields: Fields = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Collection:
    actions: tuple[ActionSpec, ...]
    clips: tuple[ClipRecord, ...]
    synthetic: bool = False


def free_occurrence(taken: Container[tuple[str, str, int]], split: str, name: str, start: int = 0) -> int:
    """The first from `start` on whose (split, name, occurrence) is not taken."""
    occurrence = start
    while (split, name, occurrence) in taken:
        occurrence += 1
    return occurrence

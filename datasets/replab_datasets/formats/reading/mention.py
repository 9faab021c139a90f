"""What a table says of a clip that it knows only by name, before that clip has been found."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from replab_datasets.formats.fields import Fields
from replab_datasets.records import Split


@dataclass(frozen=True, slots=True)
class Interval:
    """One repetition, in frames from 0 or in seconds. A point has no end, and is only counted."""

    start: float
    end: float | None
    label: str = ""  # its action, behaviour or tier
    pose1: int | None = None  # always a frame
    pose2: int | None = None


@dataclass(frozen=True)
class Playlist:
    """Videos that were played one after another, with one clock running through them."""

    names: tuple[str, ...]
    seconds: float  # of them all, and of any that the table does not name


@dataclass
class Mention:
    written: str  # the clip's name or path
    where: str  # the table and row, for messages
    split: Split | None = None
    occurrence: int | None = None
    action: str = ""  # as the table spells it
    fields: Fields = field(default_factory=dict)
    count: int | None = None
    intervals: list[Interval] = field(default_factory=list)
    in_seconds: bool = False
    has_other_events: bool = False  # A tool for coding behaviour also lists what is no repetition.
    playlist: Playlist | None = None
    makes_clip: bool = False  # where there is none of that name
    default_split: Split = Split.TRAIN  # for a clip that it makes

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.written.replace("\\", "/"))

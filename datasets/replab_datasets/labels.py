"""What is known about the repetitions in one clip. Frames are 0-based positions in the decoded clip."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise, starmap
from operator import itemgetter
from typing import Any, Self


class MarkKind(StrEnum):
    POSE1 = "pose1"
    POSE2 = "pose2"
    START = "start"
    END = "end"


POSES = (MarkKind.POSE1, MarkKind.POSE2)
BOUNDS = (MarkKind.START, MarkKind.END)


class Origin(StrEnum):
    PLACED = "placed"  # by a person
    ACCEPTED = "accepted"  # a model's suggestion, taken as it was
    ADJUSTED = "adjusted"  # a model's suggestion, then moved
    API = "api"  # sent by a program, which did not say how it came about
    IMPORTED = "imported"
    GENERATED = "generated"  # exact, from the demo's animation


@dataclass(frozen=True, slots=True)
class Mark:
    kind: MarkKind
    frame: int
    origin: Origin = Origin.IMPORTED
    by: str = ""  # the person's user name
    model: str = ""  # what suggested it

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "frame": self.frame,
            "origin": self.origin,
            "by": self.by,
            "model": self.model,
        }

    @staticmethod
    def from_json(data: dict[str, Any]) -> Mark:
        return _shared_mark(*_mark_fields(data))


_mark_fields = itemgetter("kind", "frame", "origin", "by", "model")


@lru_cache(maxsize=2**16, typed=True)
def _shared_mark(kind: str, frame: int, origin: str, by: str, model: str) -> Mark:
    """A dataset holds millions of marks, and few different ones."""
    return Mark(MarkKind(kind), frame, Origin(origin), by, model)


@dataclass(frozen=True, slots=True)
class Labels:
    """Frames keep their source's order, and published cycles may overlap or be empty: the audit says so."""

    pose1: tuple[int, ...] = ()
    pose2: tuple[int, ...] = ()
    cycles: tuple[tuple[int, int], ...] = ()
    stated_count: int | None = None
    credits: tuple[Mark, ...] = ()
    """Who or what placed the marks. One that is not listed here was imported."""

    @property
    def count(self) -> int | None:
        """None where nothing says how many there are: pose marks may cover only some repetitions."""
        if self.stated_count is not None:
            return self.stated_count
        return len(self.cycles) or None

    def marked_frames(self) -> dict[MarkKind, set[int]]:
        """A cycle that ends where the next starts needs no end mark."""
        frames: dict[MarkKind, set[int]] = {kind: set() for kind in MarkKind}
        for mark in self.credits:
            frames[mark.kind].add(mark.frame)
        frames[MarkKind.POSE1].update(self.pose1)
        frames[MarkKind.POSE2].update(self.pose2)
        frames[MarkKind.START].update(start for start, _ in self.cycles)
        frames[MarkKind.END].update({end for _, end in self.cycles} - frames[MarkKind.START])
        return frames

    def marks(self) -> list[Mark]:
        """Every mark in frame order."""
        credited = {(mark.kind, mark.frame): mark for mark in self.credits}
        places = ((kind, frame) for kind, frames in self.marked_frames().items() for frame in frames)
        return sorted((credited.get(place) or Mark(*place) for place in places), key=_timeline_order)

    @classmethod
    def from_marks(cls, marks: Iterable[Mark], stated_count: int | None = None) -> Self:
        """A cycle runs from its start to the next start or end mark, so a last start alone gives none."""
        ordered = sorted({(mark.kind, mark.frame): mark for mark in marks}.values(), key=_timeline_order)
        bounds = [mark for mark in ordered if mark.kind in BOUNDS]
        return cls(
            pose1=tuple(mark.frame for mark in ordered if mark.kind is MarkKind.POSE1),
            pose2=tuple(mark.frame for mark in ordered if mark.kind is MarkKind.POSE2),
            cycles=tuple((a.frame, b.frame) for a, b in pairwise(bounds) if a.kind is MarkKind.START),
            stated_count=stated_count,
            credits=tuple(mark for mark in ordered if mark.origin is not Origin.IMPORTED),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "pose1": list(self.pose1),
            "pose2": list(self.pose2),
            "cycles": [list(cycle) for cycle in self.cycles],
            "stated_count": self.stated_count,
            "credits": [mark.to_json() for mark in self.credits],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            pose1=tuple(data["pose1"]),
            pose2=tuple(data["pose2"]),
            cycles=tuple((start, end) for start, end in data["cycles"]),
            stated_count=data["stated_count"],
            credits=tuple(starmap(_shared_mark, map(_mark_fields, data["credits"]))),
        )


def has_pose_marks(labels: Labels | None) -> bool:
    return labels is not None and bool(labels.pose1 or labels.pose2)


def same_pose_marks(one: Labels, other: Labels) -> bool:
    """On the same frames, in whatever order."""
    return set(one.pose1) == set(other.pose1) and set(one.pose2) == set(other.pose2)


def _timeline_order(mark: Mark) -> tuple[int, bool, str]:
    # On one frame, an end closes the earlier cycle before a start opens the next.
    return mark.frame, mark.kind is not MarkKind.END, mark.kind

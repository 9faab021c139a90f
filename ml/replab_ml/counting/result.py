"""What the counter takes in, and what it gives."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from replab_ml.methods.base import Prediction, Repetition
from replab_ml.methods.cadence.signals import Box
from replab_vision.flow.sequence import Flow
from replab_vision.pose.sequence import Joints, PoseSequence

UNKNOWN = "unknown"
POSES, PIXELS = "poses", "pixels"


@dataclass(frozen=True, eq=False)
class Footage:
    """What was measured of one file. It has poses, flow or both, for the same frames."""

    poses: PoseSequence | Joints | None = None
    flow: Flow | None = None
    box: Box | None = None  # the part of the picture that the chosen person moves in
    warning: str = ""  # what was lost of a damaged file

    def __len__(self) -> int:
        if self.flow is not None:
            return len(self.flow)
        return 0 if self.poses is None else len(self.poses)

    @property
    def timestamps(self) -> np.ndarray | None:
        measured = self.poses if self.flow is None else self.flow
        return None if measured is None else measured.timestamps

    @cached_property
    def body(self) -> PoseSequence | None:
        """The poses, if they are of a human body and anybody was found."""
        return self.poses if isinstance(self.poses, PoseSequence) and self.poses.found.any() else None


@dataclass(frozen=True)
class Set:
    """Repetitions of one action with no rest between them. `start` and `end` are frames."""

    action: str | None  # None where it is not sure
    repetitions: tuple[Repetition, ...]
    used: tuple[str, ...]  # what the count rests on: "poses", "pixels" or both

    @property
    def count(self) -> int:
        return len(self.repetitions)

    @property
    def start(self) -> int:
        return self.repetitions[0].start

    @property
    def end(self) -> int:
        return self.repetitions[-1].end


@dataclass(frozen=True, eq=False)
class Count(Prediction):
    """A whole file's answer. `count` is the total, and `action` is the one with the most repetitions."""

    sets: tuple[Set, ...] = ()
    used: tuple[str, ...] = ()
    footage: Footage = field(default_factory=Footage, repr=False)

    @property
    def warning(self) -> str:
        return self.footage.warning

    @classmethod
    def of(cls, sets: list[Set], curve: np.ndarray, footage: Footage, action: str | None = None) -> Self:
        totals: dict[str | None, int] = {}
        for each in sets:
            totals[each.action] = totals.get(each.action, 0) + each.count
        repetitions = tuple(repetition for each in sets for repetition in each.repetitions)
        return cls(
            len(repetitions),
            repetitions,
            action or max(totals, key=lambda name: totals[name], default=None),
            curve,
            sets=tuple(sets),
            used=tuple(source for source in (POSES, PIXELS) if any(source in each.used for each in sets)),
            footage=footage,
        )

"""The published tables hold marks in pairs: pose I and pose II, or a cycle's start and end."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from replab_datasets.labels import BOUNDS, Labels, Mark, MarkKind

SLACK = 0.2  # of a cycle's length: a pose that is marked this early or late still belongs to it


@dataclass
class MarkedRepetition:
    """A card of the workbench's grid: a cycle with its poses, or poses outside any cycle."""

    frame: int
    cycle: tuple[int, int] | None = None
    poses: dict[MarkKind, int] = field(default_factory=dict)

    def has_room_for(self, kind: MarkKind, frame: int) -> bool:
        if self.cycle is None or kind in self.poses:
            return False
        start, end = self.cycle
        slack = (end - start) * SLACK
        return start - slack <= frame <= end + slack


def marked_repetitions(labels: Labels) -> list[MarkedRepetition]:
    """The workbench's `repetitionsOf` does the same, and one file of cases tests both."""
    in_cycles = [MarkedRepetition(cycle[0], cycle) for cycle in sorted(labels.cycles)]
    starts = [one.frame for one in in_cycles]
    poses = [(frame, MarkKind.POSE1) for frame in labels.pose1]
    poses += [(frame, MarkKind.POSE2) for frame in labels.pose2]
    loose: list[MarkedRepetition] = []
    for frame, kind in sorted(poses):
        begun = bisect_right(starts, frame)  # how many cycles have started by this frame
        this_and_next = in_cycles[max(begun - 1, 0) : begun + 1]
        if home := next((one for one in this_and_next if one.has_room_for(kind, frame)), None):
            home.poses[kind] = frame
        # It completes the last loose pose, unless a cycle starts between the two.
        elif loose and kind not in loose[-1].poses and bisect_right(starts, loose[-1].frame) == begun:
            loose[-1].poses[kind] = frame
        else:
            loose.append(MarkedRepetition(frame, poses={kind: frame}))
    return sorted([*in_cycles, *loose], key=lambda one: one.frame)


def in_turn(first: Sequence[int], second: Sequence[int]) -> list[int]:
    return [frame for pair in zip_longest(first, second) for frame in pair if frame is not None]


def whole_pairs(labels: Labels) -> list[tuple[int, int]]:
    """A published row keeps its own pairs. Anyone else's marks are paired as the workbench showed them."""
    extra_first_poses = len(labels.pose1) - len(labels.pose2)
    if not labels.credits and extra_first_poses in (0, 1):
        return list(zip(labels.pose1, labels.pose2, strict=False))
    pairs = (one.poses for one in marked_repetitions(labels) if len(one.poses) == 2)
    return [(poses[MarkKind.POSE1], poses[MarkKind.POSE2]) for poses in pairs]


def lone_bounds(labels: Labels) -> list[Mark]:
    """Starts and ends that bound no cycle."""
    marks = [mark for mark in labels.credits if mark.kind in BOUNDS]
    bounds = {frame for cycle in labels.cycles for frame in cycle} if marks else set()
    return [mark for mark in marks if mark.frame not in bounds]

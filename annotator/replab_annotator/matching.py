"""Compare and merge two people's marks."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from replab_annotator.marks import SUGGESTED
from replab_datasets.labels import BOUNDS, POSES, Labels, Mark, MarkKind, Origin


class Cycle(NamedTuple):
    start: Mark
    end: Mark  # an end, or the next cycle's start

    @property
    def length(self) -> int:
        return self.end.frame - self.start.frame


def _of_kind(marks: Sequence[Mark], kind: MarkKind) -> list[Mark]:
    return sorted((mark for mark in marks if mark.kind is kind), key=lambda mark: mark.frame)


def pair_up(first: Sequence[Mark], second: Sequence[Mark], tolerance: float) -> Iterator[tuple[Mark, Mark]]:
    """As many pairs of one kind as lie within `tolerance` frames, each mark in at most one."""
    for kind in MarkKind:
        ours, theirs = _of_kind(first, kind), _of_kind(second, kind)
        # From the end backwards. Of two marks that are too far apart, the later can have no partner.
        while ours and theirs:
            gap = ours[-1].frame - theirs[-1].frame
            if abs(gap) <= tolerance:
                yield ours.pop(), theirs.pop()
            elif gap > 0:
                ours.pop()
            else:
                theirs.pop()


def merge(first: Sequence[Mark], second: Sequence[Mark], tolerance: int) -> list[Mark]:
    """What both marked meets half way, and what one marked is kept. Where they clash, the first wins."""
    ours, theirs = _cycles(first), _cycles(second)
    lengths = [cycle.length for cycle in ours or theirs] or _gaps_between_poses(first)
    usual_length = median(lengths) if lengths else 0
    reach = max(tolerance, usual_length / 3)  # two poses this close are the same one
    cycles = _merge_cycles(ours, theirs)
    starts = {cycle.start.frame: cycle.start for cycle in cycles}
    ends = [replace(end, kind=MarkKind.END) for _, end in cycles if end.frame not in starts]
    return Labels.from_marks([*starts.values(), *ends, *_merge_poses(first, second, reach)]).marks()


def _cycles(marks: Sequence[Mark]) -> list[Cycle]:
    bounds = [mark for mark in Labels.from_marks(marks).marks() if mark.kind in BOUNDS]
    return [Cycle(start, end) for start, end in pairwise(bounds) if start.kind is MarkKind.START]


def _gaps_between_poses(marks: Sequence[Mark]) -> list[int]:
    neighbours = (pair for kind in POSES for pair in pairwise(_of_kind(marks, kind)))
    return [later.frame - earlier.frame for earlier, later in neighbours]


def _merge_cycles(ours: list[Cycle], theirs: list[Cycle]) -> list[Cycle]:
    same = list(_same_cycles(ours, theirs))
    merged = [Cycle(_half_way(a.start, b.start), _half_way(a.end, b.end)) for a, b in same]
    matched = {cycle for pair in same for cycle in pair}
    for side in (ours, theirs):
        alone = [cycle for cycle in side if cycle not in matched]
        merged = sorted([*merged, *_fitted(alone, merged)], key=lambda cycle: cycle.start.frame)
    return merged


def _same_cycles(ours: list[Cycle], theirs: list[Cycle]) -> Iterator[tuple[Cycle, Cycle]]:
    """The pairs whose intersection over union is above a half. No cycle can be in two of them."""
    our_cycles, their_cycles = deque(ours), deque(theirs)
    while our_cycles and their_cycles:
        a, b = our_cycles[0], their_cycles[0]
        intersection = min(a.end.frame, b.end.frame) - max(a.start.frame, b.start.frame)
        union = a.length + b.length - intersection
        if intersection > union / 2:
            yield a, b
        if a.end.frame <= b.end.frame:
            our_cycles.popleft()
        else:
            their_cycles.popleft()


def _fitted(cycles: list[Cycle], taken: list[Cycle]) -> Iterator[Cycle]:
    """Each cycle that lies mostly in one gap between the `taken`, cut to that gap. Both are in order."""
    if not cycles:
        return
    gap_starts = [cycles[0].start.frame, *(cycle.end.frame for cycle in taken)]
    gap_ends = [*(cycle.start.frame for cycle in taken), cycles[-1].end.frame]
    gaps = zip(gap_starts, gap_ends, strict=True)
    low, high = next(gaps)
    for cycle in cycles:
        middle = cycle.start.frame + cycle.length / 2
        while high < middle:
            low, high = next(gaps)
        start, end = max(cycle.start.frame, low), min(cycle.end.frame, high)
        if end - start > cycle.length / 2:
            yield Cycle(_moved(cycle.start, start), _moved(cycle.end, end))


def _merge_poses(first: Sequence[Mark], second: Sequence[Mark], reach: float) -> list[Mark]:
    ours = [mark for mark in first if mark.kind in POSES]
    theirs = [mark for mark in second if mark.kind in POSES]
    pairs = list(pair_up(ours, theirs, reach))
    paired = {id(mark) for pair in pairs for mark in pair}  # by identity: two people's marks can be equal
    alone = [mark for mark in (*ours, *theirs) if id(mark) not in paired]
    by_frame: dict[int, Mark] = {}  # a frame holds one pose
    for mark in (*(_half_way(*pair) for pair in pairs), *alone):
        by_frame.setdefault(mark.frame, mark)
    return list(by_frame.values())


def _half_way(first: Mark, second: Mark) -> Mark:
    return _moved(first, (first.frame + second.frame) // 2)


def _moved(mark: Mark, frame: int) -> Mark:
    if frame == mark.frame:
        return mark
    return replace(mark, frame=frame, origin=Origin.ADJUSTED if mark.origin in SUGGESTED else Origin.PLACED)

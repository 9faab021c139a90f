"""Compare and merge two people's marks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from replab_annotator.marks import SUGGESTED
from replab_datasets.labels import Labels, Mark, MarkKind, Origin


def _of_kind(marks: Sequence[Mark], kind: MarkKind) -> list[Mark]:
    return sorted((mark for mark in marks if mark.kind is kind), key=lambda mark: mark.frame)


def pair_up(first: Sequence[Mark], second: Sequence[Mark], tolerance: float) -> Iterator[tuple[Mark, Mark]]:
    """As many pairs of one kind as lie within `tolerance` frames, each mark in at most one."""
    for kind in MarkKind:
        ours, theirs = _of_kind(first, kind), _of_kind(second, kind)
        while ours and theirs:
            gap = ours[-1].frame - theirs[-1].frame
            if abs(gap) <= tolerance:
                yield ours.pop(), theirs.pop()
            else:
                (ours if gap > 0 else theirs).pop()


def merge(first: Sequence[Mark], second: Sequence[Mark], tolerance: int) -> list[Mark]:
    """Marks that mean the same moment meet half way. The others are all kept, for the reviewer to judge."""
    frames = [[mark.frame for mark in _of_kind(first, kind)] for kind in MarkKind]
    cycles = Labels.from_marks(first).cycles
    periods = [b - a for a, b in cycles or [pair for row in frames for pair in pairwise(row)]]
    pairs = list(pair_up(first, second, max(tolerance, median(periods) / 3 if periods else 0)))
    paired = {id(mark) for pair in pairs for mark in pair}
    alone = [mark for mark in (*first, *second) if id(mark) not in paired]
    return Labels.from_marks([*alone, *(_half_way(*pair) for pair in pairs)]).marks()


def _half_way(first: Mark, second: Mark) -> Mark:
    if first.frame == second.frame:
        return first
    origin = Origin.ADJUSTED if first.origin in SUGGESTED else Origin.PLACED
    return replace(first, frame=(first.frame + second.frame) // 2, origin=origin)

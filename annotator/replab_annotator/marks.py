"""Between the marks that a person edits and the labels that a clip keeps."""

import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from replab_datasets.labels import BOUNDS, POSES, Labels, Mark, MarkKind, Origin

MAX_MARKS = 20_000
MAX_FRAME = 2**24
SUGGESTED = (Origin.ACCEPTED, Origin.ADJUSTED)


def pack(marks: Iterable[Mark]) -> bytes:
    """Compressed, since every save is kept."""
    rows = sorted((mark.frame, mark.kind, mark.origin, mark.model) for mark in marks)
    return zlib.compress(json.dumps(rows).encode())


def unpack(packed: bytes | memoryview) -> list[Mark]:
    rows = json.loads(zlib.decompress(packed))
    return [Mark(MarkKind(kind), frame, Origin(origin), model=model) for frame, kind, origin, model in rows]


def places(marks: Iterable[Mark], *kinds: MarkKind) -> set[tuple[MarkKind, int]]:
    """Equal for two lists of marks that mean the same."""
    return {(mark.kind, mark.frame) for mark in tidy(marks) if not kinds or mark.kind in kinds}


def tidy(marks: Iterable[Mark]) -> list[Mark]:
    """Each mark once, and no end on the frame of a start, which ends the cycle before it anyway."""
    by_place = {(mark.kind, mark.frame): mark for mark in marks}
    starts = {frame for kind, frame in by_place if kind is MarkKind.START}
    return [mark for mark in by_place.values() if mark.kind is not MarkKind.END or mark.frame not in starts]


def frames_with_both_poses(marks: Sequence[Mark]) -> set[int]:
    first, second = ({mark.frame for mark in marks if mark.kind is kind} for kind in POSES)
    return first & second


def count_of(marks: Sequence[Mark]) -> int | None:
    """No marks at all say 0. Poses alone say nothing, since they may cover only some repetitions."""
    return revise(None, marks).count


def editable_marks(labels: Labels | None) -> list[Mark]:
    """Marks cannot show a cycle that is empty or runs into the next, as published ones may."""
    if labels is None:
        return []
    spans = sorted(cycle for cycle in labels.cycles if cycle[0] < cycle[1])
    cut = [(start, min(end, following)) for (start, end), (following, _) in pairwise(spans)] + spans[-1:]
    return replace(labels, cycles=tuple(cycle for cycle in cut if cycle[0] < cycle[1])).marks()


def credit(marks: Iterable[Mark], name: str, earlier: Iterable[Mark]) -> list[Mark]:
    """A mark that stands where an earlier one did keeps its credit. The others are this person's."""
    known = {(mark.kind, mark.frame): mark for mark in earlier}

    def own(mark: Mark) -> Mark:
        if mark.origin in (*SUGGESTED, Origin.API):
            return replace(mark, by=name)
        return Mark(mark.kind, mark.frame, Origin.PLACED, name)

    return [known.get((mark.kind, mark.frame)) or own(mark) for mark in marks]


def revise(labels: Labels | None, marks: Sequence[Mark]) -> Labels:
    """Each part of `labels` whose marks are untouched stays exactly as it is, oddities and all."""
    new = Labels.from_marks(marks, stated_count=None if marks else 0)
    if labels is None:
        return new
    before = editable_marks(labels)

    def untouched(*kinds: MarkKind) -> bool:
        return places(before, *kinds) == places(marks, *kinds)

    if untouched():
        return labels
    if untouched(*POSES):
        new = replace(new, pose1=labels.pose1, pose2=labels.pose2)
    if untouched(*BOUNDS) and (marks or labels.count is not None):
        new = replace(new, cycles=labels.cycles, stated_count=labels.stated_count)
    return new

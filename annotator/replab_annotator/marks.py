"""Converts between the marks that a person edits and the labels that a clip keeps."""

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
    """Each mark's kind and frame, for comparing two lists. With no `kinds`, of every kind."""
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
    """0 for no marks at all. None for poses alone, since they may cover only some repetitions."""
    return revise(None, marks).count


def editable_marks(labels: Labels | None) -> list[Mark]:
    """Published cycles may be empty or overlap, which marks cannot show. Those are dropped or cut short."""
    if labels is None:
        return []
    spans = sorted((start, end) for start, end in labels.cycles if start < end)
    cut = [(start, min(end, next_start)) for (start, end), (next_start, _) in pairwise(spans)]
    cut += spans[-1:]  # the last has no next cycle to run into
    return replace(labels, cycles=tuple((start, end) for start, end in cut if start < end)).marks()


def credit(marks: Iterable[Mark], name: str, earlier: Iterable[Mark]) -> list[Mark]:
    """A mark that stands where an earlier one did keeps its credit. The others are this person's."""
    known = {(mark.kind, mark.frame): mark for mark in earlier}

    def own(mark: Mark) -> Mark:
        if mark.origin in (*SUGGESTED, Origin.API):
            return replace(mark, by=name)
        return Mark(mark.kind, mark.frame, Origin.PLACED, name)

    return [known.get((mark.kind, mark.frame)) or own(mark) for mark in marks]


def revise(labels: Labels | None, marks: Sequence[Mark]) -> Labels:
    """The labels that `marks` give. Poses or cycles that were not edited stay exactly as in `labels`."""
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
    becomes_zero = not marks and labels.count is None
    if untouched(*BOUNDS) and not becomes_zero:
        new = replace(new, cycles=labels.cycles, stated_count=labels.stated_count)
    return new

"""The published tables hold marks in pairs: pose I and pose II, or a cycle's start and end."""

from collections.abc import Sequence
from itertools import zip_longest

from replab_datasets.labels import BOUNDS, Labels, Mark


def in_turn(first: Sequence[int], second: Sequence[int]) -> list[int]:
    return [frame for pair in zip_longest(first, second) for frame in pair if frame is not None]


def whole_pairs(labels: Labels) -> list[tuple[int, int]]:
    first, second = labels.pose1, labels.pose2
    is_published_odd_row = len(first) == len(second) + 1 and not labels.credits
    if len(first) == len(second) or is_published_odd_row:
        return list(zip(first, second, strict=False))
    # Somewhere a mark is missing, so pair neighbours in time, to keep each pair within one repetition.
    timeline = sorted([*((frame, 0) for frame in first), *((frame, 1) for frame in second)])
    pairs, waiting = [], None
    for frame, kind in timeline:
        if waiting and waiting[1] != kind:
            pairs.append((waiting[0], frame) if kind else (frame, waiting[0]))
            waiting = None
        else:
            waiting = frame, kind
    return pairs


def lone_bounds(labels: Labels) -> list[Mark]:
    """Starts and ends that bound no cycle."""
    marks = [mark for mark in labels.credits if mark.kind in BOUNDS]
    bounds = {frame for cycle in labels.cycles for frame in cycle} if marks else set()
    return [mark for mark in marks if mark.frame not in bounds]

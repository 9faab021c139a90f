"""Progress, time and agreement."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, groupby
from statistics import fmean, median
from typing import Any

from django.db.models import Count

from annotator.marks import SUGGESTED, unpack
from annotator.matching import pair_up
from annotator.models import IN_HAND, Annotation, AnnotationState
from annotator.services.policy import labellers, policy_of
from annotator.services.queue import UNFINISHED, holders
from datasets.labels import Labels, Mark
from datasets.models import Dataset


@dataclass(frozen=True)
class _Pair:
    count_difference: int | None  # None where neither marked a cycle
    matched: int
    marks: int
    suggested: int


def _compare(first: Sequence[Mark], second: Sequence[Mark], tolerance: int) -> _Pair:
    ours, theirs = (len(Labels.from_marks(marks).cycles) for marks in (first, second))
    return _Pair(
        count_difference=abs(ours - theirs) if ours or theirs or not (first or second) else None,
        matched=2 * len(list(pair_up(first, second, tolerance))),
        marks=len(first) + len(second),
        suggested=sum(mark.origin in SUGGESTED for mark in (*first, *second)),
    )


def _summary(name: str, pairs: Sequence[_Pair]) -> dict[str, Any]:
    differences = [pair.count_difference for pair in pairs if pair.count_difference is not None]
    marks = sum(pair.marks for pair in pairs)
    return {
        "name": name,
        "pairs": len(pairs),
        "count_difference": fmean(differences) if differences else None,
        "f1": sum(pair.matched for pair in pairs) / marks if marks else None,
        "suggested": sum(pair.suggested for pair in pairs) / marks if marks else None,
    }


def agreement(dataset: Dataset) -> dict[str, Any]:
    """Between people who labelled the same clip, each as they first submitted it."""
    tolerance = policy_of(dataset).tolerance
    work = Annotation.objects.filter(clip__dataset=dataset).exclude(independent=None)
    shared = work.values("clip").alias(people=Count("pk")).filter(people__gt=1).values("clip")
    rows = work.filter(clip__in=shared).order_by("clip")
    by_action: dict[str, list[_Pair]] = defaultdict(list)
    by_labeller: dict[str, list[_Pair]] = defaultdict(list)
    columns = rows.values_list("clip", "clip__action__name", "author__username", "independent")
    for (_, action), people in groupby(columns, key=lambda row: row[:2]):
        marked = [(name, unpack(packed or b"")) for _, _, name, packed in people]
        for (one, first), (other, second) in combinations(marked, 2):
            pair = _compare(first, second, tolerance)
            for group in (by_action[action or ""], by_labeller[one], by_labeller[other]):
                group.append(pair)
    return {
        "tolerance": tolerance,
        "all": _summary("", [pair for pairs in by_action.values() for pair in pairs]),
        "actions": [_summary(*group) for group in sorted(by_action.items())],
        "labellers": [_summary(*group) for group in sorted(by_labeller.items())],
    }


def progress(dataset: Dataset) -> list[dict[str, Any]]:
    """For each person who may label or has labelled."""
    work = Annotation.objects.filter(clip__dataset=dataset, is_review=False)
    times = defaultdict(list)
    for name, seconds in work.exclude(submitted_at=None).values_list("author__username", "seconds"):
        times[name].append(seconds)
    tallies = work.values_list("author__username", "state").annotate(Count("pk"))
    counts = {(name, state): number for name, state, number in tallies}
    shown = (AnnotationState.RETURNED, AnnotationState.SKIPPED, AnnotationState.ACCEPTED)
    holding = holders(dataset).filter(clip__dataset=dataset, clip__state__in=UNFINISHED, state__in=IN_HAND)
    held = dict(holding.values_list("author__username").annotate(Count("pk")))
    names = {*labellers(dataset).values_list("username", flat=True), *times, *held}
    return [
        {
            "name": name,
            "held": held.get(name, 0),
            "submitted": len(times[name]),
            **{str(state): counts.get((name, state), 0) for state in shown},
            "median_seconds": median(timed) if (timed := [one for one in times[name] if one]) else None,
        }
        for name in sorted(names)
    ]

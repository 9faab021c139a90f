"""Progress, time and agreement."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import median
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, Sum

from replab_annotator.models import IN_HAND, Annotation, AnnotationState, Pair
from replab_annotator.services.holds import UNFINISHED, holders
from replab_annotator.services.policy import labellers, policy_of
from replab_datasets.models import Dataset

_SUMS = {
    "pairs": Count("pk"),
    "counted": Count("count_difference"),  # the pairs in which both people gave a count
    "all_count_difference": Sum("count_difference", default=0),
    "all_matched": Sum("matched", default=0),
    "all_marks": Sum("marks", default=0),
    "all_suggested": Sum("suggested", default=0),
}
_SHOWN_STATES = (AnnotationState.RETURNED, AnnotationState.SKIPPED, AnnotationState.ACCEPTED)


def agreement(dataset: Dataset) -> dict[str, Any]:
    """Between people who labelled the same clip, each as they first submitted it."""
    pairs = Pair.objects.filter(clip__dataset=dataset)
    groups: Iterable[Mapping[str, Any]] = pairs.values("clip__action", "first", "second").annotate(**_SUMS)
    by_action: dict[int | None, Counter[str]] = defaultdict(Counter)
    by_person: dict[int, Counter[str]] = defaultdict(Counter)
    for group in groups:
        sums = {name: group[name] for name in _SUMS}
        by_action[group["clip__action"]].update(sums)
        by_person[group["first"]].update(sums)
        by_person[group["second"]].update(sums)
    actions = dict(dataset.actions.values_list("pk", "name"))
    people = User.objects.filter(pk__in=by_person).order_by("username").values_list("pk", "username")
    named = {actions.get(action or 0, ""): totals for action, totals in by_action.items()}
    return {
        "tolerance": policy_of(dataset).tolerance,
        "all": _summary("", sum(by_action.values(), Counter())),
        "actions": [_summary(name, named[name]) for name in sorted(named)],
        "labellers": [_summary(name, by_person[pk]) for pk, name in people],
    }


def _summary(name: str, totals: Counter[str]) -> dict[str, Any]:
    def share(part: str, whole: str) -> float | None:
        return totals[part] / totals[whole] if totals[whole] else None

    return {
        "name": name,
        "pairs": totals["pairs"],
        "count_difference": share("all_count_difference", "counted"),
        "f1": share("all_matched", "all_marks"),
        "suggested": share("all_suggested", "all_marks"),
    }


def progress(dataset: Dataset) -> list[dict[str, Any]]:
    """For each person who may label or has labelled."""
    work = Annotation.objects.filter(dataset=dataset, is_review=False)
    times: dict[int, Counter[int]] = defaultdict(Counter)  # by person: how many clips took so many seconds
    submitted = work.filter(submitted_at__isnull=False).values_list("author", "seconds")
    for author, seconds, clips in submitted.annotate(Count("pk")):
        times[author][seconds] = clips
    tallies = work.values_list("state", "author").annotate(Count("pk"))
    counts = {(state, author): clips for state, author, clips in tallies}
    holding = holders(dataset).filter(clip__state__in=UNFINISHED, state__in=IN_HAND)
    held = Counter(holding.values_list("author", flat=True))
    people = User.objects.filter(pk__in={*labellers(dataset).values_list("pk", flat=True), *times, *held})
    return [
        {
            "name": name,
            "held": held[pk],
            "submitted": times[pk].total(),
            **{str(state): counts.get((state, pk), 0) for state in _SHOWN_STATES},
            "median_seconds": _median_seconds(times[pk]),
        }
        for pk, name in people.order_by("username").values_list("pk", "username")
    ]


def _median_seconds(clips_by_seconds: Counter[int]) -> float | None:
    """Work that was not timed, such as suggestions accepted in bulk, has 0 seconds and is left out."""
    timed = [seconds for seconds in clips_by_seconds.elements() if seconds]
    return median(timed) if timed else None

"""Compare each two people who labelled a clip, once, so that agreement is a sum over rows."""

from collections.abc import Iterator
from itertools import combinations, groupby
from operator import itemgetter

from django.db.models import Count, QuerySet

from replab_annotator.marks import SUGGESTED, count_of, unpack
from replab_annotator.matching import pair_up
from replab_annotator.models import Annotation, Pair
from replab_datasets.labels import Mark
from replab_datasets.models import Clip


def compare_labellers(clips: QuerySet[Clip], tolerance: int) -> None:
    Pair.objects.filter(clip__in=clips).delete()
    Pair.objects.bulk_create(_pairs(clips, tolerance), batch_size=500)


def _pairs(clips: QuerySet[Clip], tolerance: int) -> Iterator[Pair]:
    work = Annotation.objects.filter(clip__in=clips).exclude(independent=None)
    shared = work.values("clip").alias(people=Count("pk")).filter(people__gt=1).values("clip")
    rows = (
        work.filter(clip__in=shared).order_by("clip", "author").values_list("clip", "author", "independent")
    )
    for clip_id, people in groupby(rows, itemgetter(0)):
        marked = [(author, unpack(packed or b"")) for _, author, packed in people]
        for (first, ours), (second, theirs) in combinations(marked, 2):
            yield Pair(
                clip_id=clip_id,
                first_id=first,
                second_id=second,
                count_difference=_count_difference(ours, theirs),
                matched=2 * len(list(pair_up(ours, theirs, tolerance))),
                marks=len(ours) + len(theirs),
                suggested=sum(mark.origin in SUGGESTED for mark in (*ours, *theirs)),
            )


def _count_difference(ours: list[Mark], theirs: list[Mark]) -> int | None:
    first, second = count_of(ours), count_of(theirs)
    return None if first is None or second is None else abs(first - second)

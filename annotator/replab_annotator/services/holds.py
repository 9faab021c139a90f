"""Who is on a clip. An annotation's row is also its author's lease or assignment."""

from datetime import datetime, timedelta

from django.db.models import Count, Expression, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from replab_annotator.models import IN_HAND, Annotation, AnnotationState
from replab_annotator.services.policy import labellers
from replab_datasets.models import ClipState, Dataset

LEASE = timedelta(minutes=30)
UNFINISHED = (ClipState.TODO, ClipState.DRAFT)


def lease_end() -> datetime:
    return timezone.now() + LEASE


def holding(dataset: Dataset) -> QuerySet[Annotation]:
    """Work that is leased, assigned or submitted, and so counts as one of its clip's labellers.

    An assignment ends with its labeller's membership.

    Narrow it by clip. Were the dataset named too, SQLite would scan all its annotations for each clip.
    """
    assigned = Q(assigned=True) & (Q(author__in=labellers(dataset)) | Q(author__is_superuser=True))
    held = Q(state__in=IN_HAND) & (assigned | Q(held_until__gt=timezone.now()))
    return Annotation.objects.filter(held | Q(state=AnnotationState.SUBMITTED), is_review=False)


def holders(dataset: Dataset) -> QuerySet[Annotation]:
    """All of `holding` in one dataset."""
    return holding(dataset).filter(dataset=dataset)


def reviews_under_way() -> QuerySet[Annotation]:
    return Annotation.objects.filter(is_review=True, held_until__gt=timezone.now())


def count_for_clip(annotations: QuerySet[Annotation]) -> Expression:
    """For a query of clips: how many of these annotations each has."""
    of_clip = annotations.filter(clip=OuterRef("pk")).values("clip")
    return Coalesce(Subquery(of_clip.annotate(rows=Count("pk")).values("rows")), 0)

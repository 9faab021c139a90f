"""The clips that one person has worked on or holds."""

from django.contrib.auth.models import User
from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.utils import timezone

from replab_annotator.models import FINISHED, Annotation, AnnotationState, Comment, CommentState
from replab_datasets.models import ClipState, Dataset


class Standing(TextChoices):
    RETURNED = "returned", "Sent back"
    COMMENTED = "commented", "New comment"
    DRAFT = "draft", "To finish"
    SUBMITTED = "submitted", "In review"
    SKIPPED = "skipped", "Skipped"
    DONE = "done", "Done"


def own_counts(dataset: Dataset, user: User) -> dict[Standing, int]:
    """How many of their clips have each standing. A standing with no clips is left out."""
    counts = dict(own_clips(dataset, user).order_by().values_list(F("standing")).annotate(Count("pk")))
    return {standing: counts[standing] for standing in Standing if standing in counts}


def own_clips(dataset: Dataset, user: User, standing: str = "") -> QuerySet[Annotation]:
    """Their annotations, each with its `standing`. What needs their attention comes first."""
    is_touched = (
        Q(marks__isnull=False)
        | Q(submitted_at__isnull=False)
        | Q(state=AnnotationState.SKIPPED)
        | Q(assigned=True)
        | Q(held_until__gt=timezone.now())
    )
    is_over = Q(state__in=FINISHED) | Q(clip__state=ClipState.REJECTED)
    has_new_comment = Exists(Comment.objects.filter(annotation=OuterRef("pk"), state=CommentState.NEW))
    standings = Case(
        When(Q(state=AnnotationState.RETURNED) & ~is_over, then=Value(Standing.RETURNED)),
        When(has_new_comment, then=Value(Standing.COMMENTED)),
        When(is_over, then=Value(Standing.DONE)),
        default="state",  # draft, submitted and skipped are standings too
    )
    urgency = Case(*(When(standing=one, then=rank) for rank, one in enumerate(Standing)))
    work = Annotation.objects.filter(is_touched, dataset=dataset, author=user, is_review=False)
    rows = work.annotate(standing=standings).select_related("clip").only("clip__name", "clip__state")
    chosen = rows.filter(standing=standing) if standing else rows
    return chosen.order_by(urgency, "-clip_id")

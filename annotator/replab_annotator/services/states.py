"""What a clip's annotations say about its state, and who may change them."""

from django.db import transaction
from django.db.models import Case, Exists, Expression, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.lookups import GreaterThanOrEqual

from replab_annotator.models import IN_HAND, Annotation, AnnotationState, Review
from replab_annotator.services.holds import UNFINISHED, count_for_clip, holding
from replab_annotator.services.policy import labellers, labellers_wanted, policy_of, reviewers
from replab_datasets.models import Clip, ClipState, Dataset

SETTLED = (ClipState.ACCEPTED, ClipState.REJECTED)


def lock_clip(clip: Clip) -> None:
    """Locks its row until the transaction ends, and brings `clip` up to date."""
    fresh = Clip.objects.select_for_update(no_key=True)
    clip.refresh_from_db(fields=["state", "note", "labels", "action"], from_queryset=fresh)


def why_locked(clip: Clip, annotation: Annotation) -> str:
    """Empty where the annotation may be edited."""
    if clip.state in SETTLED:
        return f"{clip} is {clip.state}, and locked until it is reopened."
    if annotation.is_review:
        return _why_not_reviewable(clip, annotation.author_id)
    if annotation.state == AnnotationState.SUBMITTED:
        return f"Your marks on {clip} are in review, and locked until you reopen them."
    return ""


def _why_not_reviewable(clip: Clip, reviewer_id: int) -> str:
    work = clip.annotations.filter(is_review=False)
    if not work.filter(state=AnnotationState.SUBMITTED).exists():
        if work.filter(state=AnnotationState.RETURNED).exists():
            return f"A reviewer has sent {clip} back to its labeller, so there is nothing to review."
        return f"{clip} has no marks in review: they were taken back, or none were submitted yet."
    if Clip.objects.filter(left_to_other_reviewers(clip.dataset, reviewer_id), pk=clip.pk).exists():
        return f"You labelled {clip} yourself, so another reviewer must accept it."
    return ""


def left_to_other_reviewers(dataset: Dataset, reviewer_id: int) -> Q:
    """For a query of clips. Where review is compulsory, nobody accepts their own work if another can."""
    if policy_of(dataset).review != Review.ALWAYS:
        return Q(pk=None)  # no clip
    submitted = Annotation.objects.filter(is_review=False, state=AnnotationState.SUBMITTED)
    is_own = Exists(submitted.filter(clip=OuterRef("pk"), author=reviewer_id))
    return Q(is_own) & ~_by_all_of(reviewers(dataset), submitted)


def _by_all_of(people: QuerySet, annotations: QuerySet[Annotation]) -> Q:
    """For a query of clips: each of these people has one of these annotations on it."""
    theirs = count_for_clip(annotations.filter(author__in=people))
    return Q(GreaterThanOrEqual(theirs, people.count()))


def _due_state(dataset: Dataset) -> Expression:
    """For a query of clips that are not settled: the state that their annotations call for."""
    work = Annotation.objects.filter(clip=OuterRef("pk"), is_review=False)
    submissions = Annotation.objects.filter(is_review=False, state=AnnotationState.SUBMITTED)
    skips = Annotation.objects.filter(is_review=False, state=AnnotationState.SKIPPED)
    is_submitted = Q(Exists(work.filter(state=AnnotationState.SUBMITTED)))
    is_begun = Q(Exists(work.filter(state__in=IN_HAND).exclude(marks=None)))
    is_held = Q(Exists(holding(dataset).filter(clip=OuterRef("pk"), state__in=IN_HAND)))
    is_given_up = Q(Exists(work.filter(state=AnnotationState.SKIPPED))) & ~is_held
    has_all_submissions = Q(GreaterThanOrEqual(count_for_clip(submissions), labellers_wanted(dataset)))
    return Case(
        When(has_all_submissions | (is_submitted & is_given_up), then=Value(ClipState.SUBMITTED)),
        When(is_given_up & _by_all_of(labellers(dataset), skips), then=Value(ClipState.SKIPPED)),
        When(is_submitted | is_begun | Q(labels__isnull=False), then=Value(ClipState.DRAFT)),
        default=Value(ClipState.TODO),
    )


def update_states(dataset: Dataset, clip_ids: list[int]) -> None:
    """For clips that are locked by this transaction, and not settled."""
    Clip.objects.filter(pk__in=clip_ids).update(state=_due_state(dataset), note="")


def update_state(clip: Clip) -> None:
    update_states(clip.dataset, [clip.pk])
    clip.refresh_from_db(fields=["state", "note"])


def stop_waiting(dataset: Dataset) -> None:
    """Moves on the clips that wait for a labeller who will not come: one who left, or whose lease ran out."""
    done_with = (AnnotationState.SUBMITTED, AnnotationState.SKIPPED)
    touched = Annotation.objects.filter(dataset=dataset, state__in=done_with, clip__state__in=UNFINISHED)
    waiting = Clip.objects.filter(pk__in=touched.values("clip")).alias(due=_due_state(dataset))
    overdue = waiting.exclude(due__in=UNFINISHED).order_by("pk")
    # Looked for without a lock, since nearly always there is none.
    while clip_ids := list(overdue.values_list("pk", flat=True)[:500]):
        with transaction.atomic():
            still = Clip.objects.filter(pk__in=clip_ids, state__in=UNFINISHED).order_by("pk")
            update_states(dataset, list(still.select_for_update(no_key=True).values_list("pk", flat=True)))


def outdate_reviews(clip_ids: list[int]) -> None:
    """After a submission, so that a reviewer who has not seen it gets a conflict."""
    Annotation.objects.filter(clip__in=clip_ids, is_review=True).update(version=F("version") + 1)


def close_annotations(annotations: QuerySet[Annotation]) -> None:
    """The new version makes a page that is still open on one of them conflict, rather than overwrite."""
    annotations.update(
        state=AnnotationState.CLOSED,
        version=F("version") + 1,
        marks=None,
        action=None,
        corrections=[],
        example=None,
        assigned=False,
        held_until=None,
    )

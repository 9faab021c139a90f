"""Submit, accept, skip, reject and reopen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from replab_annotator.marks import credit, editable_marks, pack, places, revise
from replab_annotator.models import Annotation, AnnotationState, CommentState, Event, Review
from replab_annotator.services.drafts import (
    Work,
    annotation_of,
    marks_of,
    shown_work,
    submissions,
    why_refused,
)
from replab_annotator.services.holds import holding, lease_end
from replab_annotator.services.pairs import compare_labellers
from replab_annotator.services.policy import is_labelled_twice, needs_review, policy_of
from replab_annotator.services.states import (
    SETTLED,
    close_annotations,
    lock_clip,
    outdate_reviews,
    update_state,
    why_locked,
)
from replab_annotator.services.turns import atomic_in_turn
from replab_core.errors import Conflict, UserError
from replab_datasets.access import require
from replab_datasets.labels import Labels, Mark
from replab_datasets.models import Clip, ClipState, Role
from replab_datasets.services.clips import accept_labels, set_action, set_state


@dataclass(frozen=True)
class Submission:
    """What a person saw when they submitted. Whatever is given must be what the server holds."""

    version: int
    marks: Sequence[Mark] | None = None
    action_id: int | Literal["not given"] | None = "not given"
    empty: bool = False  # they confirmed that the clip shows no repetitions
    seconds: int = 0

    def differs_from(self, work: Work) -> str:
        """The part that differs, or empty."""
        if self.marks is not None and places(self.marks) != places(work.marks):
            return "marks"
        if self.empty and work.marks:
            return "marks"
        if self.action_id != "not given" and self.action_id != work.action_id:
            return "action"
        return ""


@atomic_in_turn()
def submit(clip: Clip, user: User, seen: Submission, is_review: bool = False) -> None:
    """A reviewer's marks are accepted at once, as is work that needs no review. Sending it twice is safe."""
    lock_clip(clip)
    annotation = annotation_of(clip, user, is_review)
    work = shown_work(clip, annotation)
    is_repeated = _was_submitted(clip, annotation, seen.version)
    refusal = "" if is_repeated else why_refused(clip, annotation, seen.version)
    if refusal:
        raise Conflict(refusal)
    if part := seen.differs_from(work):
        raise Conflict(f"The {part} of {clip} changed since you loaded it. Look again before you submit.")
    if is_repeated:
        return
    has_labels_without_marks = clip.labels is not None and not editable_marks(clip.accepted_labels)
    may_be_empty = seen.empty or is_review or has_labels_without_marks
    if not work.marks and not may_be_empty:
        raise UserError(f"{clip} has no marks. Add some, or confirm that it shows no repetitions.")
    _hand_in(clip, annotation, work, seen.seconds)
    if is_review or not _waits_for_review(clip, user):
        _accept(clip, annotation, work, seen.empty)
    else:
        outdate_reviews([clip.pk])
        update_state(clip)


def _was_submitted(clip: Clip, annotation: Annotation, version: int) -> bool:
    """Whether this very version is in review already, or is the clip's labels."""
    if annotation.state == AnnotationState.SUBMITTED:
        return clip.state != ClipState.REJECTED and annotation.version == version
    if clip.state != ClipState.ACCEPTED:
        return False
    # Accepting raises the version by one.
    became_labels = annotation.state == AnnotationState.ACCEPTED and annotation.version == version + 1
    shows_labels = annotation.marks is None and annotation.version == version
    return became_labels or shows_labels


def _hand_in(clip: Clip, annotation: Annotation, work: Work, seconds: int) -> None:
    annotation.marks, annotation.state = pack(work.marks), AnnotationState.SUBMITTED
    annotation.seconds += seconds
    if annotation.is_review:
        annotation.save()
        return
    if annotation.independent is None and clip.labels is None:
        annotation.independent = annotation.marks
    annotation.submitted_at = timezone.now()
    annotation.save()
    annotation.comments.update(state=CommentState.MENDED)
    if clip.labels is None:
        compare_labellers(Clip.objects.filter(pk=clip.pk), policy_of(clip.dataset).tolerance)


def _waits_for_review(clip: Clip, user: User) -> bool:
    """Not when a reviewer mends accepted labels, since they would only go on to accept their own work."""
    is_mending = clip.labels is not None and _may_review(user, clip) and submissions(clip).count() == 1
    if is_mending and policy_of(clip.dataset).review != Review.ALWAYS:
        return False
    return needs_review(clip.dataset) or is_labelled_twice(clip)


def _accept(clip: Clip, annotation: Annotation, work: Work, empty: bool) -> None:
    before = clip.accepted_labels
    handed_in = list(submissions(clip))
    # A reviewer may have taken marks from any labeller. A labeller has seen only their own.
    sources = [one for one in handed_in if not one.is_review] if annotation.is_review else [annotation]
    earlier = _credited_marks(before, sources)
    labels = revise(before, credit(work.marks, annotation.author.username, earlier))
    if empty and labels.count is None:
        labels = Labels(stated_count=0)
    if labels == before:
        set_state(clip, ClipState.ACCEPTED)
    else:
        accept_labels(clip, labels)
    if work.action:
        set_action(Clip.objects.filter(pk=clip.pk), work.action)
    unchanged = [one.pk for one in handed_in if places(marks_of(one)) == places(work.marks)]
    close_annotations(clip.annotations.all())
    clip.annotations.filter(pk__in=unchanged).update(state=AnnotationState.ACCEPTED)


def _credited_marks(labels: Labels | None, submitted: Sequence[Annotation]) -> list[Mark]:
    """The marks of the labels and of these submissions, each credited to whoever placed it."""
    marks = editable_marks(labels)
    for annotation in reversed(submitted):
        marks += [Mark.from_json(mark) for mark in annotation.corrections]
        marks += credit(marks_of(annotation), annotation.author.username, marks)
    return marks


@transaction.atomic
def skip(clip: Clip, user: User, reason: str) -> None:
    """The clip leaves the queue, unless someone else is on it."""
    lock_clip(clip)
    annotation = annotation_of(clip, user)
    if locked := why_locked(clip, annotation):
        raise Conflict(locked)
    annotation.state = AnnotationState.SKIPPED
    annotation.assigned = False
    annotation.held_until = None
    annotation.save()
    if not holding(clip.dataset).filter(clip=clip).exists():
        set_state(clip, ClipState.SKIPPED, reason)
        return
    update_state(clip)
    if clip.state == ClipState.SUBMITTED:
        set_state(clip, ClipState.SUBMITTED, reason)  # for the reviewer to read


@transaction.atomic
def reject(clip: Clip, user: User, reason: str) -> None:
    """The clip stays out of releases, and is locked. Sending it twice is safe."""
    lock_clip(clip)
    if clip.state == ClipState.REJECTED and clip.note == reason:
        return
    if clip.state in SETTLED:
        raise Conflict(why_locked(clip, annotation_of(clip, user)))
    if not _may_review(user, clip):
        other = holding(clip.dataset).filter(clip=clip).exclude(author=user).first()
        if other:
            raise Conflict(f"{clip} is with {other.author}, so only a reviewer can reject it. Skip it.")
        if clip.labels is not None and needs_review(clip.dataset):
            raise Conflict(f"{clip} has labels that were accepted, so only a reviewer can reject it.")
    set_state(clip, ClipState.REJECTED, reason)


def _may_review(user: User, clip: Clip) -> bool:
    return require(user, clip.dataset).includes(Role.REVIEWER)


def may_reopen(clip: Clip, user: User) -> bool:
    """Anyone may take their own marks back from review. What a review settled needs a reviewer."""
    return clip.state not in SETTLED or _may_review(user, clip) or not needs_review(clip.dataset)


@transaction.atomic
def reopen(clip: Clip, user: User) -> None:
    """An accepted clip keeps its labels, but stays out of new releases until it is accepted again."""
    lock_clip(clip)
    if not may_reopen(clip, user):
        raise PermissionDenied(f"{clip} is {clip.state}. Ask a reviewer to reopen it.")
    if not why_locked(clip, annotation_of(clip, user)):
        return
    if clip.state == ClipState.ACCEPTED:
        marks = pack(editable_marks(clip.accepted_labels))
        clip.revisions.create(author=user, version=0, event=Event.ACCEPTED, marks=marks, action=clip.action)
        close_annotations(clip.annotations.all())
    if clip.state == ClipState.REJECTED:
        clip.annotations.filter(author=user, state=AnnotationState.SKIPPED).update(
            state=AnnotationState.DRAFT
        )
    else:
        annotation = annotation_of(clip, user)
        annotation.state, annotation.held_until = AnnotationState.DRAFT, lease_end()
        annotation.save()
        close_annotations(clip.annotations.filter(is_review=True))
    update_state(clip)

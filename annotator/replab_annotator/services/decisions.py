"""Submit, accept, skip, reject and reopen."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from replab_annotator.marks import credit, editable_marks, pack, places, revise, unpack
from replab_annotator.models import IN_HAND, Annotation, AnnotationState, Event, Review, Revision
from replab_annotator.services.drafts import STALE, annotation_of, lease_end, shown_work, submissions
from replab_annotator.services.pairs import compare_labellers
from replab_annotator.services.policy import is_labelled_twice, needs_review, policy_of
from replab_annotator.services.states import SETTLED, close_annotations, lock_clip, update_state, why_locked
from replab_annotator.services.turns import atomic_in_turn
from replab_core.errors import Conflict, UserError
from replab_datasets.access import require
from replab_datasets.labels import Labels, Mark
from replab_datasets.models import Clip, ClipState, Role
from replab_datasets.services.clips import accept_labels, set_action, set_state
from replab_datasets.services.datasets import find_action


@atomic_in_turn()
def submit(
    clip: Clip, user: User, version: int, *, is_review: bool = False, empty: bool = False, seconds: int = 0
) -> None:
    """A reviewer's marks are accepted at once, as is work that needs no review. Sending it twice is safe."""
    lock_clip(clip)
    annotation = annotation_of(clip, user, is_review)
    if clip.state == ClipState.ACCEPTED and (
        annotation.state == AnnotationState.ACCEPTED
        or (annotation.marks is None and annotation.version == version)
    ):
        return
    if annotation.state == AnnotationState.SUBMITTED and annotation.version == version:
        return
    if refusal := why_locked(clip, annotation) or (annotation.version != version and STALE):
        raise Conflict(refusal)
    marks, action = shown_work(clip, annotation)
    had_none = clip.labels is not None and not editable_marks(clip.accepted_labels)
    if not (marks or empty or had_none or (is_review and submissions(clip).exists())):
        raise UserError(f"{clip} has no marks. Add some, or confirm that it shows no repetitions.")
    if not is_review:
        if annotation.independent is None and clip.labels is None:
            annotation.independent = pack(marks)
        annotation.submitted_at = timezone.now()
    annotation.seconds += seconds
    annotation.marks, annotation.state = pack(marks), AnnotationState.SUBMITTED
    annotation.save()
    if not is_review and clip.labels is None:
        compare_labellers(Clip.objects.filter(pk=clip.pk), policy_of(clip.dataset).tolerance)
    if is_review or not _waits_for_review(clip, user):
        _accept(clip, annotation, marks, action, empty)
    else:
        clip.annotations.filter(is_review=True).update(version=F("version") + 1)
        update_state(clip)


def _waits_for_review(clip: Clip, user: User) -> bool:
    """A reviewer who mends accepted labels would only go on to accept their own work."""
    is_mending = clip.labels is not None and _may_review(user, clip) and submissions(clip).count() == 1
    if is_mending and policy_of(clip.dataset).review != Review.ALWAYS:
        return False
    return needs_review(clip.dataset) or is_labelled_twice(clip)


def _accept(clip: Clip, annotation: Annotation, marks: Sequence[Mark], action: str, empty: bool) -> None:
    before = clip.accepted_labels
    earlier = editable_marks(before)
    if annotation.is_review:
        for other in submissions(clip).filter(is_review=False).reverse():
            earlier += credit(unpack(other.marks or b""), other.author.username, earlier)
    labels = revise(before, credit(marks, annotation.author.username, earlier))
    if empty and not marks and labels.count is None:
        labels = Labels(stated_count=0)
    if labels == before:
        set_state(clip, ClipState.ACCEPTED)
    else:
        accept_labels(clip, labels)
    if action:
        set_action(Clip.objects.filter(pk=clip.pk), find_action(clip.dataset, action))
    same = [one.pk for one in submissions(clip) if places(unpack(one.marks or b"")) == places(marks)]
    close_annotations(clip)
    clip.annotations.filter(pk__in=same).update(state=AnnotationState.ACCEPTED)


@transaction.atomic
def set_aside(clip: Clip, user: User, reason: str, *, reject: bool = False) -> None:
    """A skipped clip leaves the queue unless someone else is on it. A rejected one is locked too."""
    lock_clip(clip)
    annotation = annotation_of(clip, user)
    if clip.state in SETTLED or (not reject and why_locked(clip, annotation)):
        raise Conflict(why_locked(clip, annotation))
    others = clip.annotations.filter(is_review=False).exclude(author=user)
    if reject and others.filter(state=AnnotationState.SUBMITTED).exists() and not _may_review(user, clip):
        raise Conflict(f"Someone has submitted marks for {clip}, so only a reviewer can reject it. Skip it.")
    if reject:
        set_state(clip, ClipState.REJECTED, reason)
        return
    annotation.state, annotation.assigned, annotation.held_until = AnnotationState.SKIPPED, False, None
    annotation.save()
    if others.filter(state=AnnotationState.SUBMITTED).exists():
        set_state(clip, ClipState.SUBMITTED, reason)
    elif not others.filter(state__in=IN_HAND, held_until__gt=timezone.now()).exists():
        set_state(clip, ClipState.SKIPPED, reason)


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
        Revision.objects.create(clip=clip, author=user, version=0, event=Event.ACCEPTED, marks=marks)
        close_annotations(clip)
    if clip.state != ClipState.REJECTED:
        annotation = annotation_of(clip, user)
        annotation.state, annotation.held_until = AnnotationState.DRAFT, lease_end()
        annotation.save()
        close_annotations(clip, is_review=True)
    update_state(clip)

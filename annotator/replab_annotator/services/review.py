"""The queue of clips to review, comments, and sending work back."""

from collections.abc import Mapping
from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from replab_annotator.marks import pack, places
from replab_annotator.models import IN_HAND, Annotation, AnnotationState, CommentState, Event
from replab_annotator.services.drafts import Work, annotation_of, marks_of, shown_work, submissions
from replab_annotator.services.holds import holding, lease_end, reviews_under_way
from replab_annotator.services.states import (
    SETTLED,
    close_annotations,
    left_to_other_reviewers,
    lock_clip,
    stop_waiting,
    update_state,
)
from replab_annotator.services.turns import atomic_in_turn
from replab_core.errors import Conflict, UserError
from replab_datasets.labels import MarkKind
from replab_datasets.models import Clip, ClipState, Dataset
from replab_datasets.services.clips import lock_dataset


def check_not_labelling(clip: Clip, user: User) -> None:
    """Keeps a second labelling blind when the second labeller is also a reviewer."""
    own = holding(clip.dataset).filter(clip=clip, author=user, state__in=IN_HAND)
    if clip.state == ClipState.DRAFT and own.exists():
        raise UserError(f"You are labelling {clip} yourself. Submit or skip it before you review it.")


def review_queue(dataset: Dataset) -> QuerySet[Clip]:
    return dataset.clips.filter(state=ClipState.SUBMITTED).order_by("pk")


def peek_to_review(dataset: Dataset, user: User, after: int | None = None) -> int | None:
    """A clip that no other reviewer holds. The one that this reviewer holds is first, their own work last."""
    held = reviews_under_way().filter(clip=OuterRef("pk"))
    own_work = Annotation.objects.filter(clip=OuterRef("pk"), author=user, state=AnnotationState.SUBMITTED)
    clips = review_queue(dataset).exclude(pk=after or 0).exclude(left_to_other_reviewers(dataset, user.pk))
    free = clips.exclude(Exists(held.exclude(author=user)))
    in_order = free.order_by(~Exists(held), Exists(own_work), "pk")  # false sorts before true
    return in_order.values_list("pk", flat=True).first()


def next_to_review(dataset: Dataset, user: User, after: int | None = None) -> int | None:
    """Leases a clip to this reviewer, and gives its id."""
    stop_waiting(dataset)
    with atomic_in_turn():
        lock_dataset(dataset)
        clip_id = peek_to_review(dataset, user, after)
        # A clip that was passed over with no edit is free for the next reviewer.
        reviews_under_way().filter(dataset=dataset, author=user, marks=None).update(held_until=None)
        if clip_id:
            Annotation.objects.update_or_create(
                clip_id=clip_id,
                dataset=dataset,
                author=user,
                is_review=True,
                defaults={"held_until": lease_end()},
            )
    return clip_id


def why_none_to_review(dataset: Dataset) -> str:
    waiting = review_queue(dataset).count()
    return f"With other reviewers, or left to them: {waiting:,}." if waiting else "None waits for review."


@transaction.atomic
def comment(
    clip: Clip,
    reviewer: User,
    frame: int,
    text: str,
    *,
    labeller: str = "",
    send_back: bool = False,
    with_edits: bool | None = None,
    version: int | None = None,
) -> None:
    """To one labeller, or to all whose marks are in review. Work that is sent back is the first they get.

    `with_edits` hands them the reviewer's working copy. By default that is done where only one labelled it.
    """
    lock_clip(clip)
    in_review = list(submissions(clip))
    addressed = [one for one in in_review if not labeller or one.author.username == labeller]
    if not addressed or clip.state in SETTLED:
        raise Conflict(f"{clip} has no marks by {labeller or 'anyone'} in review.")
    copy = annotation_of(clip, reviewer, is_review=True)
    if version is not None and version != copy.version:
        raise Conflict(f"The marks in review on {clip} changed since you loaded them.")
    if with_edits is None:
        with_edits = len(in_review) == 1
    # Read first, since handing the edits over replaces a labeller's marks.
    placed_by = {place: one.author for one in in_review for place in places(marks_of(one))}
    for annotation in addressed:
        annotation.comments.get_or_create(author=reviewer, frame=frame, text=text, state=CommentState.NEW)
        if not send_back:
            continue
        annotation.state, annotation.assigned = AnnotationState.RETURNED, True
        annotation.version += 1  # so that a submission which is sent twice does not undo this
        if with_edits and copy.marks is not None:
            _hand_over(shown_work(clip, copy), reviewer, annotation, placed_by)
        annotation.save()
    if send_back:
        close_annotations(clip.annotations.filter(is_review=True))
        update_state(clip)


def _hand_over(
    work: Work, reviewer: User, annotation: Annotation, placed_by: Mapping[tuple[MarkKind, int], User]
) -> None:
    """The labeller goes on from the reviewer's marks, and her own stay in her history."""
    own = places(marks_of(annotation))
    for mark in work.marks:
        place = (mark.kind, mark.frame)
        if place not in own:
            by = placed_by.get(place, reviewer).username
            annotation.corrections.append(replace(mark, by=by).to_json())
    annotation.marks, annotation.action = pack(work.marks), work.action
    annotation.clip.revisions.create(
        author=annotation.author,
        version=annotation.version,
        event=Event.RETURNED,
        marks=annotation.marks,
        action=work.action,
    )

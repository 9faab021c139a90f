"""Save a person's marks, with versions. Even a save that is refused stays in the history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from replab_annotator.marks import editable_marks, pack, places, unpack
from replab_annotator.models import IN_HAND, Annotation, AnnotationState, Event, Revision
from replab_annotator.services.states import lock_clip, update_state, why_locked
from replab_annotator.services.turns import atomic_in_turn
from replab_core.errors import Conflict, UserError
from replab_datasets.labels import Mark
from replab_datasets.models import Clip, ClipState
from replab_datasets.services.datasets import find_action

LEASE = timedelta(minutes=30)
STALE = "These marks were changed elsewhere since you loaded them."


@dataclass(frozen=True)
class Edit:
    version: int  # the one that it was made on
    marks: Sequence[Mark]
    action: str | None = None  # None leaves it as it is, and empty makes it the clip's
    dismissed: Sequence[str] = ()
    seconds: int = 0  # of work since the last save


def lease_end() -> datetime:
    return timezone.now() + LEASE


def annotation_of(clip: Clip, user: User, is_review: bool = False) -> Annotation:
    """A labeller's is unsaved until they touch the clip."""
    rows = clip.annotations.select_related("action")
    new: dict[str, Any] = {"clip": clip, "dataset_id": clip.dataset_id, "author": user}
    if is_review:
        # Saved at first sight, so that its version can rise when the marks under review change.
        return rows.get_or_create(**new, is_review=True)[0]
    return rows.filter(author=user, is_review=False).first() or Annotation(**new)


def submissions(clip: Clip) -> QuerySet[Annotation]:
    submitted = clip.annotations.filter(state=AnnotationState.SUBMITTED)
    return submitted.select_related("author", "action").order_by("submitted_at")


def shown_work(clip: Clip, annotation: Annotation) -> tuple[list[Mark], str]:
    """The marks and the action's name that the annotation's author sees."""
    source = annotation
    if annotation.is_review and annotation.marks is None:
        source = submissions(clip).first() or annotation
    if source.marks is None or clip.state == ClipState.ACCEPTED:
        return editable_marks(clip.accepted_labels), str(clip.action or "")
    return unpack(source.marks), str(source.action or clip.action or "")


def save_draft(clip: Clip, user: User, edit: Edit, is_review: bool = False) -> int:
    """Gives the new version, or raises `Conflict`."""
    _check_frames(clip, edit.marks)
    packed = pack(edit.marks)
    changes: dict[str, Any] = {
        "marks": packed,
        "dismissed": list(edit.dismissed),
        "version": edit.version + 1,
        "seconds": F("seconds") + edit.seconds,
        "held_until": lease_end(),
    }
    if edit.action is not None:
        is_clips = edit.action in ("", str(clip.action))
        changes["action"] = None if is_clips else find_action(clip.dataset, edit.action)
    seen = Annotation.objects.filter(clip=clip, author=user, is_review=is_review, version=edit.version)
    under_way = seen.filter(state__in=IN_HAND)
    with atomic_in_turn():
        # Nearly every save is one more on a draft, and needs only this update.
        saved = clip.state == ClipState.DRAFT and under_way.update(**changes)
        refusal = "" if saved else _take_up(clip, user, edit.version, is_review, changes)
        event, version = (Event.REFUSED, edit.version) if refusal else (Event.SAVED, edit.version + 1)
        Revision.objects.create(clip=clip, author=user, version=version, event=event, marks=packed)
    if refusal:
        raise Conflict(f"{refusal} What you sent is kept in the history.")
    return version


def _take_up(clip: Clip, user: User, version: int, is_review: bool, changes: dict[str, Any]) -> str:
    """Any other save, with the clip locked. Gives the reason if it is refused."""
    lock_clip(clip)
    annotation = annotation_of(clip, user, is_review)
    if locked := why_locked(clip, annotation):
        return locked
    if annotation.pk is None:
        if version:
            return STALE
        annotation.save()
    state = annotation.state if annotation.state in IN_HAND else AnnotationState.DRAFT
    if not Annotation.objects.filter(pk=annotation.pk, version=version).update(**changes, state=state):
        return STALE
    if not is_review:
        update_state(clip)
    return ""


def _check_frames(clip: Clip, marks: Sequence[Mark]) -> None:
    beyond = [mark for mark in marks if 0 < clip.frame_count <= mark.frame]
    # An import may have put marks there, and a draft must be able to hold them until they are moved.
    if beyond and (new := places(beyond) - places(editable_marks(clip.accepted_labels))):
        frame = max(frame for _, frame in new)
        raise UserError(f"{clip} has no frame {frame}: its last is {clip.frame_count - 1}.")


def history(clip: Clip, user: User) -> QuerySet[Revision]:
    """A person's own saves, and labels that the clip once had. Newest first."""
    return clip.revisions.filter(Q(author=user) | Q(event=Event.ACCEPTED)).order_by("-pk")

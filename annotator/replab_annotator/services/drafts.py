"""Save a person's marks, with versions. Even a save that is refused stays in the history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Length

from replab_annotator.marks import editable_marks, frames_with_both_poses, pack, places, unpack
from replab_annotator.models import IN_HAND, Annotation, AnnotationState, Event, Revision
from replab_annotator.services.holds import lease_end
from replab_annotator.services.states import lock_clip, update_state, why_locked
from replab_annotator.services.turns import atomic_in_turn
from replab_core.errors import Conflict, UserError
from replab_datasets.labels import Mark
from replab_datasets.models import Action, Clip, ClipState
from replab_datasets.services.datasets import find_action

STALE = "These marks were changed elsewhere since you loaded them."
MARKS_ON_A_PAGE = 10_000  # of the history: about 600 KB


@dataclass(frozen=True)
class Edit:
    version: int  # the one that it was made on
    marks: Sequence[Mark]
    action: int | str | None = None  # an id or a name. None leaves it as it is, and empty makes it the clip's
    dismissed: Sequence[str] = ()
    example: Sequence[Mark] | None = None  # the repetition that the rest are found from
    box: Sequence[float] | None = None
    seconds: int = 0  # of work since the last save


class Work(NamedTuple):
    marks: list[Mark]
    action: Action | None

    @property
    def action_id(self) -> int | None:
        return self.action.pk if self.action else None


def annotation_of(clip: Clip, user: User, is_review: bool = False) -> Annotation:
    """A labeller's is unsaved until they touch the clip."""
    rows = clip.annotations.select_related("action")
    new: dict[str, Any] = {"clip": clip, "dataset_id": clip.dataset_id, "author": user}
    if is_review:
        # Saved at first sight, so that its version can rise when the marks under review change.
        working_copy, _ = rows.get_or_create(**new, is_review=True)
        return working_copy
    return rows.filter(author=user, is_review=False).first() or Annotation(**new)


def marks_of(annotation: Annotation) -> list[Mark]:
    return [] if annotation.marks is None else unpack(annotation.marks)


def submissions(clip: Clip) -> QuerySet[Annotation]:
    submitted = clip.annotations.filter(state=AnnotationState.SUBMITTED)
    return submitted.select_related("author", "action").order_by("submitted_at")


def shown_work(clip: Clip, annotation: Annotation) -> Work:
    """What the annotation's author sees."""
    source = annotation
    if annotation.is_review and annotation.marks is None:
        source = submissions(clip).first() or annotation
    if source.marks is None or clip.state == ClipState.ACCEPTED:
        return Work(editable_marks(clip.accepted_labels), clip.action)
    return Work(unpack(source.marks), source.action or clip.action)


def why_refused(clip: Clip, annotation: Annotation, version: int) -> str:
    """Empty where something that was done on this version may go ahead."""
    if locked := why_locked(clip, annotation):
        return locked
    return STALE if annotation.version != version else ""


def save_draft(clip: Clip, user: User, edit: Edit, is_review: bool = False) -> int:
    """Gives the new version, or raises `Conflict`."""
    _check_marks(clip, user, edit.marks)
    packed = pack(edit.marks)
    action_id = _action_id(clip, user, edit.action, is_review)
    changes: dict[str, Any] = {
        "marks": packed,
        "action_id": None if action_id == clip.action_id else action_id,
        "dismissed": list(edit.dismissed),
        "example": pack(edit.example) if edit.example else None,
        "box": edit.box,
        "version": edit.version + 1,
        "seconds": F("seconds") + edit.seconds,
        "held_until": lease_end(),
    }
    under_way = clip.annotations.filter(author=user, is_review=False, version=edit.version, state__in=IN_HAND)
    with atomic_in_turn():
        # Nearly every save is one more on a labeller's draft, and needs only this update.
        is_labellers_draft = not is_review and clip.state == ClipState.DRAFT
        rows_saved = under_way.update(**changes) if is_labellers_draft else 0
        refusal = "" if rows_saved else _save_with_lock(clip, user, edit.version, is_review, changes)
        event = Event.REFUSED if refusal else Event.SAVED
        version = edit.version if refusal else edit.version + 1
        clip.revisions.create(author=user, version=version, event=event, marks=packed, action_id=action_id)
    if refusal:
        raise Conflict(f"{refusal} What you sent is kept in the history.")
    return version


def _action_id(clip: Clip, user: User, given: int | str | None, is_review: bool) -> int | None:
    if given is None:
        return shown_work(clip, annotation_of(clip, user, is_review)).action_id
    if given in ("", clip.action_id):
        return clip.action_id
    if isinstance(given, str):
        return find_action(clip.dataset, given).pk
    # An action that was deleted while the clip was open must not keep its marks from being saved.
    return given if clip.dataset.actions.filter(pk=given).exists() else clip.action_id


def _save_with_lock(clip: Clip, user: User, version: int, is_review: bool, changes: dict[str, Any]) -> str:
    """For a save that may change the clip's state. Gives the reason if it is refused."""
    lock_clip(clip)
    annotation = annotation_of(clip, user, is_review)
    if refusal := why_refused(clip, annotation, version):
        return refusal
    if annotation.pk is None:
        annotation.save()
    state = annotation.state if annotation.state in IN_HAND else AnnotationState.DRAFT
    # A save on a labeller's draft takes no lock on the clip, so the version is checked once more.
    if not Annotation.objects.filter(pk=annotation.pk, version=version).update(**changes, state=state):
        return STALE
    if not is_review:
        update_state(clip)
    return ""


def _check_marks(clip: Clip, user: User, marks: Sequence[Mark]) -> None:
    beyond = places(mark for mark in marks if clip.frame_count and mark.frame >= clip.frame_count)
    doubled = frames_with_both_poses(marks)
    if not beyond and not doubled:
        return
    # An import or an earlier version may have put such marks there. A draft holds them until they are moved.
    stored = clip.annotations.filter(Q(author=user) | Q(state=AnnotationState.SUBMITTED)).exclude(marks=None)
    known = editable_marks(clip.accepted_labels)
    known += [mark for one in stored for mark in marks_of(one)]
    if new := beyond - places(known):
        frame = max(frame for _, frame in new)
        raise UserError(f"{clip} has no frame {frame}: its last is {clip.frame_count - 1}.")
    if new_frames := doubled - frames_with_both_poses(known):
        raise UserError(f"Frame {min(new_frames)} has both pose I and pose II. A frame shows only one.")


def history(clip: Clip, user: User) -> QuerySet[Revision]:
    """A person's own saves, and labels that the clip once had. Newest first."""
    return clip.revisions.filter(Q(author=user) | Q(event=Event.ACCEPTED)).order_by("-pk")


def revisions_on_a_page(revisions: QuerySet[Revision]) -> int:
    """How many fit, with their marks, if all are as large as the largest."""
    largest = revisions.order_by(Length("marks").desc()).first()
    marks = len(unpack(largest.marks)) if largest else 0
    return max(MARKS_ON_A_PAGE // max(marks, 1), 1)

"""What a clip's annotations say about its state, and who may change them."""

from django.db.models import F

from replab_annotator.models import IN_HAND, Annotation, AnnotationState
from replab_annotator.services.policy import is_labelled_twice
from replab_datasets.models import Clip, ClipState
from replab_datasets.services.clips import set_state

SETTLED = (ClipState.ACCEPTED, ClipState.REJECTED)


def lock_clip(clip: Clip) -> None:
    """To the end of the transaction. It also brings `clip` up to date."""
    fresh = Clip.objects.select_for_update(no_key=True)
    clip.refresh_from_db(fields=["state", "note", "labels", "action"], from_queryset=fresh)


def why_locked(clip: Clip, annotation: Annotation) -> str:
    """Empty where the annotation may be edited."""
    if clip.state in SETTLED:
        return f"{clip} is {clip.state}, and locked until it is reopened."
    if annotation.state == AnnotationState.SUBMITTED:
        return f"Your marks on {clip} are in review, and locked until you reopen them."
    return ""


def update_state(clip: Clip) -> None:
    """For a clip that is not settled."""
    work = clip.annotations.filter(is_review=False)
    submitted = work.filter(state=AnnotationState.SUBMITTED).count()
    if submitted > 1 or (submitted and not is_labelled_twice(clip)):
        set_state(clip, ClipState.SUBMITTED)
    elif submitted or clip.labels is not None or work.filter(state__in=IN_HAND).exclude(marks=None).exists():
        set_state(clip, ClipState.DRAFT)
    else:
        set_state(clip, ClipState.TODO)


def close_annotations(clip: Clip, **only: object) -> None:
    """The new version makes a page that is still open on one of them conflict, rather than overwrite."""
    clip.annotations.filter(**only).update(
        state=AnnotationState.CLOSED,
        version=F("version") + 1,
        marks=None,
        action=None,
        assigned=False,
        held_until=None,
    )

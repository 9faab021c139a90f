"""What a reviewer sees of the labellers' work, and sending it back."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from replab_annotator.models import IN_HAND, Annotation, AnnotationState, Comment
from replab_annotator.services.drafts import submissions
from replab_annotator.services.states import SETTLED, close_annotations, lock_clip, update_state
from replab_core.errors import Conflict, UserError
from replab_datasets.models import Clip, ClipState, Dataset


def _still_labelling(user: User) -> QuerySet[Annotation]:
    own = Annotation.objects.filter(author=user, is_review=False, state__in=IN_HAND)
    return own.filter(assigned=True) | own.filter(held_until__gt=timezone.now())


def check_not_labelling(clip: Clip, user: User) -> None:
    """Keeps a second labelling blind when the second labeller is also a reviewer."""
    if clip.state == ClipState.DRAFT and _still_labelling(user).filter(clip=clip).exists():
        raise UserError(f"You are labelling {clip} yourself. Submit or skip it before you review it.")


def review_queue(dataset: Dataset) -> QuerySet[Clip]:
    return dataset.clips.filter(state=ClipState.SUBMITTED).order_by("pk")


def next_to_review(dataset: Dataset, user: User, after: int | None = None) -> int | None:
    """Other people's work comes first, and a clip that another reviewer is editing last."""
    here = Annotation.objects.filter(clip=OuterRef("pk"))
    edited = here.filter(is_review=True, held_until__gt=timezone.now()).exclude(author=user)
    own = here.filter(author=user, state=AnnotationState.SUBMITTED)
    clips = review_queue(dataset).exclude(pk=after or 0).order_by(Exists(edited), Exists(own), "pk")
    return clips.values_list("pk", flat=True).first()


@transaction.atomic
def comment(clip: Clip, reviewer: User, labeller: str, frame: int, text: str, *, send_back: bool) -> None:
    """Work that is sent back is the first that its labeller gets next."""
    lock_clip(clip)
    annotation = submissions(clip).filter(author__username=labeller).first()
    if annotation is None or clip.state in SETTLED:
        raise Conflict(f"{clip} has no marks by {labeller} in review.")
    Comment.objects.create(annotation=annotation, author=reviewer, frame=frame, text=text)
    if send_back:
        annotation.state, annotation.assigned = AnnotationState.RETURNED, True
        annotation.save(update_fields=["state", "assigned"])
        close_annotations(clip, is_review=True)
        update_state(clip)

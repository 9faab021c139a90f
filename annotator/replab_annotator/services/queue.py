"""Hand out clips to label."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from replab_annotator.models import FINISHED, IN_HAND, Annotation, AnnotationState, Order
from replab_annotator.services.holds import UNFINISHED, count_for_clip, holders, holding, lease_end
from replab_annotator.services.policy import labellers, labellers_wanted, policy_of
from replab_annotator.services.states import stop_waiting
from replab_annotator.services.turns import atomic_in_turn
from replab_core.errors import UserError
from replab_datasets.models import Clip, Dataset
from replab_datasets.services.clips import lock_dataset


def _with_a_free_place(
    dataset: Dataset, clips: QuerySet[Clip], taken: QuerySet[Annotation]
) -> QuerySet[Clip]:
    """The clips that need more labellers. Each has `places`, which says how many."""
    return clips.annotate(places=labellers_wanted(dataset) - count_for_clip(taken)).filter(places__gt=0)


def _unfinished_in_order(dataset: Dataset, clips: QuerySet[Clip]) -> QuerySet[Clip]:
    clips = clips.filter(state__in=UNFINISHED)
    if policy_of(dataset).order == Order.LEAST_CERTAIN:
        return clips.order_by(F("suggestion__certainty").asc(nulls_last=True), "pk")
    return clips.order_by("pk")


@atomic_in_turn()
def next_clip(dataset: Dataset, user: User, after: int | None = None) -> int | None:
    """Leases a clip, and gives its id."""
    lock_dataset(dataset)
    if clip_id := peek_at_next(dataset, user, after):
        _hold(dataset, user, [clip_id], held_until=lease_end())
    return clip_id


def peek_at_next(dataset: Dataset, user: User, after: int | None = None) -> int | None:
    """Returned work comes first, then the person's own, then a free clip."""
    clips = _unfinished_in_order(dataset, dataset.clips.filter(frame_count__gt=0).exclude(pk=after or 0))
    own = Annotation.objects.filter(dataset=dataset, author=user, is_review=False)
    held = own & holders(dataset).filter(state__in=IN_HAND)
    free = _with_a_free_place(dataset, clips, holding(dataset).exclude(author=user))
    done_with = own.filter(
        clip=OuterRef("pk"), state__in=(AnnotationState.SUBMITTED, AnnotationState.SKIPPED)
    )
    begun = own.filter(state__in=IN_HAND).exclude(marks=None)
    for choice in (
        clips.filter(pk__in=held.filter(state=AnnotationState.RETURNED).values("clip")),
        clips.filter(pk__in=held.exclude(marks=None).values("clip")),
        clips.filter(pk__in=held.values("clip")),
        free.filter(pk__in=begun.values("clip")),
        free.exclude(Exists(done_with)),
    ):
        if clip_id := choice.values_list("pk", flat=True).first():
            return clip_id
    return None


def why_none_is_free(dataset: Dataset) -> str:
    unfinished = dataset.clips.filter(state__in=UNFINISHED).aggregate(
        ready=Count("pk", filter=Q(frame_count__gt=0)), no_frames=Count("pk", filter=Q(frame_count=0))
    )
    clips_by_reason = {
        "Waiting for a prepared video or poses": unfinished["no_frames"],
        "With other labellers, or left to them": unfinished["ready"],
    }
    sentences = [f"{reason}: {clips:,}." for reason, clips in clips_by_reason.items() if clips]
    return " ".join(sentences) or "None is left to do."


def _hold(dataset: Dataset, user: User, clip_ids: Sequence[int], **how: object) -> None:
    """`how` is `held_until` for a lease, or `assigned`."""
    rows = [Annotation(clip_id=clip_id, dataset=dataset, author=user, **how) for clip_id in clip_ids]
    identity = ["clip", "author", "is_review"]
    Annotation.objects.bulk_create(
        rows, batch_size=500, update_conflicts=True, unique_fields=identity, update_fields=list(how)
    )
    # Work that was finished or skipped becomes a draft again. Only the rows just written match `how`.
    ended = Annotation.objects.filter(
        dataset=dataset, author=user, is_review=False, state__in=(*FINISHED, AnnotationState.SKIPPED)
    )
    ended.filter(**how).update(state=AnnotationState.DRAFT)


@transaction.atomic
def assign(dataset: Dataset, clips: QuerySet[Clip], names: Sequence[str], most: int | None = None) -> int:
    """Deals `clips` out in turn, until each has all its labellers. Gives how many clips were dealt."""
    lock_dataset(dataset)
    people = list(labellers(dataset).filter(username__in=names).order_by("username"))
    if unknown := set(names) - {person.username for person in people}:
        raise UserError(f"{min(unknown)} may not label in {dataset}. Invite them on the Members page.")
    free: QuerySet[Any] = _with_a_free_place(dataset, _unfinished_in_order(dataset, clips), holding(dataset))
    held_already = set(holders(dataset).values_list("clip", "author"))
    dealt: dict[User, list[int]] = {person: [] for person in people}
    turns, total = cycle(people), 0
    for clip_id, places in free.values_list("pk", "places"):
        if total == most:
            break
        # Both are lazy, so the turn passes only as far as the last person who is chosen.
        one_round = islice(turns, len(people))
        candidates = (person for person in one_round if (clip_id, person.pk) not in held_already)
        chosen = list(islice(candidates, places))
        for person in chosen:
            dealt[person].append(clip_id)
        if chosen:
            total += 1
    for person, clip_ids in dealt.items():
        _hold(dataset, person, clip_ids, assigned=True)
    return total


def held_by(dataset: Dataset, name: str) -> QuerySet[Annotation]:
    return holders(dataset).filter(author__username=name, state__in=IN_HAND, clip__state__in=UNFINISHED)


def free_clips(dataset: Dataset, name: str, sent_back: bool = False) -> int:
    """Frees the clips that this person holds, and with `sent_back` also those to mend. Their drafts stay."""
    held = held_by(dataset, name)
    if not sent_back:
        held = held.exclude(state=AnnotationState.RETURNED)
    freed = held.update(assigned=False, held_until=None)
    stop_waiting(dataset)
    return freed

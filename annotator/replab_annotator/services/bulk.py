"""Accept the suggestions of many clips at once: for each, what `A` and `Enter` do in the workbench."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db.models import Case, CharField, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.lookups import GreaterThanOrEqual
from django.utils import timezone

from replab_annotator.marks import credit, pack, revise
from replab_annotator.models import Annotation, AnnotationState, Event, Revision, Suggestion
from replab_annotator.services.holds import count_for_clip, holding
from replab_annotator.services.pairs import compare_labellers
from replab_annotator.services.policy import labellers_wanted, needs_review, policy_of
from replab_annotator.services.states import SETTLED, close_annotations, outdate_reviews, update_states
from replab_annotator.services.suggestions import eligible_clips, suggest_ahead, suggested_work
from replab_annotator.services.turns import atomic_in_turn
from replab_core.errors import UserError
from replab_datasets.access import require
from replab_datasets.labels import Labels
from replab_datasets.models import Clip, ClipState, Dataset, Role
from replab_datasets.services.bulk import update_rows
from replab_datasets.services.clips import lock_dataset

MOST_CLIPS = 5000
BATCH = 100  # clips in one transaction, so that other people's saves get their turn

LABELLED = "labelled or rejected already"
BEGUN = "begun by you in the workbench"
TAKEN = "with another labeller"
NOT_SUGGESTED = "given no suggestions, by the rules or for want of a video or poses"
NOT_READY = "still waiting for their suggestions"
NONE_FOUND = "without a suggested repetition"
CHANGED = "suggested anew since you looked"


@dataclass
class Outcome:
    accepted: int = 0
    submitted: int = 0  # they wait for review, or for a second labeller
    left_out: Counter[str] = field(default_factory=Counter)  # how many clips, by the reason

    def __str__(self) -> str:
        sentences = []
        if self.accepted or not self.submitted:
            sentences.append(f"Accepted {self.accepted:,}.")
        if self.submitted:
            sentences.append(f"Submitted {self.submitted:,} for review.")
        if self.left_out:
            reasons = "; ".join(f"{clips:,} {reason}" for reason, clips in self.left_out.items())
            sentences.append(f"Left out: {reasons}.")
        return " ".join(sentences)


def accept_suggestions(
    dataset: Dataset, clips: QuerySet[Clip], user: User, seen_counts: Mapping[int, int] | None = None
) -> Outcome:
    """`seen_counts` gives, by clip id, the model's count that was on screen. Sending it twice is safe."""
    require(user, dataset, Role.LABELLER)
    clip_ids = sorted(clips.filter(dataset=dataset).values_list("pk", flat=True)[: MOST_CLIPS + 1])
    if len(clip_ids) > MOST_CLIPS:
        raise UserError(f"Accept the suggestions of at most {MOST_CLIPS:,} clips at once. Narrow the list.")
    outcome = Outcome()
    for first in range(0, len(clip_ids), BATCH):
        with atomic_in_turn():
            lock_dataset(dataset)
            free = _free_clips(dataset, clip_ids[first : first + BATCH], user, outcome)
            _submit(dataset, free, user, seen_counts or {}, outcome)
    if outcome.left_out[NOT_READY]:
        suggest_ahead(dataset)
    return outcome


def _free_clips(dataset: Dataset, clip_ids: list[int], user: User, outcome: Outcome) -> list[Clip]:
    """Locks the clips, and gives those that would show this person nothing but current suggestions.

    Each has `wanted`, its number of labellers. The others are counted in `outcome`, by the reason.
    """
    clips = Clip.objects.filter(pk__in=clip_ids).order_by("pk")
    list(clips.select_for_update(no_key=True).values_list("pk"))  # read only in order to take the locks
    eligible = eligible_clips(policy_of(dataset)).filter(pk__in=clip_ids)
    up_to_date = eligible.filter(suggestion__inputs=F("inputs"))
    own_marks = Annotation.objects.filter(
        clip=OuterRef("pk"), author=user, is_review=False, marks__isnull=False
    )
    others = count_for_clip(holding(dataset).exclude(author=user))
    wanted = labellers_wanted(dataset)
    obstacle = Case(
        When(Q(state__in=SETTLED) | Q(labels__isnull=False), then=Value(LABELLED)),
        When(Exists(own_marks), then=Value(BEGUN)),
        When(GreaterThanOrEqual(others, wanted), then=Value(TAKEN)),
        When(~Q(pk__in=eligible.values("pk")), then=Value(NOT_SUGGESTED)),
        When(~Q(pk__in=up_to_date.values("pk")), then=Value(NOT_READY)),
        default=Value(""),
        output_field=CharField(),
    )
    rows = list(clips.annotate(obstacle=obstacle, wanted=wanted).select_related("suggestion", "action"))
    outcome.left_out.update(clip.obstacle for clip in rows if clip.obstacle)
    return [clip for clip in rows if not clip.obstacle]


def _submit(
    dataset: Dataset, clips: list[Clip], user: User, seen_counts: Mapping[int, int], outcome: Outcome
) -> None:
    actions = list(dataset.actions.all())
    is_reviewed = needs_review(dataset)
    now = timezone.now()
    own = Annotation.objects.filter(clip__in=clips, author=user, is_review=False)
    versions = dict(own.values_list("clip", "version"))
    annotations: list[Annotation] = []
    accepted: dict[Clip, Labels] = {}
    for clip in clips:
        suggestion: Suggestion = clip.suggestion
        marks, action = suggested_work(suggestion, clip.action, actions)
        labels = revise(None, credit(marks, user.username, earlier=()))
        if not labels.cycles:
            outcome.left_out[NONE_FOUND] += 1
            continue
        if clip.pk in seen_counts and seen_counts[clip.pk] != labels.count:
            outcome.left_out[CHANGED] += 1
            continue
        packed = pack(marks)
        annotation = Annotation(
            clip=clip,
            dataset=dataset,
            author=user,
            state=AnnotationState.SUBMITTED,
            version=versions.get(clip.pk, 0) + 1,
            marks=packed,
            independent=packed,
            action=action,
            submitted_at=now,
        )
        annotations.append(annotation)
        if not is_reviewed and vars(clip)["wanted"] == 1:
            clip.action = action
            accepted[clip] = labels
    _store(dataset, annotations)
    _accept(accepted, user)
    waiting = [one.clip_id for one in annotations if one.clip not in accepted]
    if waiting:
        outdate_reviews(waiting)
        update_states(dataset, waiting)
    outcome.accepted += len(accepted)
    outcome.submitted += len(waiting)


def _store(dataset: Dataset, annotations: list[Annotation]) -> None:
    Annotation.objects.bulk_create(
        annotations,
        update_conflicts=True,
        unique_fields=["clip", "author", "is_review"],
        update_fields=["state", "version", "marks", "action", "independent", "submitted_at"],
    )
    Revision.objects.bulk_create(
        Revision(
            clip=one.clip,
            author=one.author,
            version=one.version,
            event=Event.SAVED,
            marks=one.marks or b"",
            action=one.action,
        )
        for one in annotations
    )
    clips = Clip.objects.filter(pk__in=[one.clip_id for one in annotations])
    compare_labellers(clips, policy_of(dataset).tolerance)


def _accept(accepted: Mapping[Clip, Labels], user: User) -> None:
    rows = (  # a value for each of the columns named below, and then the clip's id
        (labels.to_json(), labels.count, ClipState.ACCEPTED.value, "", clip.action_id, clip.pk)
        for clip, labels in accepted.items()
    )
    update_rows(Clip, ("labels", "count", "state", "note", "action"), rows)
    work = Annotation.objects.filter(clip__in=list(accepted))
    close_annotations(work)
    work.filter(author=user, is_review=False).update(state=AnnotationState.ACCEPTED)

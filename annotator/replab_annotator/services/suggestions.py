"""Marks that a model proposes. A job computes them ahead of time."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from functools import cache
from typing import Any, cast

from django.db.models import Case, CharField, Expression, F, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Concat, Left

from replab_annotator.models import Policy, Suggest, Suggestion
from replab_annotator.proposals import certainty_of, doubting_gaps, proposed_marks, within
from replab_annotator.services import tracks
from replab_annotator.services.drafts import Work
from replab_annotator.services.holds import UNFINISHED
from replab_annotator.services.policy import policy_of
from replab_datasets import storage
from replab_datasets.actions import names_by_spelling, spelling_key
from replab_datasets.labels import Mark, Origin
from replab_datasets.models import Action, Clip, Dataset
from replab_datasets.records import Split
from replab_jobs.kinds import Later, Queue, RunningJob
from replab_jobs.models import Job, JobState
from replab_jobs.services import enqueue, new_job
from replab_ml.counting import SHIPPED_MODEL, Counter, load_counter
from replab_ml.counting.counter import counter_from_bytes
from replab_ml.counting.result import POSES, Count
from replab_ml.methods.base import ClipInput, Prediction, Repetition

BATCH = 200  # clips, after which the job lets others in its queue go first
GIVEN = "given:"  # starts the `inputs` of suggestions that came with their clip


@cache
def _shipped_hash() -> str:
    return hashlib.sha256(SHIPPED_MODEL.read_bytes()).hexdigest()


def _inputs(policy: Policy) -> Expression:
    """For a query of clips: a key that changes whenever a clip's suggestions must be made again.

    It joins the first half of each input's hash. Suggestions that came with their clip keep their own key.
    """
    model = Value(policy.run.model if policy.run else _shipped_hash())
    hashes = (Left(part, 32) for part in ("poses", "video__poses", "video__flow", model))
    given = Concat(Value(GIVEN), "video_id", output_field=CharField())
    return Case(When(suggestion__inputs=given, then=given), default=Concat(*hashes, output_field=CharField()))


def suggested_on(policy: Policy) -> Q:
    """For a query of clips: those on which the rules allow suggestions."""
    if policy.suggestions == Suggest.NONE:
        return Q(pk=None)  # no clip
    if policy.suggestions == Suggest.NOT_TEST:
        return ~Q(split=Split.TEST)
    return Q(pk__isnull=False)  # every clip


def eligible_clips(policy: Policy) -> QuerySet[Clip]:
    """The clips that get suggestions. Each has `inputs`, which its suggestion matches if it is up to date."""
    clips = policy.dataset.clips.filter(suggested_on(policy), frame_count__gt=0)
    return clips.exclude(poses="").annotate(inputs=_inputs(policy))


def _lacking(policy: Policy) -> QuerySet[Clip]:
    clips = eligible_clips(policy).alias(had=Coalesce("suggestion__inputs", Value("")))
    return clips.exclude(had=F("inputs"))


def suggest_ahead(dataset: Dataset) -> None:
    """Queues suggestions for every clip that lacks them. Labelled clips get them too, to be compared with."""
    if _lacking(policy_of(dataset)).exists():
        payload = {"dataset_id": dataset.pk}
        key = f"suggest:{dataset.scope}"
        title = f"Suggest marks in {dataset}"
        enqueue(new_job("suggest", payload, scope=dataset.scope, title=title, key=key))


def suggestions_for(clip: Clip, action: str) -> dict[str, Any]:
    """With a `state` of off, waiting, failed or ready. Asking for missing ones queues them."""
    eligible = eligible_clips(policy_of(clip.dataset)).filter(pk=clip.pk)
    inputs = eligible.values_list(F("inputs"), flat=True).first()
    if inputs is None:
        return offer("off")
    if made := Suggestion.objects.filter(clip=clip, inputs=inputs).first():
        guess = _guessed_action(made, clip.dataset.actions.all())
        marks = proposed_marks(suggested_repetitions(made, action))
        return offer("ready", model=made.model, action=str(guess or ""), marks=marks)
    key = f"suggest:{clip.pk}:{hashlib.sha256(inputs.encode()).hexdigest()}"
    scope = clip.dataset.scope
    failed = Job.objects.filter(scope=scope, state=JobState.FAILED, key=key, dismissed=False).last()
    if failed:
        return offer("failed", error=failed.error)
    payload = {"dataset_id": clip.dataset_id, "clip_id": clip.pk}
    title = f"Suggest marks for {clip}"
    enqueue(new_job("suggest", payload, scope=scope, title=title, key=key, queue=Queue.INTERACTIVE))
    return offer("waiting")


def offer(state: str, **parts: Any) -> dict[str, Any]:
    """The answer to a request for suggestions, in the shape of `SuggestionsSerializer`."""
    return {"state": state, "model": "", "action": "", "error": "", "marks": [], **parts}


def suggested_repetitions(suggestion: Suggestion, action: Action | str | None) -> list[Repetition]:
    """What the model finds when it is told this action."""
    rows = suggestion.repetitions.get(str(action or ""), suggestion.repetitions[""])
    return [Repetition(*row) for row in rows]


def suggested_work(suggestion: Suggestion, action: Action | None, actions: Sequence[Action]) -> Work:
    """What a clip with this action has once all its suggestions are accepted."""
    proposed = proposed_marks(suggested_repetitions(suggestion, action))
    marks = [Mark(one["kind"], one["frame"], Origin.ACCEPTED, model=suggestion.model) for one in proposed]
    return Work(marks, action or _guessed_action(suggestion, actions))


def _guessed_action(suggestion: Suggestion, actions: Iterable[Action]) -> Action | None:
    """Looked up each time, since the action may have been renamed or deleted."""
    by_name = {action.name: action for action in actions}
    if not suggestion.action:
        return None
    if suggestion.action in by_name:
        return by_name[suggestion.action]
    names = names_by_spelling(action.spec for action in by_name.values())
    return by_name.get(names.get(spelling_key(suggestion.action), ""))


def give_suggestions(clip: Clip, repetitions: Sequence[Repetition], model: str, action: str = "") -> None:
    """Keeps a count's repetitions as the suggestions of a clip, for as long as it has this video."""
    made = {
        "inputs": f"{GIVEN}{clip.video_id or ''}",
        "model": model,
        "action": action,
        "repetitions": {"": [astuple(one) for one in repetitions]},
        "certainty": certainty_of(repetitions),
        "count": len(repetitions),
    }
    Suggestion.objects.update_or_create(clip=clip, defaults=made)


def run_suggest(job: RunningJob, dataset_id: int, clip_id: int | None = None) -> None:
    policy = policy_of(Dataset.objects.get(pk=dataset_id))
    lacking = _lacking(policy).filter(pk=clip_id) if clip_id else _lacking(policy)
    run = policy.run
    counter = counter_from_bytes(storage.read_bytes(run.model), f"Run {run.pk}") if run else load_counter()
    actions = list(policy.dataset.actions.values_list("name", flat=True))
    to_label_first = Case(When(state__in=UNFINISHED, then=0), default=1)
    clips = list(lacking.select_related("video", "action").order_by(to_label_first, "pk")[:BATCH])
    for done, clip in enumerate(clips):
        job.progress(done / len(clips), clip.name)
        # It may be deleted at any time, and its files with it.
        row = Clip.objects.filter(pk=clip.pk)
        if not row.exists():
            continue
        made = _suggest(counter, clip, actions) | {"inputs": vars(clip)["inputs"]}
        if row.exists():
            Suggestion.objects.update_or_create(clip=clip, defaults=made)
    if not clip_id and _lacking(policy_of(policy.dataset)).exists():
        raise Later(0, "More clips are waiting")


def _suggest(counter: Counter, clip: Clip, actions: Sequence[str]) -> dict[str, Any]:
    poses, flow = tracks.shown_poses(clip), tracks.flow_hash(clip)
    answers = counter.answers(ClipInput(poses, flow=storage.read_flow(flow) if flow else None))
    # The model's own name for each of the dataset's actions that it knows.
    known = {name: own for name in actions if (own := counter.find_action(name))}

    def proposed(answer: Prediction) -> list[Repetition]:
        seen = poses.found if POSES in cast(Count, answer).used else None
        return doubting_gaps(within(answer.repetitions, clip.frame_count), seen)

    blind = proposed(answers.blind)
    told = {name: proposed(answers.by_action[own]) for name, own in known.items()}
    # Told an action that it does not see, a model may find nothing. Whatever does repeat is more use then.
    repetitions = {"": blind} | {name: found for name, found in told.items() if found and found != blind}
    likely = repetitions.get(str(clip.action or ""), blind)
    return {
        "model": counter.name,
        "action": next((name for name, own in known.items() if own == answers.blind.action), ""),
        "repetitions": {name: [astuple(one) for one in found] for name, found in repetitions.items()},
        "certainty": certainty_of(likely),
        "count": len(likely),
        "curve": tracks.small_curve(clip),
    }

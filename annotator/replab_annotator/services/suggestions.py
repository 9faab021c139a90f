"""Marks that a model or a search proposes. A job computes the model's ahead of time."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from functools import cache
from statistics import fmean
from typing import Any

from django.db.models import CharField, Expression, F, QuerySet, Value
from django.db.models.functions import Coalesce, Concat

from replab_annotator.models import Policy, Suggest, Suggestion
from replab_annotator.services.policy import policy_of
from replab_annotator.services.queue import UNFINISHED
from replab_annotator.services.tracks import shown_poses
from replab_core.errors import UserError
from replab_datasets import storage
from replab_datasets.labels import Labels, Mark, MarkKind
from replab_datasets.models import Clip, Dataset
from replab_datasets.records import Split
from replab_jobs.kinds import Later, Queue, RunningJob
from replab_jobs.models import Job, JobState
from replab_jobs.services import enqueue, new_job
from replab_ml.counting import SHIPPED_MODEL, Counter, load_counter
from replab_ml.counting.counter import counter_from_bytes
from replab_ml.methods.base import ClipInput, Prediction, Predictions, Repetition
from replab_ml.motion.repeats import find_the_rest

DOUBTFUL_BELOW = 0.5
SEARCH = "find-the-rest"  # the model that its marks record
BATCH = 200  # clips, after which the job lets others in its queue go first


@cache
def _shipped_hash() -> str:
    return hashlib.sha256(SHIPPED_MODEL.read_bytes()).hexdigest()


def _inputs(policy: Policy) -> Expression:
    model = policy.run.model if policy.run else _shipped_hash()
    return Concat("poses", Coalesce("video__poses", Value("")), Value(model), output_field=CharField())


def eligible_clips(policy: Policy) -> QuerySet[Clip]:
    """Those that get suggestions, each with the `inputs` that a current one must have."""
    clips = policy.dataset.clips.exclude(poses="").exclude(frame_count=0).annotate(inputs=_inputs(policy))
    if policy.suggestions == Suggest.NONE:
        return clips.none()
    return clips.exclude(split=Split.TEST) if policy.suggestions == Suggest.NOT_TEST else clips


def _lacking(policy: Policy) -> QuerySet[Clip]:
    return (
        eligible_clips(policy).alias(had=Coalesce("suggestion__inputs", Value(""))).exclude(had=F("inputs"))
    )


def suggest_ahead(dataset: Dataset) -> None:
    """Queues suggestions for every clip that is still to label."""
    if _lacking(policy_of(dataset)).filter(state__in=UNFINISHED).exists():
        payload, key = {"dataset_id": dataset.pk}, f"suggest:{dataset.scope}"
        enqueue(
            new_job("suggest", payload, scope=dataset.scope, title=f"Suggest marks in {dataset}", key=key)
        )


def suggestions_for(clip: Clip, action: str) -> dict[str, Any]:
    """With a `state` of off, waiting, failed or ready. Asking for missing ones queues them."""
    inputs = (
        eligible_clips(policy_of(clip.dataset)).filter(pk=clip.pk).values_list(F("inputs"), flat=True).first()
    )
    if inputs is None:
        return _answer("off")
    if made := Suggestion.objects.filter(clip=clip, inputs=inputs).first():
        rows = made.repetitions.get(action, made.repetitions[""])
        marks = _as_marks(Repetition(*row) for row in rows)
        return _answer("ready", model=made.model, action=made.action, marks=marks)
    key = f"suggest:{clip.pk}:{hashlib.sha256(inputs.encode()).hexdigest()}"
    scope = clip.dataset.scope
    failed = Job.objects.filter(scope=scope, state=JobState.FAILED, key=key, dismissed=False).last()
    if failed:
        return _answer("failed", error=failed.error)
    payload = {"dataset_id": clip.dataset_id, "clip_id": clip.pk}
    title = f"Suggest marks for {clip}"
    enqueue(new_job("suggest", payload, scope=scope, title=title, key=key, queue=Queue.INTERACTIVE))
    return _answer("waiting")


def _answer(state: str, **parts: Any) -> dict[str, Any]:
    return {"state": state, "model": "", "action": "", "error": "", "marks": [], **parts}


def _as_marks(repetitions: Iterable[Repetition]) -> list[dict[str, Any]]:
    doubtful: dict[tuple[MarkKind, int], bool] = {}
    for one in repetitions:
        doubtful.pop((MarkKind.END, one.start), None)
        frames = zip(MarkKind, (one.pose1, one.pose2, one.start, one.end), strict=True)
        doubt = one.confidence is not None and one.confidence < DOUBTFUL_BELOW
        doubtful |= {(kind, int(frame)): bool(doubt) for kind, frame in frames if frame is not None}
    return [{"kind": kind, "frame": frame, "doubtful": doubt} for (kind, frame), doubt in doubtful.items()]


def find_like(clip: Clip, marks: Sequence[Mark], near: int = 0) -> dict[str, Any]:
    """Suggestions from the marked repetition nearest to frame `near`, with no model."""
    labels = Labels.from_marks(marks)
    cycle = min(labels.cycles, key=lambda span: max(span[0] - near, near - span[1] + 1, 0), default=None)

    def example(frames: Sequence[int], close_to: int) -> int | None:
        inside = [frame for frame in frames if cycle is None or cycle[0] <= frame <= cycle[1]]
        return min(inside, key=lambda frame: abs(frame - close_to), default=None)

    pose1 = example(labels.pose1, cycle[0] if cycle else near)
    pose2 = example(labels.pose2, cycle[0] if cycle else near if pose1 is None else pose1)
    if cycle is None and (pose1 is None or pose2 is None):
        raise UserError("Mark one repetition first: its start and end, or its pose I and pose II.")
    found = find_the_rest(shown_poses(clip), cycle=cycle, pose1=pose1, pose2=pose2)
    # Without a marked pose there is no telling which of the two is pose I.
    kinds = list(MarkKind) if pose1 is not None or pose2 is not None else [MarkKind.START, MarkKind.END]
    return _answer("ready", model=SEARCH, marks=[mark for mark in _as_marks(found) if mark["kind"] in kinds])


def run_suggest(job: RunningJob, dataset_id: int, clip_id: int | None = None) -> None:
    policy = policy_of(Dataset.objects.get(pk=dataset_id))
    lacking = _lacking(policy)
    lacking = lacking.filter(pk=clip_id) if clip_id else lacking.filter(state__in=UNFINISHED)
    run = policy.run
    counter = counter_from_bytes(storage.read_bytes(run.model), f"Run {run.pk}") if run else load_counter()
    actions = list(policy.dataset.actions.values_list("name", flat=True))
    clips = list(lacking.select_related("video", "action").order_by("pk")[:BATCH])
    for done, clip in enumerate(clips):
        job.progress(done / len(clips), clip.name)
        made = _suggest(counter, clip, actions) | {"inputs": vars(clip)["inputs"], "model": counter.name}
        if Clip.objects.filter(pk=clip.pk).exists():
            Suggestion.objects.update_or_create(clip=clip, defaults=made)
    if not clip_id and _lacking(policy_of(policy.dataset)).filter(state__in=UNFINISHED).exists():
        raise Later(0, "More clips are waiting")


def _suggest(counter: Counter, clip: Clip, actions: Sequence[str]) -> dict[str, Any]:
    given = ClipInput(shown_poses(clip))
    answers = counter.model.predict(given) if counter.method.can_use(given) else Predictions(Prediction(0))
    known = {name: counter.find_action(name) for name in actions}
    told = {name: answers.by_action[own] for name, own in known.items() if own and own in answers.by_action}
    likely = told.get(str(clip.action), answers.blind).repetitions
    confidences = [1.0 if one.confidence is None else one.confidence for one in likely] or [0.0]
    return {
        "action": next((name for name, own in known.items() if own and own == answers.blind.action), ""),
        "repetitions": {
            name: [astuple(one) for one in answer.repetitions]
            for name, answer in {"": answers.blind, **told}.items()
        },
        "certainty": (min(confidences) + fmean(confidences)) / 2,
    }

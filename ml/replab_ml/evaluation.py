"""Run a model over a release's test clips, and score what it says. Labels meet predictions only here."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from replab_core.progress import Progress, ignore_progress
from replab_datasets.records import ClipRecord, Split
from replab_ml import metrics
from replab_ml.methods.base import ClipInput, Method, Model, Prediction, Predictions
from replab_ml.protocols import Protocol, choose


@dataclass(frozen=True)
class ClipResult:
    position: int  # among the release's clips
    name: str
    action: str
    true: int
    usable: bool
    counts: dict[str, int]  # by protocol
    predicted_action: str | None = None
    cycles: Sequence[Sequence[int]] = ()
    true_cycles: Sequence[Sequence[int]] = ()


@dataclass
class Evaluation:
    results: list[ClipResult] = field(default_factory=list)
    pictures: dict[str, np.ndarray] = field(default_factory=dict)
    frames_per_second: float | None = None


def scored_clips(clips: Sequence[ClipRecord]) -> list[tuple[int, ClipRecord, int]]:
    """The test clips that have a true count: position, clip and that count."""
    return [
        (position, clip, clip.labels.count)
        for position, clip in enumerate(clips)
        if clip.split == Split.TEST and clip.labels and clip.labels.count is not None
    ]


def training_clips(clips: Sequence[ClipRecord]) -> list[ClipRecord]:
    return [clip for clip in clips if clip.split != Split.TEST]


def evaluate(
    method: Method[Any], model: Model, clips: Sequence[ClipRecord], progress: Progress = ignore_progress
) -> Evaluation:
    evaluation, frames, seconds = Evaluation(), 0, 0.0
    tested = scored_clips(clips)
    for done, (position, clip, true) in enumerate(tested):
        progress(done / len(tested), f"Counting test clip {done + 1} of {len(tested)}")
        given = ClipInput(clip.poses() if clip.poses else None, clip.video)
        predictions = Predictions(Prediction(0))
        if usable := method.can_use(given):
            started = time.perf_counter()
            predictions = model.predict(given)
            seconds += time.perf_counter() - started
            for name, picture in (("curve", predictions.blind.curve), ("matrix", model.similarity(given))):
                if picture is not None:
                    evaluation.pictures[f"{name}/{position}"] = np.ascontiguousarray(picture, np.float16)
        blind = predictions.blind
        frames += 0 if blind.curve is None else len(blind.curve)
        counts = {each.value: int(choose(predictions, each, clip.action, true).count) for each in Protocol}
        cycles = [(int(each.start), int(each.end)) for each in blind.repetitions]
        true_cycles = clip.labels.cycles if clip.labels else ()
        evaluation.results.append(
            ClipResult(
                position, clip.name, clip.action, true, usable, counts, blind.action, cycles, true_cycles
            )
        )
    evaluation.frames_per_second = frames / seconds if frames else None
    return evaluation


def summarise(results: Sequence[ClipResult]) -> dict[str, Any]:
    """For each protocol, the scores over all clips, over the usable ones, and over each action's."""
    by_action = defaultdict(list)
    for result in results:
        by_action[result.action].append(result)
    usable = [result for result in results if result.usable]
    return {
        protocol: {
            "all": _with_intervals(results, protocol),
            "usable": _with_intervals(usable, protocol),
            "actions": {
                action: asdict(metrics.score(*counts_of(group, protocol)))
                for action, group in sorted(by_action.items())
            },
        }
        for protocol in results[0].counts
    }


def counts_of(results: Sequence[ClipResult], protocol: str) -> tuple[list[int], list[int]]:
    """The predicted counts, and the true ones."""
    return [result.counts[protocol] for result in results], [result.true for result in results]


def _with_intervals(results: Sequence[ClipResult], protocol: str) -> dict[str, Any]:
    counts = counts_of(results, protocol)
    intervals = metrics.intervals(*counts)
    return asdict(metrics.score(*counts)) | {
        "mae_interval": intervals.mae,
        "obo_interval": intervals.obo,
        "true_zeros": counts[1].count(0),
    }

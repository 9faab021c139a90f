"""Run a model over a release's test clips, and score what it says. Labels meet predictions only here."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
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
    counts: dict[str, float]  # by protocol; only an entry's can be fractional
    predicted_action: str | None = None
    cycles: Sequence[Sequence[int]] = ()
    true_cycles: Sequence[Sequence[int]] = ()


@dataclass
class Evaluation:
    results: list[ClipResult] = field(default_factory=list)
    pictures: dict[str, np.ndarray] = field(default_factory=dict)
    frames_per_second: float | None = None


def scored_clips(clips: Sequence[ClipRecord], split: Split = Split.TEST) -> list[tuple[int, ClipRecord, int]]:
    """The split's clips that have a true count: position, clip and that count."""
    return [
        (position, clip, clip.labels.count)
        for position, clip in enumerate(clips)
        if clip.split == split and clip.labels and clip.labels.count is not None
    ]


def training_clips(clips: Sequence[ClipRecord]) -> list[ClipRecord]:
    return [clip for clip in clips if clip.split != Split.TEST]


def evaluate(
    method: Method[Any],
    model: Model,
    clips: Sequence[ClipRecord],
    progress: Progress = ignore_progress,
    split: Split = Split.TEST,
) -> Evaluation:
    evaluation, frames, seconds = Evaluation(), 0, 0.0
    tested = scored_clips(clips, split)
    for done, (position, clip, true) in enumerate(tested):
        progress(done / len(tested), f"Counting {split} clip {done + 1} of {len(tested)}")
        given = ClipInput(clip.poses() if clip.poses else None, clip.video)
        predictions = Predictions(Prediction(0))
        usable = method.can_use(given)
        if usable:
            started = time.perf_counter()
            predictions = model.predict(given)
            seconds += time.perf_counter() - started
            for name, picture in (("curve", predictions.blind.curve), ("matrix", model.similarity(given))):
                if picture is not None:
                    evaluation.pictures[f"{name}/{position}"] = np.ascontiguousarray(picture, np.float16)
        blind = predictions.blind
        frames += 0 if blind.curve is None else len(blind.curve)
        result = ClipResult(
            position=position,
            name=clip.name,
            action=clip.action,
            true=true,
            usable=usable,
            counts={each.value: int(choose(predictions, each, clip.action, true).count) for each in Protocol},
            predicted_action=blind.action,
            cycles=[(int(each.start), int(each.end)) for each in blind.repetitions],
            true_cycles=clip.labels.cycles if clip.labels else (),
        )
        evaluation.results.append(result)
    evaluation.frames_per_second = frames / seconds if frames else None
    return evaluation


def summarise(results: Sequence[ClipResult]) -> dict[str, Any]:
    """For each protocol, the scores over all clips, over the usable ones, and over each action's."""
    usable = [result for result in results if result.usable]
    scores = {}
    for protocol in results[0].counts:
        overall = _with_intervals(results, protocol)
        scores[protocol] = {
            "all": overall,
            "usable": dict(overall) if len(usable) == len(results) else _with_intervals(usable, protocol),
            "actions": score_groups(results, protocol, lambda result: result.action),
        }
    scores[Protocol.BLIND]["all"]["f1"] = cycle_f1(results)  # cycles are kept of the blind answer alone
    return scores


def plain_score(results: Sequence[ClipResult], protocol: str = Protocol.BLIND) -> dict[str, Any]:
    """`clips`, `mae` and `obo`."""
    return asdict(metrics.score(*counts_of(results, protocol)))


def score_groups(
    results: Sequence[ClipResult], protocol: str, group_of: Callable[[ClipResult], str]
) -> dict[str, dict[str, Any]]:
    groups = defaultdict(list)
    for result in results:
        groups[group_of(result)].append(result)
    return {name: plain_score(groups[name], protocol) for name in sorted(groups)}


def cycle_f1(results: Sequence[ClipResult]) -> float | None:
    """Over the clips whose cycles are known. None unless both the method and the labels give some."""
    if not any(result.cycles for result in results) or not any(result.true_cycles for result in results):
        return None
    known = [result for result in results if result.true_cycles or result.true == 0]
    return metrics.cycle_f1([each.cycles for each in known], [each.true_cycles for each in known]).f1


def counts_of(results: Sequence[ClipResult], protocol: str) -> tuple[list[float], list[int]]:
    """The predicted counts, and the true ones."""
    return [result.counts[protocol] for result in results], [result.true for result in results]


def _with_intervals(results: Sequence[ClipResult], protocol: str) -> dict[str, Any]:
    predicted, true = counts_of(results, protocol)
    intervals = metrics.intervals(predicted, true)
    return plain_score(results, protocol) | {
        "mae_interval": intervals.mae,
        "obo_interval": intervals.obo,
        "true_zeros": true.count(0),
    }

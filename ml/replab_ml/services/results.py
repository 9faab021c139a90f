"""Keep and read a run's results, clip by clip."""

import json
from dataclasses import asdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from safetensors import numpy as safetensors
from safetensors import safe_open

from replab_core.collector import collector_paused
from replab_core.errors import UserError
from replab_datasets import storage
from replab_ml import metrics
from replab_ml.evaluation import ClipResult, Evaluation, counts_of, summarise
from replab_ml.models import Run
from replab_ml.protocols import Protocol


def store_evaluation(run: Run, evaluation: Evaluation) -> None:
    run.results = storage.put_bytes(json.dumps([asdict(result) for result in evaluation.results]).encode())
    run.pictures = storage.put_bytes(safetensors.save(evaluation.pictures))
    run.scores, run.frames_per_second = summarise(evaluation.results), evaluation.frames_per_second
    run.save()


def clip_results(run: Run) -> list[ClipResult]:
    """Worst first. Clips that had nothing to count from come last: there is nothing to see in them."""
    return _read_results(_results_file(run))


def _results_file(run: Run) -> str:
    if not run.results:
        raise UserError(f"Run {run.pk} has not been scored.")
    return run.results


@lru_cache(maxsize=4)
@collector_paused()
def _read_results(sha256: str) -> list[ClipResult]:
    def badness(result: ClipResult) -> tuple[bool, float, int]:
        error = abs(result.counts[Protocol.BLIND] - result.true)
        return result.usable, error / max(result.true, 1), error

    results = [ClipResult(**result) for result in json.loads(storage.read_bytes(sha256))]
    return sorted(results, key=badness, reverse=True)


def picture(run: Run, kind: str, position: int) -> np.ndarray | None:
    """A test clip's `curve` or `matrix`, where the model gave one."""
    with safe_open(storage.local_path(run.pictures), "numpy") as file:
        name, names = f"{kind}/{position}", file.keys()
        return file.get_tensor(name).astype(np.float32) if name in names else None


class RunComparison(NamedTuple):
    test: metrics.Comparison
    apart: list[tuple[ClipResult, ClipResult]]  # where the counts differ, the widest gap first


def compare_runs(first: Run, second: Run) -> RunComparison:
    """Over all test clips, under `blind`."""
    if first.release.sha256 != second.release.sha256:
        raise UserError("Two runs can be compared only on the same release.")
    return _compared(_results_file(first), _results_file(second))


@lru_cache(maxsize=2)
@collector_paused()
def _compared(first: str, second: str) -> RunComparison:
    def gap(pair: tuple[ClipResult, ClipResult]) -> float:
        return abs(pair[0].counts[Protocol.BLIND] - pair[1].counts[Protocol.BLIND])

    by_position = {result.position: result for result in _read_results(second)}
    pairs = [(result, by_position[result.position]) for result in _read_results(first)]
    (ours, true), (theirs, _) = (counts_of(side, Protocol.BLIND) for side in zip(*pairs, strict=True))
    apart = sorted(filter(gap, pairs), key=gap, reverse=True)
    return RunComparison(metrics.paired_test(ours, theirs, true), apart)

"""Keep and read a run's results, clip by clip."""

import json
from dataclasses import asdict
from functools import lru_cache

import numpy as np
from safetensors import numpy as safetensors
from safetensors import safe_open

from datasets import storage
from datasets.collector import collector_paused
from jobs.errors import UserError
from ml import metrics
from ml.evaluation import ClipResult, Evaluation, counts_of, summarise
from ml.models import Run
from ml.protocols import Protocol


def store_evaluation(run: Run, evaluation: Evaluation) -> None:
    run.results = storage.put_bytes(json.dumps([asdict(result) for result in evaluation.results]).encode())
    run.pictures = storage.put_bytes(safetensors.save(evaluation.pictures))
    run.scores, run.frames_per_second = summarise(evaluation.results), evaluation.frames_per_second
    run.save()


def clip_results(run: Run) -> list[ClipResult]:
    """Worst first. Clips that had nothing to count from come last: there is nothing to see in them."""
    if not run.results:
        raise UserError(f"Run {run.pk} has not been scored.")
    return _read_results(run.results)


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


def paired_results(first: Run, second: Run) -> list[tuple[ClipResult, ClipResult]]:
    """The two runs' results on each test clip."""
    if first.release.sha256 != second.release.sha256:
        raise UserError("Two runs can be compared only on the same release.")
    theirs = {result.position: result for result in clip_results(second)}
    return [(result, theirs[result.position]) for result in clip_results(first)]


def compare_runs(first: Run, second: Run) -> metrics.Comparison:
    """Over all test clips, under `blind`."""
    sides = zip(*paired_results(first, second), strict=True)
    (ours, true), (theirs, _) = (counts_of(side, Protocol.BLIND) for side in sides)
    return metrics.paired_test(ours, theirs, true)

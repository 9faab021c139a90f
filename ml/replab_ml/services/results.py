"""Keep and read a run's results, clip by clip."""

import json
from functools import lru_cache

import numpy as np
from django.db import transaction
from safetensors import numpy as safetensors
from safetensors import safe_open

from replab_core.collector import collector_paused
from replab_core.errors import Conflict, UserError
from replab_datasets import storage
from replab_datasets.models import Release
from replab_datasets.services.clips import lock_dataset
from replab_ml.evaluation import ClipResult, Evaluation, summarise
from replab_ml.models import Run
from replab_ml.protocols import Protocol

SCORE_FIELDS = ("results", "pictures", "scores", "open_score", "frames_per_second")


class ClipsWithdrawn(Conflict):
    """The release lost clips while they were being scored."""


def store_evaluation(run: Run, evaluation: Evaluation) -> None:
    set_evaluation(run, evaluation)
    with transaction.atomic():
        lock_unchanged(run.release)
        # Naming the fields keeps a run that was deleted meanwhile from coming back.
        run.save(update_fields=SCORE_FIELDS if run.pk else None)


def set_evaluation(run: Run, evaluation: Evaluation) -> None:
    """Stores the files and fills in SCORE_FIELDS. The caller saves the run."""
    if not evaluation.results:
        raise UserError(f"{run.release} has no test clip left to score.")
    run.results = storage.put_bytes(json.dumps([vars(result) for result in evaluation.results]).encode())
    run.pictures = storage.put_bytes(safetensors.save(evaluation.pictures))
    run.scores, run.open_score = summarise(evaluation.results), None
    run.frames_per_second = evaluation.frames_per_second


def lock_unchanged(release: Release) -> None:
    """Erasure takes the same lock, so it either rewrites what the caller saves or is noticed here."""
    lock_dataset(release.dataset)
    if not Release.objects.filter(pk=release.pk, remaining=release.remaining).exists():
        raise ClipsWithdrawn(f"Clips were withdrawn from {release} just now. Try again.")


def clip_results(run: Run) -> list[ClipResult]:
    """Worst first. Clips that had nothing to count from come last: there is nothing to see in them."""
    return _worst_first(results_file(run))


def results_file(run: Run) -> str:
    if not run.results:
        raise UserError(f"Run {run.pk} has not been scored.")
    return run.results


@collector_paused()
def read_results(sha256: str) -> list[ClipResult]:
    """In the release's order."""
    return [ClipResult(**result) for result in json.loads(storage.read_bytes(sha256))]


@lru_cache(maxsize=4)
@collector_paused()
def _worst_first(sha256: str) -> list[ClipResult]:
    def badness(result: ClipResult) -> tuple[bool, float, float]:
        error = abs(result.counts[Protocol.BLIND] - result.true)
        return result.usable, error / max(result.true, 1), error

    return sorted(read_results(sha256), key=badness, reverse=True)


def picture(run: Run, kind: str, position: int) -> np.ndarray | None:
    """A test clip's `curve` or `matrix`, where the model gave one."""
    with safe_open(storage.local_path(run.pictures), "numpy") as file:
        name, names = f"{kind}/{position}", file.keys()
        return file.get_tensor(name).astype(np.float32) if name in names else None

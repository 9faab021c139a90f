"""One of a paper's tables, filled in from its runs."""

from dataclasses import dataclass
from statistics import fmean

from replab_jobs import services as jobs
from replab_jobs.models import Job
from replab_ml.methods.registry import get_method
from replab_ml.models import Run, Sweep
from replab_ml.protocols import Protocol
from replab_ml.services.leaderboards import Row, rows_of

_METRICS = {"mae": "MAE", "obo": "OBO", "loss": "loss"}


@dataclass(frozen=True)
class SweepRow:
    title: str
    row: Row | None  # None until one of its runs is scored
    validation: dict[str, float]  # the mean over its seeds, by the metric's title


def sweep_table(sweep: Sweep) -> list[SweepRow]:
    """In the paper's order, under the blind protocol."""
    rows = rows_of(sweep.release, sweep.runs.all(), Protocol.BLIND)
    runs = sweep.runs.only("sweep", "validation", "history").in_bulk()
    table = []
    for title, settings in get_method(sweep.method).sweeps.get(sweep.title, {}).items():
        row = next((each for each in rows if settings.items() <= each.run["settings"].items()), None)
        seeds = [_validation(runs[pk]) for pk in row.run_ids] if row else []
        known = [metric for metric in _METRICS if seeds and all(metric in seed for seed in seeds)]
        means = {_METRICS[metric]: fmean(seed[metric] for seed in seeds) for metric in known}
        table.append(SweepRow(title, row, means))
    return table


def cancel_sweep(sweep: Sweep) -> int:
    """Gives the number of runs that it stopped. Finished ones keep their scores."""
    return jobs.cancel(Job.objects.filter(pk__in=sweep.runs.values("job")))


def _validation(run: Run) -> dict[str, float]:
    """With no validation clips to count, what the method measured on the training clips that it held out."""
    if run.validation:
        return {metric: value for metric, value in run.validation.items() if value is not None}
    last_epoch = run.history[max(run.history, key=int)] if run.history else {}
    prefix = "validation_"
    return {name.removeprefix(prefix): value for name, value in last_epoch.items() if name.startswith(prefix)}

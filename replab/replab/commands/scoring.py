"""What `train` and `evaluate` share."""

from typing import Any

import click

from replab.commands.console import progress_bar
from replab_jobs.devices import DEVICES, choose_device
lazy from replab_jobs.foreground import run_here
lazy from replab_ml.models import Run
lazy from replab_ml.services.caveats import release_warnings, split_note
lazy from replab_ml.services.runs import claim_run, plan_baseline
lazy from replab_ml.services.suitability import BASELINE

device_option = click.option("--device", default="auto", show_default=True, type=click.Choice(DEVICES))


def do_run(run: Run, device: str) -> None:
    """Does the run in this process. If the release has no baseline yet, that goes first."""
    choose_device(device)  # refuses CUDA where there is none, before anything is saved
    baselines = [] if run.method == BASELINE else plan_baseline(run.release)
    for each in (*baselines, run):
        with progress_bar() as progress:
            run_here(claim_run(each, device), progress)
    run.refresh_from_db()


def scores_of(run: Run, protocol: str) -> dict[str, Any]:
    return {
        **run.scores[protocol],
        "split": split_note(run.release),
        "warnings": release_warnings(run.release),
    }


def describe_scores(run: Run, protocol: str) -> str:
    scores = scores_of(run, protocol)
    heading = f"{run} on {run.release} ({scores['split']}), {protocol}"
    if protocol == "oracle":
        heading += " (this uses the true count)"
    lines = [_score_line(subset, scores[subset]) for subset in ("all", "usable")]
    return "\n".join([heading, *lines, *scores["warnings"]])


def _score_line(subset: str, score: dict[str, Any]) -> str:
    return (
        f"  {subset:6} {score['clips']:5} clips   MAE {_figure(score['mae'])}   OBO {_figure(score['obo'])}"
    )


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.3f}"

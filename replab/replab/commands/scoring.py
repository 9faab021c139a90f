"""What `train` and `evaluate` share."""

from typing import TYPE_CHECKING, Any

import click

from replab.commands.console import progress_bar
from replab_jobs.devices import DEVICES, choose_device

if TYPE_CHECKING:
    from replab_ml.models import Run

device_option = click.option("--device", default="auto", show_default=True, type=click.Choice(DEVICES))


def do_run(run: "Run", device: str) -> None:
    """In this process, after the release's baseline if it has none yet."""
    from replab_jobs.foreground import run_here
    from replab_ml.services.runs import claim_run, plan_baseline
    from replab_ml.services.suitability import BASELINE

    choose_device(device)  # refuses CUDA where there is none, before anything is saved
    for each in (*([] if run.method == BASELINE else plan_baseline(run.release)), run):
        with progress_bar() as progress:
            run_here(claim_run(each, device), progress)
    run.refresh_from_db()


def scores_of(run: "Run", protocol: str) -> dict[str, Any]:
    from replab_ml.services.caveats import release_warnings, split_note

    return {
        **run.scores[protocol],
        "split": split_note(run.release),
        "warnings": release_warnings(run.release),
    }


def describe_scores(run: "Run", protocol: str) -> str:
    def line(subset: str) -> str:
        score = scores[subset]
        mae, obo = ("none" if score[metric] is None else f"{score[metric]:.3f}" for metric in ("mae", "obo"))
        return f"  {subset:6} {score['clips']:5} clips   MAE {mae}   OBO {obo}"

    scores = scores_of(run, protocol)
    heading = f"{run} on {run.release} ({scores['split']}), {protocol}"
    if protocol == "oracle":
        heading += " (this uses the true count)"
    return "\n".join([heading, line("all"), line("usable"), *scores["warnings"]])

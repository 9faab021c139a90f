from pathlib import Path

import click

from replab import bootstrap
from replab.commands.console import json_option, report
from replab.commands.scoring import describe_scores, device_option, do_run, scores_of
from replab_core.errors import UserError
from replab_ml.protocols import Protocol
lazy from replab_datasets.services.datasets import find_release
lazy from replab_ml.counting import SHIPPED_MODEL
lazy from replab_ml.models import Run
lazy from replab_ml.services.runs import plan_evaluation, plan_transfer


@click.command("evaluate")
@click.argument("model")
@click.argument("release")
@click.option(
    "--protocol", default="blind", show_default=True, type=click.Choice([p.value for p in Protocol])
)
@device_option
@json_option
def command(model: str, release: str, protocol: str, device: str, as_json: bool) -> None:
    """Score MODEL on RELEASE's test clips. MODEL is a model file, a run's number, or phasenet for ours."""
    bootstrap.start()
    target = find_release(release)
    if Path(model).is_file():
        run = plan_evaluation(target, Path(model).read_bytes(), Path(model).name)
    elif model == "phasenet":
        run = plan_evaluation(target, SHIPPED_MODEL.read_bytes(), "shipped with RepLab")
    elif model.isdecimal() and Run.objects.filter(pk=model).exists():
        run = plan_transfer(Run.objects.get(pk=model), target)
    else:
        raise UserError(f"{model} is neither a model file nor a run's number. `replab train` prints both.")
    do_run(run, device)
    result = {"run": run.pk, "protocol": protocol, **scores_of(run, protocol)}
    report(as_json, result, describe_scores(run, protocol))

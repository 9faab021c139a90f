import click
lazy from django.conf import settings

from replab import bootstrap
from replab.commands.console import json_option, report
from replab.commands.scoring import describe_scores, device_option, do_run, scores_of
from replab_core.errors import UserError
lazy from replab_datasets import storage
lazy from replab_datasets.services.datasets import find_release
lazy from replab_ml.services.runs import plan_training


@click.command("train")
@click.argument("method")
@click.argument("release")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="One of the method's settings.")
@click.option("--preset", default="", help="A named group of settings, such as paper.")
@click.option("--seed", default=0, show_default=True)
@device_option
@json_option
def command(
    method: str, release: str, pairs: tuple[str, ...], preset: str, seed: int, device: str, as_json: bool
) -> None:
    """Train METHOD on RELEASE (such as NAME@1), score it, and print its model file's path."""
    chosen = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, not “{pair}”.")
        chosen[key.strip()] = value
    if "seed" in chosen:
        seed = click.INT(chosen.pop("seed"))
    bootstrap.start()
    (run,) = plan_training(find_release(release), method, chosen, preset=preset, seeds=[seed])
    do_run(run, device)
    path = settings.REPLAB_HOME / "models" / run.model_file_name
    with storage.local_path(run.model).open("rb") as model_file:
        storage.write_atomically(path, model_file)
    result = {"run": run.pk, "model": str(path), **scores_of(run, "blind")}
    report(as_json, result, f"{describe_scores(run, 'blind')}\nRun {run.pk}. The model is {path}")

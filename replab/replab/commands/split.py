import click

from replab import bootstrap
from replab.commands.console import json_option, report
lazy from replab_datasets.services.datasets import find_dataset
lazy from replab_datasets.services.splitting import split_anew


@click.command("split")
@click.argument("name")
@click.option("--test", default=0.3, show_default=True, help="The share of each action's clips to test on.")
@click.option("--valid", default=0.0, show_default=True, help="The share to validate on.")
@click.option("--seed", default=0, show_default=True)
@click.option(
    "--by", default="", metavar="FIELD", help="Keep each value of this field, such as a person, in one split."
)
@json_option
def command(name: str, test: float, valid: float, seed: int, by: str, as_json: bool) -> None:
    """Split a dataset anew, by action, keeping clips of one source together. Releases do not change."""
    bootstrap.start()
    sizes = split_anew(find_dataset(name), test=test, valid=valid, seed=seed, by=by)
    report(as_json, {"clips": sizes}, ", ".join(f"{size} {split}" for split, size in sizes.items()))

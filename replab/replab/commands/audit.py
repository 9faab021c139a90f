from itertools import groupby

import click

from replab.bootstrap import start
from replab.commands.console import json_option, progress_bar, report
from replab_datasets.audit.codes import CODES
lazy from replab_datasets.services.audits import audit_dataset
lazy from replab_datasets.services.datasets import find_dataset

SHOWN_PER_CODE = 5


@click.command("audit")
@click.argument("name")
@click.option("--model/--no-model", default=True, help="Also compare the labels with the shipped model's.")
@click.option(
    "--all", "show_all", is_flag=True, help=f"List every finding, not {SHOWN_PER_CODE} of each kind."
)
@json_option
def command(name: str, model: bool, show_all: bool, as_json: bool) -> None:
    """List what looks wrong in a dataset."""
    start()
    with progress_bar() as progress:
        result = audit_dataset(find_dataset(name), model, progress)
    lines = []
    for code, group in groupby(result.findings, lambda finding: str(finding["code"])):
        findings = list(group)
        lines.append(f"{code} ({len(findings):,}): {CODES[code].title}. {CODES[code].advice}")
        shown = findings if show_all else findings[:SHOWN_PER_CODE]
        lines += [f"  {each['split']} {each['clip']}: {each['message']}" for each in shown]
        if more := len(findings) - len(shown):
            lines.append(f"  and {more:,} more (--all)")
    if not lines:
        lines.append(f"No findings in {name}.")
    report(as_json, vars(result), "\n".join([*lines, *result.overview]))

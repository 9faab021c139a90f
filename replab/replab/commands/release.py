from dataclasses import asdict

import click

from replab.bootstrap import start
from replab.commands.console import json_option, report
lazy from replab_datasets.formats.releases.card import findings
lazy from replab_datasets.services.datasets import find_dataset, find_release
lazy from replab_datasets.services.releases import compare_releases, cut_release, same_content


@click.command("release")
@click.argument("name")
@click.option(
    "--compare",
    "other",
    metavar="NAME@N",
    help="Cut nothing: list what the release NAME has changed since this one.",
)
@json_option
def command(name: str, other: str | None, as_json: bool) -> None:
    """Freeze a dataset's accepted labels as its next release, such as NAME@1."""
    start()
    if other:
        _compare(other, name, as_json)
        return
    release = cut_release(find_dataset(name))
    summary = release.summary
    lines = [f"Audit: {title.lower()} ({number:,})" for title, number in findings(summary)]
    if left_out := sum(summary["left_out"].values()):
        lines.append(f"Clips left out, since they have no accepted labels: {left_out:,}")
    if twin := same_content(release.dataset, release.sha256, but=release):
        lines.append(f"It has the same content as {twin}.")
    splits = ", ".join(f"{total['videos']:,} {total['split']}" for total in summary["totals"])
    lines.append(f"Released {release} with {splits} clips. SHA-256: {release.sha256}")
    result = {
        "release": str(release),
        "sha256": release.sha256,
        "clips": summary["splits"],
        "left_out": summary["left_out"],
        "findings": dict(summary["findings"]),
    }
    report(as_json, result, "\n".join(lines))


def _compare(before: str, after: str, as_json: bool) -> None:
    found = compare_releases(find_release(before), find_release(after))
    lines = list(found.dataset)
    for each in found.clips:
        lines.append(f"{each.change} {each.split} {each.clip} {'; '.join(each.details)}".rstrip())
    lines.append(
        f"From {before} to {after}: {found.added:,} clips added, {found.removed:,} removed, "
        f"{found.changed:,} changed and {found.unchanged:,} unchanged."
    )
    report(as_json, asdict(found), "\n".join(lines))

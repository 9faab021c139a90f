from pathlib import Path
from typing import TextIO

import click

from replab.bootstrap import start
from replab.commands.console import json_option, progress_bar, report
from replab.commands.preparing import prepare_option, prepare_queued
from replab_core.errors import UserError
from replab_datasets.formats.reading.imported import Span
from replab_datasets.records import Split
lazy from replab_datasets.services import availability, downloads, pacing
lazy from replab_datasets.services.datasets import find_dataset


@click.command()
@click.argument("name")
@click.option("--action", "actions", multiple=True, help="Only this action's clips; `-` for those with none.")
@click.option("--split", type=click.Choice([split.value for split in Split]), help="Only this split's clips.")
@click.option(
    "--span",
    type=click.Choice([span.value for span in Span]),
    help="The part of each Countix video to take. By default, the one chosen at import.",
)
@click.option(
    "--links",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="Add and fetch the ids or links in this file (`-` for standard input), with --action and --split.",
)
@click.option(
    "--cookies", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A cookie file."
)
@click.option("--retry", is_flag=True, help="Also ask again for videos that were gone, blocked or failed.")
@click.option("--wait", is_flag=True, help="Sit out pauses, such as a rate limit, instead of stopping.")
@prepare_option
@json_option
def command(
    name: str,
    actions: tuple[str, ...],
    split: str | None,
    span: str | None,
    links: TextIO | None,
    cookies: Path | None,
    retry: bool,
    wait: bool,
    prepare: bool,
    as_json: bool,
) -> None:
    """Download the videos of dataset NAME from YouTube. It can be stopped and run again at any time."""
    start()
    dataset = find_dataset(name)
    if links and (span or len(actions) > 1):
        raise UserError("With --links, give at most one --action, and write any span after its link.")
    if links:
        action = actions[0] if actions else ""
        downloads.ask_for_links(dataset, links.read(), split=split or Split.TRAIN, action=action)
    else:
        plan = downloads.ask_for_dataset(dataset, actions=actions, split=split or "", span=span or "")
        for remark in plan.remarks():
            click.echo(remark, err=True)
        if plan.losing_their_count:
            click.echo(
                f"Clips that lose Countix's count as their video arrives: {plan.losing_their_count:,}.",
                err=True,
            )
    if retry:
        downloads.ask_again(dataset, actions=actions, split=split or "")
    if retry or cookies:
        pacing.lift_pause()
    failures: list[str] = []
    with progress_bar() as progress:

        def prepare_arrivals() -> None:
            if prepare:
                failures.extend(prepare_queued(dataset, progress))

        prepare_arrivals()  # those that a run which was stopped left behind
        downloads.download_here(dataset, progress, prepare_arrivals, cookies=cookies, wait=wait)

    counts = availability.counts_by_action(dataset)
    totals = availability.totals(counts)
    missing = availability.missing(dataset)
    rows = [
        {"clip": clip, "status": status, "reason": reason}
        for clip, status, reason in missing.values_list("name", "status", "download__reason")
    ]
    summary = ", ".join(f"{clips:,} {status.replace('_', ' ')}" for status, clips in totals.items() if clips)
    lines = ["{clip} ({status}): {reason}".format(**row) for row in rows]
    lines.append(f"Clips: {summary}." if summary else f"No clip of {dataset} has a YouTube id.")
    report(as_json, {"clips": totals, "by_action": counts, "missing": rows}, "\n".join(lines))
    if failures:
        raise UserError("\n".join(failures))

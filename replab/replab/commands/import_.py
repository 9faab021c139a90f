from pathlib import Path
from typing import Any

import click

from replab.bootstrap import start
from replab.commands.console import json_option, progress_bar, report
from replab.commands.preparing import prepare_queued
from replab_core.errors import UserError
from replab_datasets.formats.reading.imported import PRESETS, ReadOptions, Span
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.records import Split
lazy from replab_datasets import storage
lazy from replab_datasets.formats.reading.entry import Entry
lazy from replab_datasets.formats.reading.reader import read_together
lazy from replab_datasets.models import Dataset
lazy from replab_datasets.services import importing, published
lazy from replab_datasets.services.datasets import check_name
lazy from replab_datasets.services.importing import ImportReport

CONFLICTS_SHOWN = 10


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--dataset", "name", required=True, help="The dataset to add to. It is created if need be.")
@click.option("--fetch", type=click.Choice(["countix-fitness-pose"]), help="Fetch this published release.")
@click.option("--preview", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--split", type=click.Choice([*map(str, Split)]), help="For files that do not say.")
@click.option("--classes", default="", help="Keep only these classes, with commas between.")
@click.option("--preset", type=click.Choice(list(PRESETS)), help="Keep only Countix's eight fitness classes.")
@click.option(
    "--span",
    type=click.Choice([*map(str, Span)]),
    default=str(Span.REPETITION),
    show_default=True,
    help="The part of its video that a Countix row's clip shows. Only the repetition span has a count.",
)
@click.option(
    "--fps", type=click.FloatRange(1, 1000), help="Label Studio's frameRate, if it was not the video's own."
)
@click.option(
    "--on-conflict",
    type=click.Choice([*map(str, OnConflict)]),
    default=str(OnConflict.ASK),
    show_default=True,
    help="Where the dataset has other values: stop and ask, keep them, or replace them.",
)
@json_option
def command(
    paths: tuple[Path, ...],
    name: str,
    fetch: str | None,
    preview: bool,
    on_conflict: str,
    as_json: bool,
    **choices: Any,
) -> None:
    """Import folders, archives, videos or tables into a dataset. The layout is recognised."""
    if not paths and not fetch:
        raise click.UsageError("Name a folder, archive or table to import, or a release to --fetch.")
    start()
    dataset = Dataset.objects.filter(name=check_name(name, "A dataset")).first()
    entries = [Entry.at(path) for path in paths]
    failed = []
    with progress_bar() as progress, storage.scratch_folder() as scratch:
        if fetch:
            entries.append(published.fetch(fetch, scratch, progress))
        progress(0, "Reading")
        options = ReadOptions.chosen(importing.known_actions(dataset), **choices)
        imported = read_together(entries, options, scratch)
        if preview:
            result = importing.preview_import(dataset, imported, progress)
        else:
            dataset, result = importing.import_into(
                dataset or name, imported, on_conflict=OnConflict(on_conflict), progress=progress
            )
            if result.videos:
                failed = prepare_queued(dataset, progress)
    report(as_json, {"dataset": name, **result.to_json()}, _text(result, name, preview))
    if failed:
        raise UserError(f"The labels are imported, but {len(failed)} of the videos are not: {failed[0]}")


def _text(result: ImportReport, name: str, preview: bool) -> str:
    lines = [f"Preview of an import into {name}." if preview else f"Imported into {name}."]
    lines += [f"{title}: {text}" for title, text in result.facts()]
    for conflict in result.conflicts[:CONFLICTS_SHOWN]:
        lines.append(f"Conflict: {conflict['clip']} differs in {', '.join(conflict['differs_in'])}.")
    lines += [f"Note: {note}" for note in result.notes]
    return "\n".join(lines)

from pathlib import Path

import click

from replab.bootstrap import start
from replab.commands.console import json_option, progress_bar, report
from replab_datasets.formats.writing.exporting import ExportOptions
from replab_datasets.formats.writing.writer import FORMATS
lazy from replab_datasets.services.datasets import find_release
lazy from replab_datasets.services.exports import export_release


@click.command("export")
@click.argument("label", metavar="NAME@N")
@click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--format", "format_name", type=click.Choice(list(FORMATS)), default="replab", show_default=True
)
@click.option("--videos", is_flag=True, help="Add the videos.")
@click.option("--key-frames", is_flag=True, help="Add each pose mark's frame as a JPEG (pose formats).")
@click.option("--all-actions", is_flag=True, help="Add the actions that a pose format does not list.")
@json_option
def command(label: str, target: Path, format_name: str, as_json: bool, **extras: bool) -> None:
    """Write a release to a new or empty folder, or to a .zip file."""
    start()
    release = find_release(label)
    with progress_bar() as progress:
        written = export_release(release, format_name, target, ExportOptions(**extras), progress)
    lines = [f"Wrote {written.clips:,} of {release.summary['clips']:,} clips of {release} to {target}."]
    result = {"release": str(release), "format": format_name, "path": str(target), **vars(written)}
    report(as_json, result, "\n".join([*lines, *(f"Note: {note}" for note in written.notes)]))

from pathlib import Path

import click

from replab import bootstrap
from replab.commands.console import json_option, progress_bar, report
lazy from replab.backup import write_backup


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
def command(file: Path, as_json: bool) -> None:
    """Write accounts, datasets, releases, runs and their files to FILE, a zip. RepLab can keep running."""
    bootstrap.start()
    with progress_bar() as progress:
        sizes = write_backup(file, progress)
    report(as_json, sizes, f"Wrote {sizes['rows']:,} rows and {sizes['files']:,} files to {file}")

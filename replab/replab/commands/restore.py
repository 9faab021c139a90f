from pathlib import Path

import click

from replab import bootstrap
from replab.commands.console import json_option, progress_bar, report
lazy from replab.backup import restore_backup


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def command(file: Path, as_json: bool) -> None:
    """Fill an empty installation from a backup, whichever database and storage each of them has."""
    bootstrap.start()
    with progress_bar() as progress:
        sizes = restore_backup(file, progress)
    report(as_json, sizes, f"Restored {sizes['rows']:,} rows and {sizes['files']:,} files.")

from dataclasses import asdict
from itertools import islice
from pathlib import Path

import click

from replab.bootstrap import start
from replab.commands.console import json_option, progress_bar, report
from replab.commands.preparing import prepare_option, prepare_queued
from replab_core.errors import UserError
from replab_core.progress import within
lazy from replab_datasets.services.attaching import attach_folder
lazy from replab_datasets.services.datasets import find_dataset

_MOST_NAMED = 20


@click.command()
@click.argument("name")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@prepare_option
@json_option
def command(name: str, folder: Path, prepare: bool, as_json: bool) -> None:
    """Give the clips of dataset NAME the videos under FOLDER.

    Files are matched by clip name, YouTube id or Kinetics file name, and cut to each clip's span.
    A folder of numbered pictures is a video too.
    """
    start()
    dataset = find_dataset(name)
    with progress_bar() as progress:
        attached = attach_folder(dataset, folder, within(progress, 0, 0.2) if prepare else progress)
        if prepare:
            attached.problems += prepare_queued(dataset, within(progress, 0.2, 1))
    lines = [f"Clips that got their video: {attached.clips:,}."]
    left = dict.fromkeys(attached.unused, "It fits no clip.") | attached.skipped
    lines += [f"Skipped {file}: {why}" for file, why in islice(left.items(), _MOST_NAMED)]
    if len(left) > _MOST_NAMED:
        lines.append(f"Skipped {len(left) - _MOST_NAMED:,} more; --json lists them all.")
    report(as_json, asdict(attached), "\n".join(lines))
    if attached.problems:
        raise UserError("\n".join(attached.problems))

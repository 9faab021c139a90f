"""`replab count`. It needs no database, so Django is never started."""

from pathlib import Path

import click

from replab.commands.console import json_option, progress_bar, report
from replab_core.errors import UserError
from replab_core.progress import within

COLUMNS = ("file", "action", "count")


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--model", type=click.Path(path_type=Path), help="A model file. By default, RepLab's own.")
@click.option("--action", help="What the files show. By default, the model decides.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a table with a row for each file.")
@click.option(
    "--render",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="OUT.mp4",
    help="Also write the video with its skeleton, curve and running count. For one video.",
)
def command(
    files: tuple[Path, ...],
    model: Path | None,
    action: str | None,
    as_json: bool,
    as_csv: bool,
    render: Path | None,
) -> None:
    """Count the repetitions in each of FILES: videos, or poses as .npy."""
    from replab_ml.counting.counter import load_counter
    from replab_ml.counting.files import check_action, read_poses, to_json

    if as_json and as_csv:
        raise UserError("Choose one of --json and --csv.")
    if render:
        _check_render(files, render)
    counter = load_counter(model)
    check_action(counter, action)
    if as_csv:
        _print_row(*COLUMNS)
    failures = []
    with progress_bar() as progress:
        for path, poses in read_poses(files, within(progress, 0, 0.6 if render else 1)):
            if isinstance(poses, UserError):
                failures.append(str(poses))
                continue
            prediction = counter.predict(poses, action)
            result = {"file": str(path), **to_json(prediction)}
            if as_csv:
                _print_row(*(result[column] for column in COLUMNS))
            else:
                what = (prediction.action or "unknown action") if poses.found.any() else "nobody found"
                report(as_json, result, f"{path}: {prediction.count} ({what})")
            if render:
                from replab_ml.counting.render import render as draw  # OpenCV is slow to import

                draw(path, poses, prediction, render, within(progress, 0.6, 1))
    if failures:
        raise UserError("\n".join(failures))


def _check_render(files: tuple[Path, ...], out: Path) -> None:
    from replab_ml.counting.files import holds_poses

    if len(files) > 1 or holds_poses(files[0]):
        raise UserError("--render draws on one video. Give a single video file.")
    if out.suffix.lower() != ".mp4":
        raise UserError(f"--render writes an mp4 file, so {out.name} must end in .mp4.")
    if out.exists() and files[0].exists() and out.samefile(files[0]):
        raise UserError(f"--render would overwrite {out.name}, the video to count. Choose another name.")
    out.parent.mkdir(parents=True, exist_ok=True)


def _print_row(*cells: object) -> None:
    from replab_datasets.formats.writing.spreadsheet import csv_bytes, escape_cell

    click.echo(csv_bytes([map(escape_cell, cells)]), nl=False)

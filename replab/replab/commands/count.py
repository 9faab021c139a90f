"""`replab count`. It needs no database, so Django is never started."""

from pathlib import Path
from typing import Any

import click

from replab.commands.console import json_option, progress_bar, report
from replab_core.errors import UserError
from replab_core.progress import within
lazy from replab_datasets.formats.reading.pose_files import holds_poses
lazy from replab_datasets.formats.writing.spreadsheet import csv_bytes, escape_cell
lazy from replab_ml.counting.counter import load_counter
lazy from replab_ml.counting.files import check_options, count_file
lazy from replab_ml.counting.render import render as draw
lazy from replab_ml.counting.report import as_table, clock, to_json

COLUMNS = ("file", "action", "count")
_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--model",
    metavar="phasenet|cadence|FILE",
    help="Poses alone, pixels alone, or a model file. By default, poses and pixels together.",
)
@click.option("--action", help="Count only this action's sets. By default, every set.")
@click.option("--fps", type=float, help="Frames a second, where the files state none or a wrong one.")
@click.option(
    "--person",
    type=(click.IntRange(0), float, float),
    metavar="FRAME X Y",
    help="Count the person who is at this pixel of this frame. For one video.",
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a table with a row for each file.")
@click.option("--repetitions", type=_OUTPUT, metavar="OUT.csv", help="Also write a row for each repetition.")
@click.option(
    "--render",
    type=_OUTPUT,
    metavar="OUT.mp4",
    help="Also write the video with its skeleton, curve and running count. For one video.",
)
def command(
    files: tuple[Path, ...],
    model: str | None,
    action: str | None,
    fps: float | None,
    person: tuple[int, float, float] | None,
    as_json: bool,
    as_csv: bool,
    repetitions: Path | None,
    render: Path | None,
) -> None:
    """Count the sets and repetitions in each of FILES: videos, folders of frames, or files of poses."""
    if as_json and as_csv:
        raise UserError("Choose one of --json and --csv.")
    if person and len(files) > 1:
        raise UserError("--person points into one video. Give only that one.")
    if render:
        _check_render(files, render)
    if repetitions:
        _check_output("--repetitions", repetitions, ".csv", files)
    counter = load_counter(model)
    check_options(counter, action, person, fps)
    if as_csv:
        _print_row(*COLUMNS)
    results, failures = [], []
    with progress_bar() as progress:
        counting = within(progress, 0, 0.6 if render else 1)
        for place, path in enumerate(files):
            share = within(counting, place / len(files), (place + 1) / len(files))
            try:
                count = count_file(path, counter, share, action=action, person=person, fps=fps)
            except UserError as error:
                failures.append(str(error))
                continue
            except OSError as error:
                failures.append(f"{path} cannot be read: {error.strerror}.")
                continue
            result = {"file": str(path), **to_json(count)}
            results.append(result)
            if count.warning:
                click.echo(count.warning, err=True)
            if as_csv:
                _print_row(*(result[column] for column in COLUMNS))
            else:
                report(as_json, result, _as_text(result))
            if render:
                draw(path, count, render, within(progress, 0.6, 1))
    if repetitions and results:
        repetitions.write_bytes(as_table(results))
    if failures:
        raise UserError("\n".join(dict.fromkeys(failures)))


def _as_text(result: dict[str, Any]) -> str:
    def named(counted: dict[str, Any]) -> str:
        return "unknown action" if counted["action"] == "unknown" else counted["action"]

    total, sets = f"{result['file']}: {result['count']}", result["sets"]
    if len(sets) < 2:
        return f"{total} ({named(result) if result['count'] else 'nothing repeats'})"
    lines = [f"{total} in {len(sets)} sets"]
    for each in sets:
        if each["start_seconds"] is None:
            span = f"frames {each['start']} to {each['end']}"
        else:
            span = f"{clock(each['start_seconds'])} to {clock(each['end_seconds'])}"
        lines.append(f"  {each['count']:>3} ({named(each)}), {span}")
    return "\n".join(lines)


def _check_render(files: tuple[Path, ...], out: Path) -> None:
    if len(files) > 1 or holds_poses(files[0]):
        raise UserError("--render draws on one video. Give a single video file.")
    _check_output("--render", out, ".mp4", files)


def _check_output(option: str, out: Path, suffix: str, files: tuple[Path, ...]) -> None:
    if out.suffix.lower() != suffix:
        raise UserError(f"The file for {option} must end in {suffix}, and {out.name} does not.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in files):
        raise UserError(f"{option} would overwrite {out.name}, a file to count. Choose another name.")
    out.parent.mkdir(parents=True, exist_ok=True)


def _print_row(*cells: object) -> None:
    click.echo(csv_bytes([map(escape_cell, cells)]), nl=False)

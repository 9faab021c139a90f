"""`replab compare`. It needs no database, so Django is never started."""

from pathlib import Path

import click

from replab.commands.console import json_option, progress_bar, report
from replab_core.errors import UserError
from replab_ml.counting.files import read_poses
from replab_ml.motion.comparison import DEFAULT_WINDOW, Comparison, compare

_LISTED = 5  # windows
_LEAST_DEGREES = 0.5  # a smaller difference would print as 0°


@click.command()
@click.argument("first", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("second", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--mirror", is_flag=True, help="Also try SECOND with left and right swapped.")
@click.option(
    "--window", type=click.IntRange(1), default=DEFAULT_WINDOW, show_default=True, help="In frames of FIRST."
)
@json_option
def command(first: Path, second: Path, mirror: bool, window: int, as_json: bool) -> None:
    """Compare the movements in FIRST and SECOND: videos, or poses as .npy."""
    poses = {}
    with progress_bar() as progress:
        for path, sequence in read_poses(list(dict.fromkeys([first, second])), progress):
            if isinstance(sequence, UserError):
                raise sequence
            poses[path] = sequence
    names = str(first), str(second)
    comparison = compare(poses[first], poses[second], mirror=mirror, window=window, names=names)
    report(as_json, comparison.to_json(), _summary(comparison, names))


def _summary(comparison: Comparison, names: tuple[str, str]) -> str:
    _, second = names
    mirrored = f", with {second} mirrored" if comparison.mirrored else ""
    lines = [f"Similarity {comparison.similarity:.2f}{mirrored}"]
    worst = sorted(comparison.windows, key=lambda each: -each.worst_distance)[:_LISTED]
    if worst[0].worst_distance >= _LEAST_DEGREES:
        lines.append(
            f"The joints differ by {comparison.distance:.1f}° on average, {comparison.worst_joint} most."
        )
        lines += [
            f"  frames {each.start} to {each.end - 1}: {each.worst_joint} by {each.worst_distance:.0f}°"
            f" (frames {each.other_start} to {each.other_end - 1} of {second})"
            for each in worst
        ]
    for name, count in zip(names, comparison.skipped_counts, strict=True):
        if count:
            lines.append(f"Frames of {name} skipped for having no pose: {count:,}")
    return "\n".join(lines)

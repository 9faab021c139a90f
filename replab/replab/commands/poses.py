"""`replab poses`. It needs no database, so Django is never started."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from replab.commands.console import json_option, progress_bar, report
from replab_core.errors import UserError
from replab_core.progress import Progress
from replab_vision.pose.engines import ENGINES
from replab_vision.pose.extract import extract_many, extract_one
from replab_vision.pose.sequence import PoseSequence


@click.command()
@click.argument("videos", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder.")
@click.option("--engine", type=click.Choice(ENGINES), help="By default, openvino.")
@click.option(
    "--person",
    type=(click.IntRange(0), float, float),
    metavar="FRAME X Y",
    help="Follow the person who is at this pixel of this frame. For one video.",
)
@json_option
def command(
    videos: tuple[Path, ...],
    out: Path,
    engine: str | None,
    person: tuple[int, float, float] | None,
    as_json: bool,
) -> None:
    """Write OUT/STEM.npy for each video: (frames, 33, 3) float32 pixels, NaN where nobody is found.

    A video is a file, or a folder of numbered pictures.
    """
    paths = _with_distinct_stems(videos)
    if person and len(paths) > 1:
        raise UserError("--person points into one video. Give only that one.")
    out.mkdir(parents=True, exist_ok=True)
    failures = []
    with progress_bar() as progress:
        for path, poses in _extract(paths, engine or "", person, progress):
            if isinstance(poses, UserError):
                failures.append(str(poses))
                continue
            target = _save(poses, out / f"{_stem(path)}.npy")
            frames, found = len(poses), int(poses.found.sum())
            facts = {
                "file": str(path),
                "out": str(target),
                "frames": frames,
                "found": found,
                "engine": poses.engine,
            }
            report(as_json, facts, f"{target}: a pose in {found:,} of {frames:,} frames")
    if failures:
        raise UserError("\n".join(failures))


def _stem(video: Path) -> str:
    """A folder of numbered pictures has no suffix to drop."""
    return video.resolve().name if video.is_dir() else video.stem


def _with_distinct_stems(videos: tuple[Path, ...]) -> list[Path]:
    by_stem: dict[str, Path] = {}
    for video in videos:
        first = by_stem.setdefault(_stem(video).casefold(), video)  # some disks ignore case
        if first.resolve() != video.resolve():
            raise UserError(
                f"{first} and {video} would both become {_stem(video)}.npy. Use two folders for them."
            )
    return list(by_stem.values())


def _extract(
    paths: list[Path], engine: str, person: tuple[int, float, float] | None, progress: Progress
) -> Iterator[tuple[Path, PoseSequence | UserError]]:
    if person is None:
        yield from extract_many(paths, progress, engine=engine)
        return
    yield paths[0], extract_one(paths[0], progress, engine=engine, person=person)


def _save(poses: PoseSequence, target: Path) -> Path:
    draft = target.with_suffix(".partial")
    with draft.open("wb") as file:
        np.save(file, poses.landmarks)
    return draft.replace(target)

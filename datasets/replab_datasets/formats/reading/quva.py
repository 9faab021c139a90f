"""Reads QUVA Repetition: `videos/NAME.mp4`, and in `annotations/NAME.npy` the frame that ends each cycle."""

from itertools import pairwise

import numpy as np

from replab_core.errors import UserError
from replab_datasets.formats.reading.entry import Entry, folded
from replab_datasets.formats.reading.imported import ImportBuilder, stem_of
from replab_datasets.formats.reading.table import MAX_WHOLE
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split

MAX_CYCLES = 100_000


def cycle_files(folder: Entry) -> list[Entry]:
    annotations = folder.find("annotations")
    files = annotations.children.values() if annotations else ()
    return [file for file in files if file.name.lower().endswith(".npy")]


def read_quva(root: Entry, builder: ImportBuilder) -> None:
    """It has no splits. The papers test on all of it."""
    split = builder.options.split or Split.TEST
    folder = root.find("videos")
    videos = {folded(stem_of(name)): file for name, file in folder.children.items()} if folder else {}
    for file in cycle_files(root):
        stem = file.name[: -len(".npy")]
        video = videos.pop(folded(stem), None)
        name = video.name if video else f"{stem}.mp4"
        if not video:
            builder.note("Clips with no video", name)
        cycles = tuple(pairwise([0, *_cycle_ends(file)]))
        labels = Labels(cycles=cycles, stated_count=len(cycles))
        clip = ClipRecord(split, name, labels=labels, video=video.as_file() if video else None)
        if builder.clips.setdefault((split, name, 0), clip) is not clip:
            raise UserError(f"{file.shown_as} has a namesake in the same split. Import one folder at a time.")
        builder.unplaced.add((split, name, 0))
    for video in videos.values():
        builder.note("Videos with no file in annotations/, left out", video.name)


def _cycle_ends(file: Entry) -> list[int]:
    problem = f"{file.shown_as} is not a NumPy array of rising frame numbers, one for the end of each cycle."
    try:
        ends = np.lib.format.open_memmap(file.path, mode="r")
    except (ValueError, OSError) as error:
        raise UserError(problem) from error
    if ends.dtype.kind not in "iuf" or ends.squeeze().ndim > 1 or ends.size > MAX_CYCLES:
        raise UserError(problem)
    frames = [float(end) for end in ends.ravel()]
    are_whole = all(frame.is_integer() and 0 <= frame <= MAX_WHOLE for frame in frames)
    if not are_whole or frames != sorted(frames):
        raise UserError(problem)
    return [int(frame) for frame in frames]

"""Writes a table with a row for each repetition, and `metadata.csv` with a row for each clip."""

from collections.abc import Iterator

from replab_datasets.formats.releases.snapshot import StoredClip, load_poses
from replab_datasets.formats.writing.exporting import Output, Writing
from replab_datasets.formats.writing.metadata import write_metadata
from replab_datasets.formats.writing.names import file_names, safe_cell

COLUMNS = (
    *("name", "split", "action", "repetition"),
    *("start_frame", "end_frame", "start_seconds", "end_seconds"),
)


def write_repetitions(writing: Writing) -> Output:
    clips = writing.snapshot.clips
    named = writing.name(clips, file_names(clips, lambda clip: True))

    def rows() -> Iterator[tuple[object, ...]]:
        yield COLUMNS
        for done, (clip, name) in enumerate(named):
            writing.progress(done / len(named), "Writing repetitions")
            yield from _rows(writing, clip, name)

    yield writing.table("repetitions.csv", rows())
    writing.cannot_hold(clips, "pose marks", "poses", "key poses", "source", "credits")
    yield from write_metadata(named, ["action", "count"])
    yield from writing.videos(named)


def _rows(writing: Writing, clip: StoredClip, name: str) -> Iterator[tuple[object, ...]]:
    cycles = clip.labels.cycles if clip.labels else ()
    forwards = [(start, end) for start, end in cycles if start <= end]
    if len(forwards) < len(cycles):
        writing.leave_out("Cycles that end before they start left out", clip)
    times = load_poses(writing.files, clip.poses).timestamps if forwards and clip.poses else None

    def seconds(frame: int) -> str:
        """Only the video's own poses know when each frame is shown."""
        return f"{times[frame]:.4f}" if times is not None and frame < len(times) else ""

    action = safe_cell(clip.action)
    for number, (start, end) in enumerate(forwards, 1):
        yield name, clip.split.value, action, number, start, end, seconds(start), seconds(end)

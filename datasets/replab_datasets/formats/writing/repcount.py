"""Writes RepCount's tables. Its tables of counts are also those of the pose layout."""

from collections.abc import Iterator, Sequence

from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing import dialects
from replab_datasets.formats.writing.exporting import Output, Writing
from replab_datasets.formats.writing.metadata import write_metadata
from replab_datasets.formats.writing.names import file_names, safe_cell
from replab_datasets.formats.writing.pairing import lone_bounds
from replab_datasets.labels import Labels, has_pose_marks
from replab_datasets.records import Split

MarkRow = tuple[Sequence[object], Sequence[int]]
"""The cells before the marks, and the marks."""

COUNT_TITLES = ("type", "name", "count")


def write_repcount(writing: Writing) -> Output:
    dialect = dialects.Dialect(dialects.REPCOUNT, writing.snapshot.actions)
    clips = []
    for clip in writing.snapshot.clips:
        if has_count_row(clip):
            clips.append(clip)
        else:
            writing.leave_out("Clips left out, since they have no count", clip)
    named = writing.name(clips, file_names(clips, lambda clip: writing.options.videos and bool(clip.video)))
    for split in Split:
        rows = [
            count_row(writing, clip, safe_cell(dialect.spelling(clip.action, clip.spelling)), name)
            for clip, name in named
            if clip.split is split
        ]
        yield writing.table(f"{split}.csv", mark_rows(COUNT_TITLES, rows))
    writing.cannot_hold(clips, "pose marks", "poses", "key poses", "source", "credits")
    yield from write_metadata(named)
    yield from writing.videos(named)


def has_count_row(clip: StoredClip) -> bool:
    """A published row with nothing in it is still a row."""
    labels = clip.labels
    return labels is not None and (labels.count is not None or not has_pose_marks(labels))


def count_row(writing: Writing, clip: StoredClip, action: str, name: str) -> MarkRow:
    labels = clip.labels or Labels()
    if lone_bounds(labels):
        writing.leave_out("Starts and ends that bound no cycle left out", clip)
    return (action, name, labels.count), [frame for cycle in labels.cycles for frame in cycle]


def mark_rows(titles: Sequence[str], rows: Sequence[MarkRow]) -> Iterator[list[object]]:
    """The published shape: an unnamed index, the columns `titles`, then every row's marks, padded."""
    width = max([2, *(len(marks) for _, marks in rows)])
    yield ["", *titles, *(f"L{number}" for number in range(1, width + 1))]
    for index, (cells, marks) in enumerate(rows):
        yield [index, *cells, *marks, *[""] * (width - len(marks))]

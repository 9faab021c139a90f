"""Reads a table with a row for each repetition: a clip's name, and a start and end in frames or seconds."""

from collections.abc import Callable

from replab_datasets.formats.reading.imported import ImportBuilder, split_in
from replab_datasets.formats.reading.mention import Interval, Mention
from replab_datasets.formats.reading.metadata import NAME_COLUMNS
from replab_datasets.formats.reading.table import Cells, Row, Table, has_columns
from replab_datasets.formats.writing.spreadsheet import unescape_cell
from replab_datasets.records import Split

FRAME_COLUMNS = ("name", "start_frame", "end_frame")
SECOND_COLUMNS = ("name", "start_seconds", "end_seconds")


def is_header(cells: Cells) -> bool:
    has_bounds = has_columns(cells, FRAME_COLUMNS[1:]) or has_columns(cells, SECOND_COLUMNS[1:])
    return has_bounds and any(has_columns(cells, [title]) for title in NAME_COLUMNS)


def read_repetitions(table: Table, builder: ImportBuilder) -> None:
    name_column = next(filter(table.has, NAME_COLUMNS))
    default_split = builder.split_of(table.name, otherwise=Split.TRAIN)
    mentions: dict[tuple[str, Split | None], Mention] = {}
    for row in table:
        written = unescape_cell(row.text(name_column, required=True))
        split = split_in(row) or builder.options.split
        mention = mentions.get((written, split))
        if mention is None:
            mention = mentions[written, split] = Mention(
                written, row.place, split, default_split=default_split
            )
        _, label = builder.action_in(row, "action")
        # Frames are exact, so they go before seconds where a row has both.
        frames = bounds_in(row, "start_frame", "end_frame", row.whole)
        bounds = frames or bounds_in(row, "start_seconds", "end_seconds", row.seconds)
        if bounds is None:
            continue
        in_seconds = frames is None
        if mention.intervals and mention.in_seconds != in_seconds:
            raise row.error("start_frame", f"{written} has some rows in frames and some in seconds.")
        mention.in_seconds = in_seconds
        mention.intervals.append(Interval(*bounds, label, row.whole("pose1"), row.whole("pose2")))
    for mention in mentions.values():
        mention.makes_clip = builder.tables_make_clips and not mention.in_seconds
        builder.mentions.append(mention)


def bounds_in(
    row: Row, start_column: str | int, end_column: str | int, value_in: Callable[[str | int], float | None]
) -> tuple[float, float] | None:
    """None where both cells are empty."""
    start, end = value_in(start_column), value_in(end_column)
    if start is None and end is None:
        return None
    if start is None or end is None:
        raise row.error(start_column if start is None else end_column, "the cell has no number.")
    if end < start:
        raise row.error(end_column, f"the repetition ends at {end:g}, before its start at {start:g}.")
    return start, end

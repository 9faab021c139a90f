"""Reads ELAN's tab-delimited export: with a column for each tier and a header, or with a row for each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from replab_core.errors import UserError
from replab_datasets.actions import spelling_key
from replab_datasets.formats.reading.imported import MAX_ACTION_NAME, ImportBuilder, stem_of
from replab_datasets.formats.reading.mention import Interval, Mention
from replab_datasets.formats.reading.repetitions import bounds_in
from replab_datasets.formats.reading.table import Cells, Row, Table, TableFile, has_columns

# ELAN's names for the ways in which it writes a time, of which a table may have several.
_NOTATIONS = {
    "hh:mm:ss.ms": re.compile(r"\d+:\d\d:\d\d[.,]\d+"),
    "ss.msec": re.compile(r"\d+[.,]\d{1,3}"),
    "msec": re.compile(r"\d{1,9}"),
    "timecode": re.compile(r"\d+:\d\d:\d\d[:;]\d\d"),  # at a rate that need not be the video's, so never read
}
_MEDIA_LINE = re.compile(r"#(?P<address>.+) -- offset: (?P<offset>-?\d+)(,.*)?")
_NOT_A_TIER = re.compile(r"(begintime|endtime|duration).*|file|filepath|")


@dataclass(frozen=True)
class _Annotation:
    start: float
    end: float
    tier: str
    value: str
    document: str  # the .eaf file, in an export of several


class _Columns(NamedTuple):
    """Where a row with no header has its values."""

    notation: str  # of `begin` and `end`
    begin: int
    end: int
    annotation: int


def is_header(cells: Cells) -> bool:
    return _notation_in(cells) is not None


def find_plain_table(file: TableFile) -> Table | None:
    """It has no header, so nothing but ELAN's own lines about files may come before its rows."""
    table = file.find(lambda cells: _columns_of(cells) is not None, headed=False)
    others = [cells for cells in table.above if "".join(cells).strip()] if table else []
    return table if all(cells[0].startswith("#") for cells in others) else None


def read_elan(table: Table, builder: ImportBuilder) -> None:
    video = _video_in(table.above, table.name)
    own_name = stem_of(PurePosixPath(table.name).name)
    mentions: dict[str, Mention] = {}
    values: dict[tuple[str, str], str] = {}
    is_after_media_line = False
    for row in table:
        if not "".join(row.cells[1:]).strip():  # In an export of several documents, these lines part them.
            named = _video_in([row.cells], table.name)
            if not is_after_media_line:  # only a document's first media file counts
                video = named or stem_of(row.cells[0].strip().lstrip("#"))
            is_after_media_line = bool(named)
            continue
        is_after_media_line = False
        annotations = _by_tier(row) if table.header else [_plain(row)]
        for annotation in annotations:
            name = video or stem_of(annotation.document) or own_name
            mention = mentions.setdefault(
                name, Mention(name, row.place, in_seconds=True, has_other_events=True)
            )
            # An annotation with no text, or only a number, is one more of the kind before it.
            value = re.sub(r"[\s_#-]*\d+$", "", annotation.value) or values.get((name, annotation.tier), "")
            values[name, annotation.tier] = value
            label = _label(annotation.tier, value, builder)
            mention.intervals.append(Interval(annotation.start, annotation.end, label))
    builder.mentions += mentions.values()


def _video_in(rows: Sequence[Cells], table_name: str) -> str:
    """The first media file of a document is the one that its times belong to."""
    for cells in rows:
        if cells and (match := _MEDIA_LINE.fullmatch(cells[0].strip())):
            if int(match["offset"]):
                raise UserError(
                    f"{table_name} has a media offset, and does not say whether its times include it. Export "
                    "it with the master media's time offset added, and without the header lines."
                )
            return unquote(match["address"].removeprefix("file://"))
    return ""


def _label(tier: str, value: str, builder: ImportBuilder) -> str:
    """People name the action in the annotation or in the tier."""
    knows = builder.vocabulary.knows
    label = tier if not value or (knows(tier) and not knows(value)) else value
    return label[:MAX_ACTION_NAME]


def _notation_in(header: Cells) -> str | None:
    both_bounds = (
        notation
        for notation in ("ss.msec", "hh:mm:ss.ms", "msec")
        if has_columns(header, (f"Begin Time - {notation}", f"End Time - {notation}"))
    )
    return next(both_bounds, None)


def _by_tier(row: Row) -> Iterator[_Annotation]:
    header = row.table.header
    notation = _notation_in(header) or ""
    seconds = partial(_seconds, row, notation)
    bounds = bounds_in(row, f"Begin Time - {notation}", f"End Time - {notation}", seconds)
    if bounds is None:
        return
    tiers = [at for at, title in enumerate(header) if not _NOT_A_TIER.fullmatch(spelling_key(title))]
    filled = [at for at in tiers if row.text(at)]
    # The row of an annotation with no text does not show its tier, so the first is taken.
    for at in filled or tiers[:1]:
        yield _Annotation(*bounds, header[at].strip(), row.text(at), row.text("File"))


def _plain(row: Row) -> _Annotation:
    """The tier, perhaps a participant, each time in each notation, the annotation, and perhaps the file."""
    columns = _columns_of(row.cells)
    if columns is None:
        raise row.error(0, "the row has no begin and end time.")
    seconds = partial(_seconds, row, columns.notation)
    start, end = bounds_in(row, columns.begin, columns.end, seconds) or (0, 0)
    after_times = map(str.strip, row.cells[columns.annotation :])
    document = next((cell for cell in after_times if cell.endswith(".eaf")), "")
    return _Annotation(start, end, row.text(0), row.text(columns.annotation), document)


def _columns_of(cells: Cells) -> _Columns | None:
    """The begin, the end and any duration each take a column per notation, in the same order."""

    def notation_of(cell: str) -> str:
        return next((name for name, pattern in _NOTATIONS.items() if pattern.fullmatch(cell.strip())), "")

    if len(cells) < 4 or not cells[0].strip() or notation_of(cells[0]):
        return None
    first = 1 if notation_of(cells[1]) else 2  # after the participant, if there is a column for one
    notations = list(takewhile(bool, map(notation_of, cells[first : first + 3 * len(_NOTATIONS)])))
    if not notations or notations[0] == "timecode" or notations[0] not in notations[1:]:
        return None
    width = notations.index(notations[0], 1)  # the end starts where the first notation comes again
    begin, end, duration = (notations[at : at + width] for at in (0, width, 2 * width))
    # What looks like a duration is the annotation, if no cell follows it.
    has_duration = duration == begin and first + 3 * width < len(cells)
    annotation = first + width * (3 if has_duration else 2)
    if end != begin or annotation >= len(cells):
        return None
    return _Columns(notations[0], begin=first, end=first + width, annotation=annotation)


def _seconds(row: Row, notation: str, column: str | int) -> float | None:
    if notation != "msec":
        return row.seconds(column)
    milliseconds = row.whole(column)
    return None if milliseconds is None else milliseconds / 1000

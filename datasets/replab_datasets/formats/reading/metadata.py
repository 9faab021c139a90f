"""Reads `metadata.csv`: a row for each clip, whose other columns become its fields."""

import re
from dataclasses import replace

from replab_core.errors import UserError
from replab_datasets.actions import spelling_key
from replab_datasets.formats.fields import MAX_FIELDS, field_name, is_reserved
from replab_datasets.formats.reading.imported import ImportBuilder, split_in
from replab_datasets.formats.reading.mention import Mention
from replab_datasets.formats.reading.table import Cells, Row, Table, has_columns
from replab_datasets.formats.writing.spreadsheet import unescape_cell
from replab_datasets.records import Split

COLUMNS = ("file_name",)
NAME_COLUMNS = ("file_name", "file", "path", "video", "clip", "name")

_OWN_COLUMNS = ("split", "occurrence", "action", "count")
_OF_REPETITIONS = re.compile(r"l1|(start|end)(frame|seconds)?")


def is_header(cells: Cells) -> bool:
    return has_columns(cells, COLUMNS) and not _holds_marks(cells)


def could_be_header(cells: Cells) -> bool:
    """With another title for the column of names. Asked only where such a table is expected."""
    has_name = any(has_columns(cells, [title]) for title in NAME_COLUMNS)
    titles = [cell for cell in cells if cell.strip()]
    return has_name and len(titles) > 1 and not _holds_marks(cells)


def _holds_marks(cells: Cells) -> bool:
    return any(_OF_REPETITIONS.fullmatch(spelling_key(title)) for title in set(cells))


def read_metadata(table: Table, builder: ImportBuilder) -> None:
    name_column = next(filter(table.has, NAME_COLUMNS))
    columns = _field_columns(table, name_column, builder)
    makes_clips = (table.has("action") or table.has("count")) and builder.tables_make_clips
    folder = builder.folder_of(table.name)
    default_split = builder.split_of(table.name, otherwise=Split.TRAIN)
    for row in table:
        written = unescape_cell(row.text(name_column, required=True))
        _, spelling = builder.action_in(row, "action")
        builder.mentions.append(
            Mention(
                f"{folder}/{written}" if folder else written,
                row.place,
                split=split_in(row),
                occurrence=row.whole("occurrence"),
                action=unescape_cell(spelling),
                fields={name: value for name, at in columns.items() if (value := _value(row, at))},
                count=row.whole("count"),
                makes_clip=makes_clips,
                default_split=default_split,
            )
        )


def _field_columns(table: Table, name_column: str, builder: ImportBuilder) -> dict[str, int]:
    taken = {table.position(title) for title in (name_column, *_OWN_COLUMNS)}
    columns: dict[str, int] = {}
    for at, title in enumerate(table.header):
        if at in taken or not title.strip() or title.lower().startswith("unnamed:"):
            continue
        try:
            name = field_name(unescape_cell(title))
        except UserError as error:
            raise UserError(f"{table.name}, column {at + 1}: {error}") from error
        if is_reserved(name):
            builder.note("Columns renamed, since every clip has that already", f"{name} → {name}_field")
            name = f"{name}_field"
        if columns.setdefault(name, at) != at:
            raise UserError(f"{table.name} has two columns called {name}. Keep one.")
    if len(columns) > MAX_FIELDS:
        raise UserError(f"{table.name} has {len(columns):,} columns of fields; the limit is {MAX_FIELDS}.")
    return columns


def _value(row: Row, at: int) -> str:
    """A cell of notes may have several lines."""
    cell = row.cells[at] if at < len(row.cells) else ""
    if not cell.isprintable():
        row = replace(row, cells=[" ".join(each.split()) for each in row.cells])
    return unescape_cell(row.text(at))

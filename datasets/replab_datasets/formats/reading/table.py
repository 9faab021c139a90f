"""The one reader of tables: CSV with commas, semicolons or tabs, and .xlsx, as people save them."""

import csv
import math
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from replab_core.errors import UserError
from replab_datasets.actions import spelling_key
from replab_datasets.formats.reading.workbook import sheets_of

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_TABLE_BYTES = 2 * 1024**3
MAX_ROWS = 2_000_000
MAX_ROW_LENGTH = 500_000  # characters; 20,000 marks take a third of that
MAX_TEXT = 255
MAX_WHOLE = 100_000_000
HEADER_WITHIN = 50

_NO_VALUE = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none"})
_END = "\uffff"  # no text holds this character
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_CLOCK_TIME = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):(\d\d(?:[.,]\d+)?)", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

Cells = Sequence[str]
Column = str | int
"""A column's title, in any letter case and punctuation, or its position from 0."""


class _Unsplittable(UserError):
    """With this delimiter, at least."""


@dataclass(frozen=True)
class Table:
    """Iterate over it for the rows under the header. They are read as they are asked for."""

    name: str
    header: Cells
    above: Sequence[Cells]  # the rows before it, such as a title
    decimal_comma: bool
    _cells: Callable[[], Iterator[Cells]]
    _positions: dict[str, int | None] = field(default_factory=dict)

    @property
    def first_row(self) -> int:
        """As a spreadsheet numbers it."""
        return len(self.above) + bool(self.header) + 1

    def has(self, column: str) -> bool:
        return self.position(column) is not None

    def position(self, column: str) -> int | None:
        if column not in self._positions:
            found = [
                at for at, title in enumerate(self.header) if spelling_key(title) == spelling_key(column)
            ]
            if len(found) > 1:
                raise UserError(f"{self.name} has {len(found)} columns called {column}. Keep one.")
            self._positions[column] = found[0] if found else None
        return self._positions[column]

    def __iter__(self) -> Iterator[Row]:
        width = len(self.header)
        for number, cells in enumerate(islice(self._cells(), self.first_row - 1, None), self.first_row):
            if number > MAX_ROWS:
                raise UserError(f"{self.name} has more than {MAX_ROWS:,} rows, which is the limit.")
            if not "".join(cells).strip() or cells == self.header:
                continue
            row = Row(self, number, cells)
            if width and any(map(str.strip, cells[width:])):
                raise row.error(width, "the row has more cells than the header.")
            yield row


@dataclass(slots=True)
class Row:
    """Each getter gives "" or None for an empty cell or a column that the table lacks."""

    table: Table
    number: int  # as a spreadsheet shows it
    cells: Cells

    @property
    def place(self) -> str:
        return f"{self.table.name}, row {self.number}"

    def error(self, column: Column, problem: str) -> UserError:
        if isinstance(column, int):
            title = self.table.header[column].strip() if column < len(self.table.header) else ""
            column = title or column + 1
        return UserError(f"{self.place}, column {column}: {problem}")

    def text(self, column: Column, required: bool = False) -> str:
        at = column if isinstance(column, int) else self.table.position(column)
        text = self.cells[at].strip() if at is not None and at < len(self.cells) else ""
        if required and not text:
            raise self.error(column, "the cell is empty.")
        if len(text) > MAX_TEXT:
            raise self.error(column, f"the cell has {len(text):,} characters; the limit is {MAX_TEXT}.")
        if _CONTROL.search(text):
            raise self.error(column, "the cell holds a line break or another control character.")
        return text if text.isascii() else unicodedata.normalize("NFC", text)  # macOS spells é in two parts

    def decimal(self, column: Column) -> float | None:
        text = self.text(column).replace("−", "-")
        if text.casefold() in _NO_VALUE:
            return None
        value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
        if not math.isfinite(value):
            raise self.error(column, f"“{text}” is not a number.")
        if "," in text and not self.table.decimal_comma:
            self._refuse_thousands(column, text)
        return value

    def seconds(self, column: Column) -> float | None:
        """`75.5`, `1:15.5` or `0:01:15.5`."""
        if match := _CLOCK_TIME.fullmatch(self.text(column)):
            hours, minutes, seconds = match.groups("0")
            return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        return self.decimal(column)

    def whole(self, column: Column) -> int | None:
        """A count or a frame number: `12` or `12.0`, and never below 0."""
        # Plain digits first: a table of marks has millions of them.
        text = self.cells[column] if type(column) is int and column < len(self.cells) else self.text(column)
        if text.isascii() and text.isdigit() and len(text) < 9:  # and so below MAX_WHOLE
            return int(text)
        value = self.decimal(column)
        if value is None:
            return None
        text = text.strip()
        self._refuse_thousands(column, text)
        if not value.is_integer() or not 0 <= value <= MAX_WHOLE:
            raise self.error(column, f"“{text}” is not a whole number from 0 to {MAX_WHOLE:,}.")
        return int(value)

    def _refuse_thousands(self, column: Column, text: str) -> None:
        if _MAYBE_THOUSANDS.fullmatch(text):
            thousands, fraction = re.sub("[.,]", "", text), float(text.replace(",", "."))
            raise self.error(column, f"“{text}” could be {thousands} or {fraction:g}. Write one of those.")


def has_columns(cells: Cells, columns: Iterable[str]) -> bool:
    return set(map(spelling_key, columns)) <= set(map(spelling_key, set(cells)))


def read_table(path: Path, columns: Sequence[str], shown_as: str = "") -> Table:
    """The table whose header has at least `columns`. Messages call the file `shown_as`."""
    name = shown_as or path.name
    table = find_table(path, name, lambda cells: has_columns(cells, columns))
    if table is None:
        raise UserError(f"{name} has no header row with the columns {', '.join(columns)}.")
    return table


def find_table(path: Path, name: str, starts: Callable[[Cells], bool], headed: bool = True) -> Table | None:
    return TableFile(path, name).find(starts, headed)


@dataclass
class _Reading:
    """One way to read a file: with one delimiter, or one of its sheets."""

    rows: Callable[[], Iterator[Cells]]
    decimal_comma: bool = False

    @cached_property
    def top(self) -> list[Cells]:
        top: list[Cells] = []
        with suppress(_Unsplittable):
            top.extend(islice(self.rows(), HEADER_WITHIN))  # keeps the rows before an error
        return top


class TableFile:
    """A file that may hold a table. Its first rows are read once, however many headers are looked for."""

    def __init__(self, path: Path, name: str) -> None:
        if (size := path.stat().st_size) > MAX_TABLE_BYTES:
            raise UserError(
                f"{name} holds {size:,} bytes; the limit for a table is {MAX_TABLE_BYTES // 1024**3} GB."
            )
        self.name = name
        if zipfile.is_zipfile(path):
            self._readings = [_Reading(rows) for rows in sheets_of(path, name)]
        else:
            self._readings = [
                _Reading(partial(_delimited, path, name, delimiter), decimal_comma=delimiter == ";")
                for delimiter in ",;\t"
            ]

    def find(self, starts: Callable[[Cells], bool], headed: bool = True) -> Table | None:
        """The table from the first row that `starts` it: its header, or without one its first row of data."""
        for reading in self._readings:
            for at, cells in enumerate(reading.top):
                if starts(cells):
                    return Table(
                        self.name,
                        header=cells if headed else (),
                        above=reading.top[:at],
                        decimal_comma=reading.decimal_comma,
                        _cells=reading.rows,
                    )
        return None


def _delimited(path: Path, name: str, delimiter: str) -> Iterator[Cells]:
    length = 0  # of the row being read, which a quoted cell can spread over several lines

    def lines() -> Iterator[str]:
        nonlocal length
        while line := file.readline(MAX_ROW_LENGTH + 1):
            length += len(line)
            if length > MAX_ROW_LENGTH:
                raise UserError(
                    f"{name} has a row of over {MAX_ROW_LENGTH:,} characters, which is the limit."
                )
            yield line
        # A quote that is left open swallows this line, and so shows itself. The reader's strict mode would
        # find it too, but refuses a space after a closing quote.
        yield _END

    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
        try:
            for number, cells in enumerate(reader, 1):
                length = 0
                if not cells or not cells[-1].endswith(_END):
                    yield cells
                elif cells != [_END]:
                    raise _Unsplittable(f"{name}, row {number}: a quotation mark is never closed.")
        except UnicodeDecodeError as error:
            raise UserError(f"{name} is not UTF-8 text. Save it as “CSV UTF-8” or as .xlsx.") from error
        except csv.Error as error:
            raise _Unsplittable(f"{name}, line {reader.line_num}: {error}. Is a quote left open?") from error

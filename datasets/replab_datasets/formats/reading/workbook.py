"""The rows of an .xlsx workbook's sheets, as text."""

import datetime
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from xml.parsers import expat

lazy from openpyxl import load_workbook
lazy from openpyxl.utils import column_index_from_string

from replab_core.errors import UserError
from replab_datasets.formats.reading.archive import MAX_GROWTH

MAX_SHEETS = 50
MAX_COLUMNS = 16_384  # as in Excel
MAX_UNPACKED_BYTES = 2 * 1024**3
ALWAYS_ALLOWED_BYTES = 4 * 1024**2

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")

Rows = Callable[[], Iterator[list[str]]]


def sheets_of(path: Path, name: str) -> list[Rows]:
    with _naming_damage(name), zipfile.ZipFile(path) as archive:
        limit = min(MAX_UNPACKED_BYTES, max(ALWAYS_ALLOWED_BYTES, path.stat().st_size * MAX_GROWTH))
        if sum(part.file_size for part in archive.infolist()) > limit:
            raise UserError(
                f"{name} unpacks to more than {limit // 1024**2:,} MB. The limit for a workbook is "
                f"{MAX_GROWTH} times its size, and {MAX_UNPACKED_BYTES // 1024**3} GB."
            )
        sheets = [part for part in archive.namelist() if _SHEET.fullmatch(part)]
        widths = [_filled_width(archive, sheet, name) for sheet in sheets]
    width = max([1, *widths])
    return [partial(_rows, path, name, index, width) for index in range(min(len(sheets), MAX_SHEETS))]


def _filled_width(archive: zipfile.ZipFile, sheet: str, name: str) -> int:
    """Up to the last column with a value.

    openpyxl holds a row whole before anything can count its cells, and pads it to its last styled one.
    """
    cells = column = width = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal cells, column, width
        tag = tag.rpartition(":")[2]
        if tag == "c":  # a cell, whose `r` is an address such as B7
            letters = attributes.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) if letters else column + 1
            cells += 1
            if cells > MAX_COLUMNS:
                raise UserError(f"{name} has a row of more than {MAX_COLUMNS:,} cells, which is the limit.")
        elif tag in ("v", "is"):  # a value, or an inline string
            width = max(width, column)
        elif tag == "row":
            cells = column = 0

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with archive.open(sheet) as file:
        parser.ParseFile(file)
    return width


def _rows(path: Path, name: str, index: int, width: int) -> Iterator[list[str]]:
    with _naming_damage(name), path.open("rb") as file:
        sheet = load_workbook(file, read_only=True, data_only=True).worksheets[index]
        sheet.reset_dimensions()  # some programs write wrong ones, which would cut the table short
        for values in sheet.iter_rows(max_col=width, values_only=True):
            is_empty = values.count(None) == len(values)
            yield [] if is_empty else [_cell_text(value) for value in values]


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # openpyxl lets every error of zipfile and the XML parser through
        raise UserError(f"{name} is not a readable .xlsx workbook ({error}).") from error

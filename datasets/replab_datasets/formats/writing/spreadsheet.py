"""Writing tables, so that users' text stays text when a spreadsheet opens them."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def starts_like_formula(text: str) -> bool:
    return text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_STARTS)


def escape_cell(value: object) -> object:
    """A cell for a table meant for people. Numbers stay numbers."""
    return f"'{value}" if isinstance(value, str) and starts_like_formula(value) else value


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and starts_like_formula(text[1:]) else text


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """A table for programs: every cell as it is, and None as an empty one."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def csv_for_people(rows: Iterable[Iterable[object]]) -> bytes:
    """Escaped, and with the byte-order mark that Excel needs to read UTF-8."""
    text = io.StringIO()
    # Text is always quoted: a spreadsheet that splits at semicolons would find a formula after one.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(escape_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")

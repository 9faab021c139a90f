"""Workbooks that no spreadsheet library would write."""

import io
import zipfile

import openpyxl


def workbook(path, table, *rows):
    """An .xlsx of a table with commas, with these pieces of XML after its rows."""
    book = openpyxl.Workbook()
    for line in table.splitlines():
        book.active.append(line.split(","))
    plain = io.BytesIO()
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            before, end, after = source.read(name).partition(b"</sheetData>")
            with target.open(name, "w") as part:
                part.writelines([before, *(rows if end else ()), end, after])
    return path


def styled_empty_rows(number):
    return [b'<row r="%d"><c r="XFD%d" s="0"/></row>' % (row, row) for row in range(4, 4 + number)]

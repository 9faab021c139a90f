import csv
import io
import re

import openpyxl
import pytest

from replab_core.errors import UserError
from replab_datasets.formats.reading import table
from replab_datasets.formats.reading.reader import read
from replab_datasets.formats.reading.table import read_table
from replab_datasets.formats.reading.workbook import sheets_of
from replab_datasets.formats.writing.spreadsheet import csv_for_people
from tests.support.tables import COUNTIX, REPCOUNT, write
from tests.support.workbooks import styled_empty_rows, workbook

AS_PEOPLE_SAVE_IT = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "upper-case header": lambda text: text.split("\n")[0].upper() + text[text.index("\n") :],
    "stray spaces": lambda text: text.replace(",", " , "),
    "quotes and spaces": lambda text: re.sub(r"[^,\n]+", r' "\g<0>" ', text),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "title": lambda text: 'Labels, "final"; second try\n\n' + text,
    "whole numbers as decimals": lambda text: text.replace(",12", ",12.0"),
    "repeated header": lambda text: text + text.split("\n")[0],
}


@pytest.mark.parametrize("clean", [REPCOUNT, COUNTIX], ids=["repcount", "countix"])
@pytest.mark.parametrize("change", AS_PEOPLE_SAVE_IT)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, clean, change):
    expected = read(write(tmp_path / "clean/train.csv", clean)).collection
    assert len(expected.clips) == 2
    assert read(write(tmp_path / "train.csv", AS_PEOPLE_SAVE_IT[change](clean))).collection == expected


def test_a_workbook_reads_like_a_clean_table_whichever_sheet_holds_it(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    sheet.append(["Our labels"])
    for cells in csv.reader(io.StringIO(REPCOUNT)):
        sheet.append([float(cell) if cell.isdigit() else cell or None for cell in cells])
    workbook.save(tmp_path / "train.xlsx")
    assert (
        read(tmp_path / "train.xlsx").collection == read(write(tmp_path / "train.csv", REPCOUNT)).collection
    )


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("abc", "“abc” is not a number"),
        ("12.5", "not a whole number"),
        ("-3", "not a whole number"),
        ("1e999", "not a number"),
        ("1.000", "could be 1000 or 1"),
        ('"1,020"', "could be 1020 or 1.02"),
    ],
)
def test_a_bad_or_ambiguous_cell_is_named_by_file_row_and_column(tmp_path, cell, problem):
    path = write(tmp_path / "train.csv", "A title\n" + REPCOUNT.replace("5,12", f"5,{cell}"))
    with pytest.raises(UserError, match=f"^train.csv, row 4, column L2: .*{problem}"):
        read(path)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "not a known table"),
        (REPCOUNT.encode("utf-16"), "not UTF-8"),
        (REPCOUNT.replace("b.mp4", '"b.mp4').encode(), "row 3: a quotation mark is never closed"),
        (REPCOUNT.replace("12,,", "12,,,7").encode(), "more cells than the header"),
        (REPCOUNT.replace("b.mp4", "").encode(), "column name: the cell is empty"),
        (REPCOUNT.replace("b.mp4", "b\0").encode(), "control character"),
        (REPCOUNT.replace("L4", "Count").encode(), "2 columns called count"),
        (REPCOUNT.replace("name", "file").encode(), "no column called name"),
        (REPCOUNT.split("\n")[0].encode(), "no rows"),
    ],
)
def test_a_broken_table_gives_one_line_with_its_name_and_the_cause(tmp_path, content, problem):
    (tmp_path / "train.csv").write_bytes(content)
    with pytest.raises(UserError, match=f"^train.csv.*{problem}[^\n]*$"):
        read(tmp_path / "train.csv")


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_TABLE_BYTES", 20)
    with pytest.raises(UserError, match="the limit for a table"):
        read_table(write(tmp_path / "train.csv", REPCOUNT), ["name"])


def test_a_table_for_people_keeps_formulas_as_text_and_numbers_as_numbers():
    written = csv_for_people([["=1+1", " @x", "-abc", "\tx", "a;=1", -3, "squat"]]).decode("utf-8-sig")
    assert written == """"'=1+1","' @x","'-abc","'\tx","a;=1",-3,"squat"\r\n"""


@pytest.mark.parametrize(
    ("cells", "problem"),
    [(20_000, "a row of more than 16,384 cells"), (2_000_000, "unpacks to more than 4 MB")],
)
def test_a_workbook_with_an_endless_row_is_refused(tmp_path, cells, problem):
    with pytest.raises(UserError, match=problem):
        read(workbook(tmp_path / "train.xlsx", REPCOUNT, b"<row>", b"<c/>" * cells, b"</row>"))


@pytest.mark.parametrize("cell", [",", '"\n",'])
def test_a_table_with_an_endless_row_is_refused(tmp_path, cell):
    with pytest.raises(UserError, match="a row of over 500,000 characters"):
        read(write(tmp_path / "train.csv", REPCOUNT + cell * 600_000))


def test_a_workbooks_rows_end_at_its_last_value_and_not_at_its_last_style(tmp_path):
    path = workbook(tmp_path / "train.xlsx", REPCOUNT, *styled_empty_rows(3))
    (rows,) = sheets_of(path, path.name)
    assert [len(cells) for cells in rows()] == [8, 8, 8, 0, 0, 0]

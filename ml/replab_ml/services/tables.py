"""A leaderboard or a sweep as a file for a paper or a spreadsheet, with all that its page says."""

from collections.abc import Sequence
from dataclasses import dataclass

from replab_datasets.formats.releases.card import markdown_text
from replab_datasets.formats.writing.spreadsheet import csv_for_people
from replab_datasets.models import Release
from replab_ml.latex import latex_tables
from replab_ml.models import RunKind, Sweep
from replab_ml.protocols import Protocol
from replab_ml.services.caveats import RAN_ELSEWHERE, release_warnings, split_note
from replab_ml.services.leaderboards import Figure, Row, leaderboard
from replab_ml.services.sweeps import sweep_table

TABLE_TYPES = {"csv": "text/csv", "md": "text/markdown", "tex": "application/x-tex"}
_HEADER = ("Rank", "Method", "Seeds", "MAE", "OBO", "Usable clips", "MAE usable", "OBO usable")
_FIGURES = ("MAE", "OBO", "MAE usable", "OBO usable")
_LATEX_WIDTHS = (0.075, 0.27, 0.08, 0.12, 0.12, 0.09, 0.12, 0.12)


@dataclass(frozen=True)
class _Line:
    row: Row
    title: str
    remarks: list[str]


def leaderboard_file(release: Release, protocol: Protocol, suffix: str) -> bytes:
    board = leaderboard(release, protocol)
    lines = [_line(row, row.title) for row in (*board.entries, *board.transfers)]
    return _file(release, protocol, str(release), lines, suffix)


def sweep_file(sweep: Sweep, suffix: str) -> bytes:
    lines = []
    for each in sweep_table(sweep):
        if each.row:
            validation = [f"validation {metric} {value:.3f}" for metric, value in each.validation.items()]
            lines.append(_line(each.row, each.title, each.row.name, *validation))
    return _file(sweep.release, Protocol.BLIND, f"{sweep.title}, on {sweep.release}", lines, suffix)


def _line(row: Row, title: str, *remarks: str) -> _Line:
    if row.run["kind"] == RunKind.UPLOADED:
        title = f"{title} ({RAN_ELSEWHERE})"
    origin = [f"trained on {row.trained_on or 'other data'}"] if row.run["kind"] == RunKind.EVALUATED else []
    warnings = [warning for warning in row.warnings if warning != RAN_ELSEWHERE]
    return _Line(row, title, [*remarks, *origin, *warnings])


def _file(release: Release, protocol: Protocol, subject: str, lines: Sequence[_Line], suffix: str) -> bytes:
    notes = [f"Split: {split_note(release)}.", *release_warnings(release)]
    if protocol == Protocol.ORACLE:
        notes.insert(0, "This protocol uses the true count.")
    if suffix == "csv":
        return _csv(lines, (str(release), protocol.value), " ".join(notes))
    legend = "Under each score are its standard deviation over any seeds, and its 95% interval over clips."
    caption = " ".join([f"{subject} under the {protocol} protocol.", *notes, legend])
    rows = list(map(_cells_for_reading, lines))
    if suffix == "tex":
        return latex_tables(caption, _HEADER, rows, _LATEX_WIDTHS).encode()
    table = [_HEADER, ["---"] * len(_HEADER), *rows]
    written = [" | ".join("<br>".join(map(markdown_text, cell.split("\n"))) for cell in row) for row in table]
    return "\n".join([markdown_text(caption), "", *(f"| {row} |" for row in written), ""]).encode()


def _figures(row: Row) -> list[Figure | None]:
    """In the order of `_FIGURES`."""
    return [row.all["mae"], row.all["obo"], row.usable["mae"], row.usable["obo"]]


def _cells(line: _Line, method: str, figures: Sequence[str]) -> list[str]:
    row, (mae, obo, usable_mae, usable_obo) = line.row, figures
    seeds, usable = str(len(row.runs)), str(row.usable["clips"])
    return [str(row.rank or ""), method, seeds, mae, obo, usable, usable_mae, usable_obo]


def _cells_for_reading(line: _Line) -> list[str]:
    def cell(figure: Figure | None) -> str:
        if figure is None:
            return ""
        spread = [] if figure.spread is None else [f"±{figure.spread:.3f}"]
        interval = ["{:.2f}–{:.2f}".format(*figure.interval)] if figure.interval else []
        return "\n".join([f"{figure.mean:.3f}", *spread, *interval])

    f1 = [f"cycle F1 {line.row.all['f1'].mean:.3f}"] if line.row.all["f1"] else []
    method = "\n".join(filter(None, [line.title, "; ".join([*line.remarks, *f1])]))
    return _cells(line, method, list(map(cell, _figures(line.row))))


def _csv(lines: Sequence[_Line], source: tuple[str, str], notes: str) -> bytes:
    def number(value: float | None) -> str:
        return "" if value is None else f"{value:.3f}"

    extra = [f"{figure} {part}" for figure in _FIGURES for part in ("spread", "low", "high")]
    rows = [[*_HEADER, "Release", "Protocol", "Cycle F1", *extra, "Remarks", "Notes"]]
    for line in lines:
        figures, f1 = _figures(line.row), line.row.all["f1"]
        cells = _cells(line, line.title, [number(figure.mean if figure else None) for figure in figures])
        cells += [*source, number(f1.mean if f1 else None)]
        for figure in figures:
            low, high = figure.interval if figure and figure.interval else (None, None)
            cells += map(number, (figure.spread if figure else None, low, high))
        rows.append([*cells, "; ".join(line.remarks), notes])
    return csv_for_people(rows)

"""A leaderboard as a file for a paper or a spreadsheet."""

import re
from collections.abc import Sequence

from replab_datasets.formats.releases.card import markdown_text
from replab_datasets.formats.writing.spreadsheet import csv_for_people
from replab_datasets.models import Release
from replab_ml.models import RunKind
from replab_ml.protocols import Protocol
from replab_ml.services.leaderboards import Entry, leaderboard

TABLE_TYPES = {"csv": "text/csv", "md": "text/markdown", "tex": "application/x-tex"}
_HEADER = ("Rank", "Method", "Seeds", "MAE", "OBO", "Usable clips", "MAE usable", "OBO usable")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}


def leaderboard_file(release: Release, protocol: Protocol, suffix: str) -> bytes:
    rows = [_row(entry) for entry in leaderboard(release, protocol).entries]
    if suffix == "csv":
        header = (*_HEADER, "Release", "Protocol")
        return csv_for_people([header, *((*row, str(release), protocol.value) for row in rows)])
    caption = f"{release} under the {protocol} protocol"
    caption += ", which uses the true count" * (protocol == Protocol.ORACLE)
    caption += ", on synthetic clips" * release.dataset.synthetic
    caption += "." if release.official_split else ". Not an official split."
    return (_markdown if suffix == "md" else _latex)(caption, rows).encode()


def _row(entry: Entry) -> tuple[str, ...]:
    def figures(score: dict) -> list[str]:
        return [f"{score[metric].mean:.3f}" if score[metric] else "" for metric in ("mae", "obo")]

    title = entry.title + " (ran elsewhere)" * (entry.run["kind"] == RunKind.UPLOADED)
    usable = (str(entry.usable["clips"]), *figures(entry.usable))
    return (str(entry.rank or ""), title, str(len(entry.runs)), *figures(entry.all), *usable)


def _markdown(caption: str, rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(markdown_text, row))} |" for row in (_HEADER, ["---"] * len(_HEADER), *rows)]
    return "\n".join([markdown_text(caption), "", *lines, ""])


def _latex(caption: str, rows: Sequence[Sequence[str]]) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\~^<>|&%$#_{}]", lambda found: _LATEX.get(found[0], f"\\{found[0]}"), cell)

    header, *body = [" & ".join(map(text, row)) + r" \\" for row in (_HEADER, *rows)]
    opening = (r"\begin{table}", rf"\caption{{{text(caption)}}}", r"\begin{tabular}{rlrrrrrr}", r"\hline")
    return "\n".join([*opening, header, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}", ""])

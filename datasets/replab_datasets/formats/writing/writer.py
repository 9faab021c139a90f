"""Writes a release in any format, with its card, manifest, Croissant metadata and checksums."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from replab_core.digest import sha256_of
from replab_core.errors import UserError
from replab_datasets.formats.releases.card import Edition, markdown_card
from replab_datasets.formats.releases.charts import charts
from replab_datasets.formats.releases.croissant import croissant
from replab_datasets.formats.writing import dialects
from replab_datasets.formats.writing.countix import write_countix
from replab_datasets.formats.writing.exporting import ExportOptions, Output, Writing
from replab_datasets.formats.writing.native import write_native
from replab_datasets.formats.writing.pose_layout import PoseLayout
from replab_datasets.formats.writing.repcount import write_repcount
from replab_datasets.formats.writing.sinks import sink
from replab_datasets.formats.writing.ucfrep import write_ucfrep


@dataclass(frozen=True)
class Format:
    summary: str
    write: Callable[[Writing], Output]
    is_pose_layout: bool = False


def _pose_format(summary: str, layout: PoseLayout) -> Format:
    return Format(f"For PoseRAC's tools, with {summary}.", layout.write, is_pose_layout=True)


FORMATS = {
    "countix-fitness-pose": _pose_format(
        "its eight fitness actions", PoseLayout(dialects.COUNTIX_FITNESS_POSE)
    ),
    "repcount-pose": _pose_format("RepCount's eight actions", PoseLayout(dialects.REPCOUNT_POSE, "others")),
    "ucfrep-pose": _pose_format("five of UCFRep's actions", PoseLayout(dialects.UCFREP_POSE)),
    "repcount": Format("Counts and cycles, in a table for each split.", write_repcount),
    "ucfrep": Format("Cycle bounds, in a MATLAB file for each clip.", write_ucfrep),
    "countix": Format("YouTube ids, spans and counts.", write_countix),
    "replab": Format("Everything, as JSON Lines and safetensors.", write_native),
}


@dataclass(frozen=True)
class Written:
    clips: int
    files: int
    notes: list[str]
    """What the format could not hold."""


def find_format(name: str, options: ExportOptions) -> Format:
    if name not in FORMATS:
        raise UserError(f"There is no format called {name}. The formats are: {', '.join(FORMATS)}.")
    if options.key_frames and not FORMATS[name].is_pose_layout:
        raise UserError(f"The format {name} has no key frames. Only the three pose formats have them.")
    return FORMATS[name]


def write(writing: Writing, edition: Edition, format_name: str, target: Path) -> Written:
    """`target` is a new or empty folder, or a new .zip file."""
    chosen = find_format(format_name, writing.options)
    checksums: dict[str, str] = {}
    with sink(target) as put:

        def add(output: Output) -> None:
            for path, content in output:
                put(path, content)
                checksums[path] = sha256_of(content)

        add(chosen.write(writing))
        if not writing.written:
            raise UserError(_nothing_fits(writing, edition, format_name))
        add(_documents(writing, edition, format_name, dict(checksums)))
        put("SHA256SUMS", "".join(f"{checksums[path]}  {path}\n" for path in sorted(checksums)).encode())
    return Written(writing.written, len(checksums) + 1, writing.notes())


def _nothing_fits(writing: Writing, edition: Edition, format_name: str) -> str:
    lacks_action = any("lacks that action" in what for what in writing.left_out)
    advice = "Ask for all actions (--all-actions)." if lacks_action else "The format replab holds everything."
    return f"The format {format_name} can hold no clip of {edition}. {writing.notes()[0]} {advice}"


def _documents(writing: Writing, edition: Edition, format_name: str, checksums: dict[str, str]) -> Output:
    snapshot = writing.snapshot
    manifest = {
        "made_by": "RepLab",
        "release": str(edition),
        "sha256": edition.sha256,
        "format": format_name,
        "options": asdict(writing.options),
        **snapshot.header(),
        "clips": writing.written,
        "left_out": [{"what": what, "clips": clips} for what, clips in writing.left_out.items()],
        "renamed": writing.renamed,
        "missing_videos": [f"{clip.split}/{clip.name}" for clip in snapshot.clips if not clip.video],
    }
    yield "manifest.json", _json(manifest)
    yield "croissant.json", _json(croissant(edition, snapshot.about, checksums, writing.columns))
    yield "README.md", markdown_card(edition, snapshot.about, format_name, writing.notes()).encode()
    for name, (_, svg) in charts(edition.summary).items():
        yield f"charts/{name}.svg", svg.encode()


def _json(value: object) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, indent=1)}\n".encode()

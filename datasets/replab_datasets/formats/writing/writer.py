"""Writes a release in any format, with its card, manifest, Croissant metadata and checksums."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from replab_core.digest import sha256_of
from replab_core.errors import UserError
from replab_datasets.formats.releases.card import Edition, entrants_card, markdown_card
from replab_datasets.formats.releases.charts import charts
from replab_datasets.formats.releases.croissant import croissant
from replab_datasets.formats.releases.hub import card_header, citation
from replab_datasets.formats.writing import dialects
from replab_datasets.formats.writing.countix import write_countix
from replab_datasets.formats.writing.exporting import ExportOptions, Output, Writing
from replab_datasets.formats.writing.huggingface import write_huggingface
from replab_datasets.formats.writing.native import write_native
from replab_datasets.formats.writing.outsiders import for_entrants
from replab_datasets.formats.writing.pose_layout import PoseLayout
from replab_datasets.formats.writing.quva import write_quva
from replab_datasets.formats.writing.repcount import write_repcount
from replab_datasets.formats.writing.repetitions import write_repetitions
from replab_datasets.formats.writing.sinks import sink
from replab_datasets.formats.writing.ucfrep import write_ucfrep

WITHDRAWN = "Clips withdrawn from the release, so that the rest no longer has its hash"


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
    "quva": Format("The end of each cycle, in an array for each clip.", write_quva),
    "repetitions": Format("A table with a row for each repetition, and one of clips.", write_repetitions),
    "huggingface": Format("For Hugging Face's hub and datasets.load_dataset.", write_huggingface),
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
    if options.for_entrants and name != "replab":
        raise UserError("An export for entrants has the format replab.")
    return FORMATS[name]


def write(writing: Writing, edition: Edition, format_name: str, target: Path) -> Written:
    """`target` is a new or empty folder, or a new .zip file."""
    chosen = find_format(format_name, writing.options)
    if writing.options.for_entrants:
        writing.snapshot = for_entrants(writing.snapshot)
        # The release's own hash would let an entrant check a guess at the test labels.
        edition = replace(edition, sha256=sha256_of(writing.snapshot.to_bytes()), summary={})
    if edition.withdrawn:
        writing.left_out[WITHDRAWN] = list(edition.withdrawn)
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
    reasons = " ".join(writing.notes()[:2])
    return f"The format {format_name} can hold no clip of {edition}. {reasons} {advice}"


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
        "withdrawn": edition.withdrawn,
        "renamed": writing.renamed,
        **({"video_paths": writing.video_paths} if writing.video_paths else {}),
        "missing_videos": [f"{clip.split}/{clip.name}" for clip in snapshot.clips if not clip.video],
    }
    yield "manifest.json", _json(manifest)
    yield "croissant.json", _json(croissant(edition, snapshot.about, checksums, writing.columns))
    if writing.options.for_entrants:
        yield "README.md", entrants_card(edition, snapshot.about, writing.notes()).encode()
        return
    card = markdown_card(edition, snapshot.about, format_name, writing.notes())
    if writing.hub_config:
        card = card_header(edition, snapshot.about, writing.hub_config) + card
        yield "CITATION.cff", citation(edition, snapshot.about)
    yield "README.md", card.encode()
    for name, (_, svg) in charts(edition.summary).items():
        yield f"charts/{name}.svg", svg.encode()


def _json(value: object) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, indent=1)}\n".encode()

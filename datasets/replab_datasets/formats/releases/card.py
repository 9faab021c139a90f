"""The dataset card. The release's page and an export's README say the same, from these functions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from replab_datasets.audit.codes import CODES
from replab_datasets.formats.releases.charts import charts
from replab_datasets.formats.releases.snapshot import About

NO_CREDIT = "No credit is stated."
NO_LICENCE = "No licence is stated."

# An underscore is markup unless it stands between two letters or digits.
_MARKUP = re.compile(r"([\\`*\[\]<>|#&~!$]|(?<![^\W_])_|_(?![^\W_]))")
# Up to where the backslash goes: after a list item's number, or before a sign that starts the line.
_LINE_START = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[=+:-]))")


@dataclass(frozen=True)
class Edition:
    """What is known of a release beside its content."""

    dataset: str
    number: int
    sha256: str
    published: date
    summary: Mapping[str, Any]
    withdrawn: Sequence[str] = ()  # the clips that were erased since, as SPLIT/NAME

    def __str__(self) -> str:
        return f"{self.dataset}@{self.number}"


def statistics_table(summary: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The header and rows of Table II: videos and events for each action and split."""
    totals = summary["totals"]
    header = ["Action", *(f"{total['split']} {what}" for total in totals for what in ("videos", "events"))]

    def row(title: str, splits: Sequence[Mapping[str, int]]) -> list[str]:
        cells = [title]
        for split in splits:
            cells += [f"{split['videos']:,}", f"{split['events']:,}"] if split["videos"] else ["–", "–"]
        return cells

    rows = [row(each["action"] or "no action", each["splits"]) for each in summary["actions"]]
    return header, [*rows, row("Total", totals)]


def facts(summary: Mapping[str, Any], about: About) -> Iterator[tuple[str, str]]:
    clips = summary["clips"]
    if about.synthetic:
        yield "Synthetic", "It holds generated clips. Scores on them say nothing about real video."
    yield "Duration", "; ".join(f"{total['split']}: {_duration(total)}" for total in summary["totals"]) + "."
    missing = f" Missing: {clips - summary['with_video']:,}." if summary["with_video"] < clips else ""
    yield "Videos", f"{summary['with_video']:,} of {clips:,} clips have one.{missing}"
    key_poses = f" Key poses: {summary['key_poses']:,}." if summary["key_poses"] else ""
    yield "Poses", f"{summary['with_poses']:,} of {clips:,} clips have a sequence.{key_poses}"
    yield "Marks", _marks(summary)
    split = _split(summary, about)
    if seen := summary["test_clips_seen_in_training"]:
        split += f" Test clips that share their source video with a training clip: {seen:,}."
    if seen := summary.get("test_clips_seen_in_validation"):
        split += f" Test clips that share their source video with a validation clip: {seen:,}."
    yield "Split", split
    if left_out := sum(summary["left_out"].values()):
        yield "Left out", f"Clips without accepted labels: {left_out:,}."


def findings(summary: Mapping[str, Any]) -> list[tuple[str, int]]:
    return [(CODES[code].title, number) for code, number in summary["findings"]]


def _split(summary: Mapping[str, Any], about: About) -> str:
    if published := summary.get("published"):
        return f"As {published['title']} gives it, with {published['sentence']}."
    if about.split_by:
        return f"Made for this dataset, with no value of the field “{about.split_by}” in two splits."
    return "As it was imported." if about.official_split else "Made for this dataset."


def _duration(total: Mapping[str, int]) -> str:
    if total["timed"] == total["videos"]:
        return f"{total['seconds']:,} s"
    if total["timed"]:
        return f"{total['seconds']:,} s in the {total['timed']:,} clips whose length is known"
    return f"{total['frames']:,} frames at an unknown rate" if total["frames"] else "unknown"


def _marks(summary: Mapping[str, Any]) -> str:
    marks, accepted, adjusted = summary["marks"], summary["marks_accepted"], summary["marks_adjusted"]
    if not marks:
        return "None."
    suggested = accepted + adjusted
    details = f" ({accepted:,} taken as they were, {adjusted:,} moved)" if suggested else ""
    return f"{marks:,}, of which {suggested / marks:.1%} began as a model's suggestions{details}."


def markdown_text(text: str) -> str:
    """Users' text stays text in Markdown."""
    # Indented lines would be code, and the line's start is where lists, rules and underlined headings begin.
    lines = (_MARKUP.sub(r"\\\1", line.strip()) for line in text.splitlines())
    return "\n".join(_LINE_START.sub(r"\1\\", line) for line in lines)


def markdown_card(edition: Edition, about: About, format_name: str, notes: Sequence[str]) -> str:
    summary = edition.summary
    header, rows = statistics_table(summary)
    table = [
        header,
        ["---", *["---:"] * (len(header) - 1)],
        *([markdown_text(cell) for cell in row] for row in rows),
    ]
    audit = [*(f"{title}: {number:,}" for title, number in findings(summary)), *summary["overview"]]
    sections = [
        f"# {markdown_text(str(edition))}",
        markdown_text(about.description),
        f"Released on {edition.published} with RepLab. Content hash (SHA-256): `{edition.sha256}`.",
        "## Statistics",
        "\n".join(f"| {' | '.join(row)} |" for row in table),
        "An event is one repetition: a clip's count, or where it has none, a whole pair of pose marks.",
        _bullets([f"**{title}.** {text}" for title, text in facts(summary, about)]),
        *(f"![{title}](charts/{name}.svg)" for name, (title, _) in charts(summary).items()),
        "## Audit",
        _bullets(audit) or "It found nothing.",
        "## This export",
        f"The format is `{format_name}`. The figures above are the whole release's. `manifest.json` "
        "lists every clip whose video is missing and all that the format could not hold. "
        "Check the files with `sha256sum -c SHA256SUMS`.",
        _bullets([markdown_text(note) for note in notes]),
    ]
    return _card(sections, about)


def entrants_card(edition: Edition, about: About, notes: Sequence[str]) -> str:
    """It has no statistics and no audit, which would tell of the test labels."""
    sections = [
        f"# {markdown_text(str(edition))}, for entrants",
        markdown_text(about.description),
        "It holds the training and validation clips with their labels, and the test clips without them. "
        "Open it with `replab.load_release`, and check the files with `sha256sum -c SHA256SUMS`.",
        _bullets([markdown_text(note) for note in notes]),
    ]
    return _card(sections, about)


def _card(sections: Sequence[str], about: About) -> str:
    credit, licence = markdown_text(about.credit) or NO_CREDIT, markdown_text(about.licence) or NO_LICENCE
    return "\n\n".join(filter(None, [*sections, "## Credit and licence", credit, licence])) + "\n"


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)

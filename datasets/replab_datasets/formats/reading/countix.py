"""Countix's tables, and two that complete a dataset: Kinetics' classes and RepCount's YouTube ids."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from replab_datasets.formats.reading.imported import ImportBuilder, Span, stem_of
from replab_datasets.formats.reading.table import Row, Table
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Source, Split

COLUMNS = ("video_id", "kinetics_start", "kinetics_end", "repetition_start", "repetition_end", "count")
KINETICS_COLUMNS = ("label", "youtube_id", "time_start")
SOURCE_COLUMNS = ("vid", "rename")

YOUTUBE_ID = re.compile(r"[A-Za-z0-9_-]{11}")
MAX_SECONDS = 1_000_000

_LOST = "YouTube ids that are empty or that a spreadsheet destroyed, left unknown"


def read_countix(table: Table, builder: ImportBuilder) -> None:
    # Only the published test table lacks the classes.
    split = builder.split_of(table.name, otherwise=None if table.has("class") else Split.TEST)
    seen: Counter[str] = Counter()
    for row in table:
        youtube_id = _youtube_id(row, "video_id")
        window, repetitions = _span(row, "kinetics", row.whole), _span(row, "repetition", row.decimal)
        if repetitions is None:
            raise row.error("repetition_start", "the cell has no number.")
        count = row.whole("count")
        source = showing(Source(youtube_id, None, window, repetitions, count), builder.options.span)
        name = clip_name(source)
        key = (split, name, seen[name])
        seen[name] += 1
        if seen[name] == 2:
            builder.note("Spans on more than one row, kept as separate clips", name)
        action, spelling = builder.action_in(row, "class")
        clip = ClipRecord(*key, action, published_labels(source), source, spelling=spelling)
        if builder.clips.setdefault(key, clip) != clip:
            raise row.error(
                "video_id", "another table has this span with other values. Import one at a time."
            )


def clip_name(source: Source) -> str:
    start, end = source.repetition_span or (0, 0)
    return f"{source.youtube_id}_{round(start * 1000)}-{round(end * 1000)}.mp4"


def showing(source: Source, span: Span) -> Source:
    """The source of a clip that shows this part of the video."""
    spans = {Span.REPETITION: source.repetition_span, Span.KINETICS: source.kinetics_span, Span.WHOLE: None}
    return replace(source, span=spans[span])


def published_labels(source: Source) -> Labels | None:
    """The count holds for the repetition span alone, never for a longer clip."""
    holds = source.span == source.repetition_span and source.repetition_count is not None
    return Labels(stated_count=source.repetition_count) if holds else None


def read_kinetics_labels(table: Table, builder: ImportBuilder) -> None:
    for row in table:
        start = row.whole("time_start")
        if start is None:
            raise row.error("time_start", "the cell has no number.")
        if _is_lost(row.text("youtube_id")):
            builder.note(_LOST, f"row {row.number}")
        else:
            _, spelling = builder.action_in(row, "label")
            builder.kinetics_labels[_youtube_id(row, "youtube_id"), start] = spelling


def read_sources(table: Table, builder: ImportBuilder) -> None:
    for row in table:
        name, youtube_id = row.text("rename", required=True), row.text("vid")
        if _is_lost(youtube_id):
            builder.note(_LOST, name)
        elif builder.youtube_ids.setdefault(stem_of(name), _youtube_id(row, "vid")) != youtube_id:
            raise row.error("vid", f"an earlier row gives {name} another id.")


def _is_lost(youtube_id: str) -> bool:
    return youtube_id[:1] in ("", "#")


def _youtube_id(row: Row, column: str) -> str:
    # People put an apostrophe before an id that starts with "-", to keep a spreadsheet off it.
    text = row.text(column, required=True).removeprefix("'")
    if not YOUTUBE_ID.fullmatch(text):
        hint = " A spreadsheet took it for a formula: use the original file." if text[:1] in "#=" else ""
        raise row.error(column, f"“{text}” is not a YouTube id of 11 characters.{hint}")
    return text


def _span(row: Row, prefix: str, seconds: Callable[[str], float | None]) -> tuple[float, float] | None:
    start, end = seconds(f"{prefix}_start"), seconds(f"{prefix}_end")
    if start is None and end is None:
        return None
    if start is None or end is None:
        raise row.error(f"{prefix}_start" if start is None else f"{prefix}_end", "the cell has no number.")
    if not 0 <= start < end <= MAX_SECONDS:
        raise row.error(f"{prefix}_end", f"{start:g} to {end:g} is not a span of seconds in a video.")
    return float(start), float(end)

"""Writes Countix's tables."""

from collections.abc import Iterator, Sequence

from replab_datasets.formats.reading.countix import COLUMNS, KINETICS_COLUMNS, clip_name
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing import dialects
from replab_datasets.formats.writing.exporting import Output, Writing
from replab_datasets.formats.writing.metadata import write_metadata
from replab_datasets.formats.writing.names import file_names, safe_cell
from replab_datasets.records import Source, Split

_STEMS = {Split.TRAIN: "countix_train", Split.VALID: "countix_val", Split.TEST: "countix_test"}

_Row = tuple[StoredClip, Source]


def write_countix(writing: Writing) -> Output:
    dialect = dialects.Dialect(dialects.COUNTIX, writing.snapshot.actions)
    rows = []
    for clip in writing.snapshot.clips:
        if source := _counted_source(clip):
            rows.append((clip, source))
            if source.span != source.repetition_span and clip.count is not None:
                writing.leave_out("Counts of clips that are longer than their repetition span left out", clip)
        else:
            writing.leave_out("Clips left out, since they have no YouTube id with a counted span", clip)
    for split, stem in _STEMS.items():
        members = [(clip, source) for clip, source in rows if clip.split is split]
        yield writing.table(f"{stem}.csv", _table(members, None if split is Split.TEST else dialect))
    # The published test table has no classes, so they go where a reader of Kinetics would look.
    classes: dict[tuple[object, ...], str] = {}
    for clip, source in rows:
        if clip.split is Split.TEST and clip.action:
            window = (source.youtube_id, *map(_short, source.kinetics_span or ()))
            name = _class(clip, dialect)
            if not source.kinetics_span or classes.setdefault(window, name) != name:
                writing.leave_out("Actions of test clips left out", clip)
    if classes:
        lines = ((name, *window) for window, name in classes.items())
        yield writing.table("kinetics_labels.csv", [(*KINETICS_COLUMNS, "time_end"), *lines])
    clips = [clip for clip, _ in rows]
    writing.written = len(clips)
    writing.cannot_hold(clips, "pose marks", "cycles", "poses", "key poses", "credits")
    # The tables name no clip, and a reader calls each by its span.
    yield from write_metadata([(clip, clip_name(source)) for clip, source in rows])
    if writing.options.videos:
        yield from writing.videos(writing.name(clips, file_names(clips, lambda clip: bool(clip.video))))


def _counted_source(clip: StoredClip) -> Source | None:
    """With the span that a count holds for, and that count. A person's count beats the published one."""
    source = clip.source
    if source is None:
        return None
    span = source.repetition_span or source.span
    has_own_count = span == source.span and clip.count is not None
    count = clip.count if has_own_count else source.repetition_count
    if span is None or count is None:
        return None
    return Source(source.youtube_id, source.span, source.kinetics_span, span, count)


def _class(clip: StoredClip, dialect: dialects.Dialect) -> str:
    return safe_cell(dialect.spelling(clip.action, clip.spelling))


def _table(rows: Sequence[_Row], dialect: dialects.Dialect | None) -> Iterator[list[object]]:
    """Without a `dialect`, it has no column of classes."""
    video_id, *others = COLUMNS
    yield [video_id, "class", *others] if dialect else [video_id, *others]
    for clip, source in rows:
        window = map(_short, source.kinetics_span) if source.kinetics_span else ("", "")
        span = map(_six_places, source.repetition_span or ())
        classes = [_class(clip, dialect)] if dialect else []
        yield [source.youtube_id, *classes, *window, *span, source.repetition_count]


def _short(seconds: float) -> float:
    return int(seconds) if seconds.is_integer() else seconds


def _six_places(seconds: float) -> str:
    """As in the published tables, unless that would round it."""
    text = f"{seconds:.6f}"
    return text if float(text) == seconds else repr(seconds)

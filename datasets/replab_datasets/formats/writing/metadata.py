"""Writes `metadata.csv`: a row for each clip, with its fields and whatever else the format lacks."""

from collections import Counter
from collections.abc import Iterable, Sequence

from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing.exporting import Named, Output
from replab_datasets.formats.writing.spreadsheet import csv_for_people

METADATA_FILE = "metadata.csv"


def field_names(clips: Iterable[StoredClip]) -> list[str]:
    return sorted({name for clip in clips for name in clip.fields})


def write_metadata(named: Named, extras: Sequence[str] = ()) -> Output:
    """`extras` are `action` and `count`. With neither, a release with no fields needs no table."""
    fields = field_names(clip for clip, _ in named)
    if not (fields or extras):
        return
    seen: Counter[tuple[str, str]] = Counter()
    rows = []
    for clip, name in named:
        known = {"action": clip.action, "count": clip.count}
        row = {"file_name": name, "split": clip.split.value, "occurrence": seen[clip.split, name]}
        rows.append(row | {extra: known[extra] for extra in extras} | dict(clip.fields))
        seen[clip.split, name] += 1
    has_namesakes = len(seen) < len(rows)
    header = ["file_name", "split", *(["occurrence"] if has_namesakes else []), *extras, *fields]
    yield METADATA_FILE, csv_for_people([header, *([row.get(title) for title in header] for row in rows)])

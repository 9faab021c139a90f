"""Reads a folder, archive or table, or several of them as one import."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from replab_core.collector import collector_paused
from replab_core.errors import UserError
from replab_datasets.formats.published_sets import recognise
from replab_datasets.formats.reading.archive import is_archive
from replab_datasets.formats.reading.clip_files import attach_files
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.imported import (
    MAX_ACTIONS,
    MAX_CLIPS,
    ImportBuilder,
    Imported,
    ReadOptions,
    Vocabulary,
    kinetics_label,
    some,
)
from replab_datasets.formats.reading.native import read_manifest, read_native
from replab_datasets.formats.reading.quva import cycle_files, read_quva
from replab_datasets.formats.reading.recognising import find_root, read_tables
from replab_datasets.formats.reading.ucfrep import mat_files, read_ucfrep
from replab_datasets.formats.releases.snapshot import About
from replab_datasets.formats.writing.native import CLIPS_FILE
from replab_datasets.labels import Labels
from replab_datasets.records import Collection, Split


def read(path: Path, options: ReadOptions | None = None, scratch: Path | None = None) -> Imported:
    """Poses and videos are read when they are asked for. An archive is unpacked under `scratch`."""
    return read_together([Entry.at(path)], options, scratch)


@collector_paused()
def read_together(
    entries: Sequence[Entry], options: ReadOptions | None = None, scratch: Path | None = None
) -> Imported:
    options = options or ReadOptions()
    roots = [_root(entry, scratch, options.videos_on_demand) for entry in entries]
    builder = ImportBuilder(options, is_one_table=len(roots) == 1 and roots[0].path.is_file())
    name = some([root.shown_as for root in roots])
    manifest = next(filter(None, map(read_manifest, roots)), None)
    about, actions = (manifest.about, manifest.actions) if manifest else (None, ())
    for root in roots:
        if table := root.find(CLIPS_FILE):
            if manifest is None or len(roots) > 1:
                raise UserError(
                    f"{table.shown_as} is imported with its manifest.json, and with nothing else."
                )
            read_native(root, table, manifest, builder)
            return _finish(name, "replab", builder, manifest.about)
    builder.vocabulary = Vocabulary(builder.options.actions, offered=actions)
    matlab = [root for root in roots if mat_files(root)]
    for root in matlab:
        read_ucfrep(root, builder)
    quva = [root for root in roots if cycle_files(root)]
    for root in quva:
        read_quva(root, builder)
    layout = read_tables([root for root in roots if root not in matlab + quva], builder)
    layout = layout or ("quva" if quva else "ucfrep")
    for root in roots:
        if root not in quva:
            attach_files(root, builder)
    return _finish(name, layout, builder, about or _about_rows(builder))


def _about_rows(builder: ImportBuilder) -> About:
    """For rows that come with no manifest."""
    if published := recognise(list(builder.clips.values())):
        return About(credit=published.credit, official_split=True)
    # Only a published table keeps an empty row as it is. Anyone else's is a clip that is still to label.
    for key, clip in builder.clips.items():
        if clip.labels == Labels():
            builder.clips[key] = replace(clip, labels=None)
    return About(official_split=True)


def _root(entry: Entry, scratch: Path | None, videos_on_demand: bool) -> Entry:
    if entry.path.is_file() and is_archive(entry.name):
        entry = entry.unpacked(scratch, videos_on_demand)
    return find_root(entry) if entry.path.is_dir() else entry


def _finish(name: str, layout: str, builder: ImportBuilder, about: About) -> Imported:
    if not (builder.clips or builder.youtube_ids or builder.kinetics_labels):
        raise UserError(f"{name} has no rows to import.")
    _apply_kinetics_labels(builder)
    if builder.options.classes and builder.clips:
        _keep_classes(name, builder)
    order = list(Split)
    clips = tuple(sorted(builder.clips.values(), key=lambda clip: order.index(clip.split)))
    used = {clip.action for clip in clips}
    for what, number, limit in (("clips", len(clips), MAX_CLIPS), ("actions", len(used), MAX_ACTIONS)):
        if number > limit:
            raise UserError(f"{name} has {number:,} {what}; the limit is {limit:,}.")
    for clip in clips:
        if not clip.action:
            builder.note("Clips with no action yet", clip.name)
    return Imported(
        layout,
        Collection(builder.vocabulary.specs(used), clips, about.synthetic),
        builder.notes(),
        frozenset(builder.without_row & builder.clips.keys()),
        builder.youtube_ids,
        builder.kinetics_labels,
        about,
    )


def _apply_kinetics_labels(builder: ImportBuilder) -> None:
    for key, clip in builder.clips.items():
        if not clip.action and (label := kinetics_label(builder.kinetics_labels, clip.source)):
            builder.clips[key] = replace(clip, action=builder.vocabulary.name_of(label), spelling=label)


def _keep_classes(name: str, builder: ImportBuilder) -> None:
    wanted = {builder.vocabulary.name_of(spelling): spelling for spelling in builder.options.classes}
    present = {clip.action for clip in builder.clips.values()} - {""}
    if not present & wanted.keys():
        known = some(sorted(present), 8) or "none; add a Kinetics label table"
        raise UserError(f"{name} has no clip of the chosen classes. Its classes: {known}.")
    for action, spelling in wanted.items():
        if action not in present:
            builder.note("Chosen classes with no clip", spelling)
    for key, clip in list(builder.clips.items()):
        if not clip.action or clip.action not in wanted:
            del builder.clips[key]
            unknown = "Clips with no class, left out; a Kinetics label table gives them one"
            builder.note("Clips of other classes, left out" if clip.action else unknown, clip.name)

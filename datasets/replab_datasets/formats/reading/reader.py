"""Reads a folder, archive or table, or several of them as one import."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from replab_core.collector import collector_paused
from replab_core.errors import UserError
from replab_datasets.formats.published_sets import recognise
from replab_datasets.formats.reading.archive import is_archive
from replab_datasets.formats.reading.clip_files import attach_files
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.folders import files_under, is_video, read_videos
from replab_datasets.formats.reading.imported import (
    ImportBuilder,
    Imported,
    ReadOptions,
    Vocabulary,
    check_size,
    kinetics_label,
    some,
)
from replab_datasets.formats.reading.label_studio import is_timeline_export, read_label_studio
from replab_datasets.formats.reading.native import read_manifest, read_native
from replab_datasets.formats.reading.placing import place_in_import
from replab_datasets.formats.reading.quva import cycle_files, read_quva
from replab_datasets.formats.reading.recognising import (
    Recognised,
    find_root,
    is_table,
    read_tables,
    recognise_found,
    recognise_named,
    table_files,
)
from replab_datasets.formats.reading.ucfrep import mat_files, read_ucfrep
from replab_datasets.formats.releases.snapshot import About
from replab_datasets.formats.writing.metadata import METADATA_FILE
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
    roots = [_root(entry, options, scratch) for entry in entries]
    name = some([root.entry.shown_as for root in roots])
    manifest = next(filter(None, (read_manifest(root.entry) for root in roots)), None)
    is_one_table = len(roots) == 1 and roots[0].entry.path.is_file()
    builder = ImportBuilder(options, is_one_table, is_own_export=manifest is not None)
    for root in roots:
        if table := root.entry.find(CLIPS_FILE):
            if manifest is None or len(roots) > 1:
                raise UserError(
                    f"{table.shown_as} is imported with its manifest.json, and with nothing else."
                )
            read_native(root.entry, table, manifest, builder)
            return _finish(name, "replab", builder, manifest.about)
    builder.vocabulary = Vocabulary(options.actions, offered=manifest.actions if manifest else ())
    found = [
        _read_published(root.entry, builder) if root.is_published else _read_own(root.entry, builder)
        for root in roots
    ]
    layouts = [each.layout for each in found]
    layouts.append(read_tables([table for each in found for table in each.tables], builder))
    timelines = [file for each in found for file in each.timelines]
    for file in timelines:
        read_label_studio(file, builder)
        layouts.append("label-studio")
    for root in roots:
        if root.is_published and not cycle_files(root.entry):
            attach_files(root.entry, builder)
    place_in_import(builder)
    about = manifest.about if manifest else _about_rows(builder)
    return _finish(name, next(filter(None, layouts), ""), builder, about)


@dataclass(frozen=True)
class _Root:
    entry: Entry
    is_published: bool  # in a published layout or in ours, and not someone's own files


@dataclass(frozen=True)
class _Found:
    """What is left to read of a root, once the clips that its files make are known."""

    layout: str = ""
    tables: Sequence[Recognised] = ()
    timelines: Sequence[Entry] = ()


def _root(entry: Entry, options: ReadOptions, scratch: Path | None) -> _Root:
    is_packed = entry.path.is_file() and is_archive(entry.name)
    if is_packed:
        entry = entry.unpacked(scratch, options.videos_on_demand)
    if not entry.path.is_dir():
        return _Root(entry, is_published=bool(mat_files(entry)))
    if published := find_root(entry):
        return _Root(published, is_published=True)
    inside = list(entry.children.values())
    is_wrapped = is_packed and len(inside) == 1 and inside[0].path.is_dir()
    return _Root(inside[0] if is_wrapped else entry, is_published=False)


def _read_published(root: Entry, builder: ImportBuilder) -> _Found:
    layout = ""
    if mat_files(root):
        read_ucfrep(root, builder)
        layout = "ucfrep"
    elif cycle_files(root):
        read_quva(root, builder)
        layout = "quva"
    # Those two layouts have no tables of their own, and their archives come with lists of all kinds.
    files = [file for file in table_files(root) if not layout or file.name == METADATA_FILE]
    return _Found(layout, list(recognise_found(files, builder, beside_videos=False)))


def _read_own(root: Entry, builder: ImportBuilder) -> _Found:
    files = list(files_under(root))
    videos = [file for file in files if is_video(file)]
    timelines = [file for file in files if is_timeline_export(file)]
    read_videos(root, videos, builder)
    layout = "folder" if videos else ""
    if root.path.is_file():
        tables = [] if videos or timelines else [recognise_named(root)]
        return _Found(layout, tables, timelines)
    builder.tops.append(root.shown_as)
    tables = list(recognise_found(filter(is_table, files), builder, beside_videos=bool(videos)))
    if not (videos or tables or timelines):
        raise UserError(
            f"{root.shown_as} holds no dataset in a known layout: videos, annotation/pose_train.csv, "
            "RepCount's or Countix's tables, UCFRep's .mat files, QUVA's .npy files, or a RepLab export."
        )
    used = {*videos, *timelines}
    for file in files:
        if not (builder.is_own_export or file in used or is_table(file)):
            builder.note("Files that are no video or table, left out", file.shown_as)
    return _Found(layout, tables, timelines)


def _about_rows(builder: ImportBuilder) -> About:
    """For rows that come with no manifest."""
    if published := recognise(list(builder.clips.values())):
        return About(credit=published.credit, official_split=True)
    # Only a published table keeps an empty row as it is. Anyone else's is a clip that is still to label.
    for key, clip in builder.clips.items():
        if clip.labels == Labels():
            builder.clips[key] = replace(clip, labels=None)
    return About(official_split=True)


def _finish(name: str, layout: str, builder: ImportBuilder, about: About) -> Imported:
    if not (builder.clips or builder.mentions or builder.youtube_ids or builder.kinetics_labels):
        raise UserError(f"{name} has no rows to import.")
    _apply_kinetics_labels(builder)
    if builder.options.classes and builder.clips:
        _keep_classes(name, builder)
    order = list(Split)
    clips = tuple(sorted(builder.clips.values(), key=lambda clip: order.index(clip.split)))
    # An export's actions come with their descriptions, also for the clips that its tables are yet to make.
    used = {clip.action for clip in clips}
    used |= {builder.vocabulary.name_of(mention.action) for mention in builder.mentions}
    check_size(name, clips)
    for clip in clips:
        if not clip.action:
            builder.note("Clips with no action yet", clip.name)
    return Imported(
        layout,
        Collection(builder.vocabulary.specs(used), clips, about.synthetic),
        notes=builder.notes(),
        without_row=frozenset(builder.without_row & builder.clips.keys()),
        youtube_ids=builder.youtube_ids,
        kinetics_labels=builder.kinetics_labels,
        about=about,
        options=builder.options,
        is_own_export=builder.is_own_export,
        mentions=builder.mentions,
        unplaced=frozenset(builder.unplaced),
    )


def _apply_kinetics_labels(builder: ImportBuilder) -> None:
    for key, clip in builder.clips.items():
        label = "" if clip.action else kinetics_label(builder.kinetics_labels, clip.source)
        if label:
            builder.clips[key] = replace(clip, action=builder.vocabulary.name_of(label), spelling=label)


def _keep_classes(name: str, builder: ImportBuilder) -> None:
    wanted = {builder.vocabulary.name_of(spelling): spelling for spelling in builder.options.classes}
    present = {clip.action for clip in builder.clips.values()} - {""}
    # A class may be chosen only to say which of another tool's labels marks the repetitions.
    wanted = {
        action: text
        for action, text in wanted.items()
        if action in present or action not in builder.interval_labels
    }
    if not wanted:
        return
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

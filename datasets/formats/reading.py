"""Recognises a folder, archive or table, and reads it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from datasets.formats import countix, mark_tables
from datasets.formats.archive import is_archive
from datasets.formats.clip_files import attach_files
from datasets.formats.entry import Entry
from datasets.formats.imported import (
    MAX_ACTIONS,
    MAX_CLIPS,
    Imported,
    Notepad,
    ReadOptions,
    some,
    split_named,
)
from datasets.formats.key_poses import is_key_pose_row, read_key_poses
from datasets.formats.table import TABLE_SUFFIXES, Cells, Table, find_table, has_columns
from datasets.records import Collection, Split
from jobs.errors import UserError

MAX_DEPTH = 4


@dataclass(frozen=True)
class _Kind:
    layout: str
    columns: tuple[str, ...]
    read: Callable[[Table, Notepad], None]


_KINDS = (
    _Kind("repcount", mark_tables.COLUMNS, mark_tables.read_mark_table),
    _Kind("countix", countix.COLUMNS, countix.read_countix),
    _Kind("kinetics-labels", countix.KINETICS_COLUMNS, countix.read_kinetics_labels),
    _Kind("repcount-sources", countix.SOURCE_COLUMNS, countix.read_sources),
)
_KEY_POSES = _Kind("pose", (), read_key_poses)
_EXPECTED = "; or ".join(", ".join(kind.columns) for kind in _KINDS)


def read(
    path: Path, options: ReadOptions | None = None, shown_as: str = "", scratch: Path | None = None
) -> Imported:
    """Poses and videos are read when they are asked for. An archive is unpacked under `scratch`."""
    entry = Entry(path, shown_as or path.resolve().name)
    if not path.exists():
        raise UserError(f"{shown_as or path} does not exist.")
    if path.is_file() and is_archive(entry.name):
        entry = entry.unpacked(scratch)
    notepad = Notepad(options or ReadOptions())
    if entry.path.is_dir():
        entry = _find_root(entry)
    layout = _read_tables(entry, notepad)
    return _finish(entry, layout, notepad)


def _table_files(folder: Entry) -> list[Entry]:
    folders = (folder, folder.find("annotation"), folder.find("annotations"), folder.find("annotation_pose"))
    return [
        file
        for place in filter(None, folders)
        for name, file in place.children.items()
        if name.casefold().endswith(TABLE_SUFFIXES) and file.path.is_file()
    ]


def _is_expected(file: Entry) -> bool:
    """A table that is named for a split must be readable. Others may just lie in the same folder."""
    return split_named(file.name) is not None and not file.name.casefold().endswith(".txt")


def _recognise(file: Entry) -> tuple[_Kind, Table] | None:
    def kind_of(cells: Cells) -> _Kind | None:
        return next((kind for kind in _KINDS if has_columns(cells, kind.columns)), None)

    table = find_table(file.path, file.shown_as, lambda cells: kind_of(cells) is not None)
    if table and (kind := kind_of(table.header)):
        return kind, table
    table = find_table(file.path, file.shown_as, is_key_pose_row, headed=False)
    return (_KEY_POSES, table) if table else None


def _holds_dataset(folder: Entry) -> bool:
    return any(_is_expected(file) or _recognise_quietly(file) for file in _table_files(folder))


def _recognise_quietly(file: Entry) -> tuple[_Kind, Table] | None:
    try:
        return _recognise(file)
    except UserError:
        return None


def _find_root(top: Entry) -> Entry:
    """Archives often wrap a dataset in a folder or two."""
    level = [top]
    for _ in range(MAX_DEPTH):
        roots = [folder for folder in level if _holds_dataset(folder)]
        if len(roots) > 1:
            names = some([root.shown_as for root in roots])
            raise UserError(f"{top.shown_as} holds several datasets ({names}). Import one at a time.")
        if roots:
            return roots[0]
        level = [child for folder in level for child in folder.children.values() if child.path.is_dir()]
    raise UserError(
        f"{top.shown_as} holds no dataset in a known layout: annotation/pose_train.csv, "
        "RepCount's or Countix's tables, UCFRep's .mat files, or a RepLab export."
    )


def _read_tables(entry: Entry, notepad: Notepad) -> str:
    is_folder = entry.path.is_dir()
    found = []
    for file in _table_files(entry) if is_folder else [entry]:
        required = not is_folder or _is_expected(file)
        if recognised := _recognise(file) if required else _recognise_quietly(file):
            found.append(recognised)
        elif is_folder and file.path.stat().st_size == 0 and "annotation_pose" in file.shown_as:
            continue  # With no header, a table of no key poses is an empty file.
        elif required:
            raise UserError(
                f"{file.shown_as} is not a known table. Its header needs the columns {_EXPECTED}."
            )
        elif file.name not in ("all_action.csv", "clips.csv") and not file.name.endswith(".txt"):
            notepad.note("Tables of no known kind, left out", file.shown_as)
    for kind, table in sorted(found, key=lambda pair: pair[0] is _KEY_POSES):
        kind.read(table, notepad)
    if is_folder:
        attach_files(entry, notepad)
    layouts = {
        "pose" if kind.layout == "repcount" and not table.has("count") else kind.layout
        for kind, table in found
    }
    return next((name for name in ("pose", *(kind.layout for kind in _KINDS)) if name in layouts), "")


def _finish(entry: Entry, layout: str, notepad: Notepad) -> Imported:
    if not (notepad.clips or notepad.youtube_ids or notepad.kinetics_labels):
        raise UserError(f"{entry.shown_as} has no rows to import.")
    _apply_kinetics_labels(notepad)
    if notepad.options.classes:
        _keep_classes(entry, notepad)
    order = list(Split)
    clips = tuple(sorted(notepad.clips.values(), key=lambda clip: order.index(clip.split)))
    actions = notepad.vocabulary.specs({clip.action for clip in clips})
    for what, number, limit in (("clips", len(clips), MAX_CLIPS), ("actions", len(actions), MAX_ACTIONS)):
        if number > limit:
            raise UserError(f"{entry.shown_as} has {number:,} {what}; the limit is {limit:,}.")
    for clip in clips:
        if not clip.action:
            notepad.note("Clips with no action yet", clip.name)
    return Imported(
        layout,
        Collection(actions, clips),
        notepad.notes(),
        frozenset(notepad.without_row & notepad.clips.keys()),
        notepad.youtube_ids,
        notepad.kinetics_labels,
    )


def _apply_kinetics_labels(notepad: Notepad) -> None:
    for key, clip in notepad.clips.items():
        if not clip.action and clip.source and clip.source.kinetics_span:
            label = notepad.kinetics_labels.get((clip.source.youtube_id, clip.source.kinetics_span[0]))
            if label:
                notepad.clips[key] = replace(clip, action=notepad.vocabulary.name_of(label))


def _keep_classes(entry: Entry, notepad: Notepad) -> None:
    wanted = {notepad.vocabulary.name_of(name): name for name in notepad.options.classes}
    present = {clip.action for clip in notepad.clips.values()}
    if not present & wanted.keys():
        known = some(sorted(present - {""}), 8) or "none; add a Kinetics label table"
        raise UserError(f"{entry.shown_as} has no clip of the chosen classes. Its classes: {known}.")
    for action, name in wanted.items():
        if action not in present:
            notepad.note("Chosen classes with no clip", name)
    for key, clip in list(notepad.clips.items()):
        if clip.action not in wanted:
            del notepad.clips[key]
            unknown = "Clips with no class, left out; a Kinetics label table gives them one"
            notepad.note("Clips of other classes, left out" if clip.action else unknown, clip.name)

"""Finds a dataset's folder and its tables, and tells each table's kind by its header."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from replab_core.errors import UserError
from replab_datasets.formats.reading import countix, mark_tables
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.imported import ImportBuilder, some, split_named
from replab_datasets.formats.reading.key_poses import is_key_pose_row, read_key_poses
from replab_datasets.formats.reading.quva import cycle_files
from replab_datasets.formats.reading.table import TABLE_SUFFIXES, Cells, Table, find_table, has_columns
from replab_datasets.formats.reading.ucfrep import mat_files
from replab_datasets.formats.writing.native import CLIPS_FILE

MAX_DEPTH = 4


@dataclass(frozen=True)
class _Kind:
    layout: str
    title: str
    columns: tuple[str, ...]
    read: Callable[[Table, ImportBuilder], None]


_MARKS = _Kind("repcount", "RepCount", mark_tables.COLUMNS, mark_tables.read_mark_table)
_HEADED = (
    _MARKS,
    _Kind("countix", "Countix", countix.COLUMNS, countix.read_countix),
    _Kind("kinetics-labels", "Kinetics", countix.KINETICS_COLUMNS, countix.read_kinetics_labels),
    _Kind("repcount-sources", "RepCount's sources", countix.SOURCE_COLUMNS, countix.read_sources),
)
_KEY_POSES = _Kind("pose", "key poses", (), read_key_poses)


def find_root(top: Entry) -> Entry:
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
        "RepCount's or Countix's tables, UCFRep's .mat files, QUVA's .npy files, or a RepLab export."
    )


def read_tables(roots: Sequence[Entry], builder: ImportBuilder) -> str:
    """Gives the layout that they add up to."""
    found = [pair for root in roots for pair in _tables_of(root, builder)]
    for kind, table in sorted(found, key=lambda pair: pair[0] is _KEY_POSES):
        kind.read(table, builder)
    kinds = {
        _KEY_POSES if kind is _MARKS and table.has("L1") and not table.has("count") else kind
        for kind, table in found
    }
    return next((kind.layout for kind in (_KEY_POSES, *_HEADED) if kind in kinds), "")


def _holds_dataset(folder: Entry) -> bool:
    if folder.find(CLIPS_FILE) or mat_files(folder) or cycle_files(folder):
        return True
    return any(_is_expected(file) or _recognise_quietly(file) for file in _table_files(folder))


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


def _tables_of(root: Entry, builder: ImportBuilder) -> Iterator[tuple[_Kind, Table]]:
    is_folder = root.path.is_dir()
    for file in _table_files(root) if is_folder else [root]:
        required = not is_folder or _is_expected(file)
        if recognised := _recognise(file) if required else _recognise_quietly(file):
            yield recognised
        elif is_folder and file.path.parent.name == "annotation_pose" and not file.path.stat().st_size:
            continue  # With no header, a table of no key poses is an empty file.
        elif required:
            raise UserError(_unknown_table(file))
        elif file.name != "all_action.csv" and file.name != "requirements.txt":
            builder.note("Files that are no known table, left out", file.shown_as)


def _recognise(file: Entry) -> tuple[_Kind, Table] | None:
    def kind_of(cells: Cells) -> _Kind | None:
        return next((kind for kind in _HEADED if has_columns(cells, kind.columns)), None)

    table = find_table(file.path, file.shown_as, lambda cells: kind_of(cells) is not None)
    if table and (kind := kind_of(table.header)):
        return kind, table
    table = find_table(file.path, file.shown_as, is_key_pose_row, headed=False)
    return (_KEY_POSES, table) if table else None


def _recognise_quietly(file: Entry) -> tuple[_Kind, Table] | None:
    try:
        return _recognise(file)
    except UserError:
        return None


def _unknown_table(file: Entry) -> str:
    """Names the column that is missing, where the header is one short of a known one."""
    near = [
        (table.first_row, kind.title, missing)
        for kind in _HEADED
        for missing in kind.columns
        if (
            table := find_table(
                file.path, file.shown_as, partial(has_columns, columns={*kind.columns} - {missing})
            )
        )
    ]
    if near:
        _, title, missing = min(near)
        return f"{file.shown_as} looks like a table of {title}, but has no column called {missing}."
    expected = "; ".join(f"{', '.join(kind.columns)} ({kind.title})" for kind in _HEADED)
    return f"{file.shown_as} is not a known table. Its header needs one of these sets of columns: {expected}."

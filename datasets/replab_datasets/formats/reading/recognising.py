"""Finds a dataset's folder and its tables, and tells each table's kind by its header."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from replab_core.errors import UserError
from replab_datasets.formats.reading import boris, countix, elan, mark_tables, metadata, repetitions
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.imported import ImportBuilder, some, split_named
from replab_datasets.formats.reading.key_poses import is_key_pose_row, read_key_poses
from replab_datasets.formats.reading.quva import cycle_files
from replab_datasets.formats.reading.table import TABLE_SUFFIXES, Cells, Table, TableFile, has_columns
from replab_datasets.formats.reading.ucfrep import mat_files
from replab_datasets.formats.writing.metadata import METADATA_FILE
from replab_datasets.formats.writing.native import CLIPS_FILE

MAX_DEPTH = 4


@dataclass(frozen=True)
class Kind:
    layout: str
    title: str
    columns: tuple[str, ...]
    read: Callable[[Table, ImportBuilder], None]
    is_header: Callable[[Cells], bool] | None = None  # where its columns alone do not tell

    def heads(self, cells: Cells) -> bool:
        return self.is_header(cells) if self.is_header else has_columns(cells, self.columns)


Recognised = tuple[Kind, Table]

_MARKS = Kind("repcount", "RepCount", mark_tables.COLUMNS, mark_tables.read_mark_table)
_KEY_POSES = Kind("pose", "key poses", (), read_key_poses)
_OF_YOUTUBE = (
    Kind("countix", "Countix", countix.COLUMNS, countix.read_countix),
    Kind("kinetics-labels", "Kinetics", countix.KINETICS_COLUMNS, countix.read_kinetics_labels),
    Kind("repcount-sources", "RepCount's sources", countix.SOURCE_COLUMNS, countix.read_sources),
)
_PUBLISHED = (_MARKS, *_OF_YOUTUBE)
_ELAN = Kind("elan", "ELAN", ("Begin Time - ss.msec", "End Time - ss.msec"), elan.read_elan, elan.is_header)
_REPETITIONS = (
    *(
        Kind("repetitions", "repetitions", columns, repetitions.read_repetitions, repetitions.is_header)
        for columns in (repetitions.FRAME_COLUMNS, repetitions.SECOND_COLUMNS)
    ),
    Kind("boris", "BORIS's aggregated events", boris.COLUMNS, boris.read_boris),
    _ELAN,
)
_METADATA = Kind(
    "metadata", "clips and their fields", metadata.COLUMNS, metadata.read_metadata, metadata.is_header
)
# A header that fits several is the first one's: anyone's table may have the columns type and name.
_HEADED = (*_REPETITIONS, *_OF_YOUTUBE, _METADATA, _MARKS)
# Key poses go to the clips of rows, and repetitions to the clips of metadata.
_READING_ORDER = (*_PUBLISHED, _KEY_POSES, _METADATA, *_REPETITIONS)
# An import's layout is named after the first of these that it has.
_LAYOUT_ORDER = (_KEY_POSES, *_PUBLISHED, *_REPETITIONS, _METADATA)


def find_root(top: Entry) -> Entry | None:
    """The folder that has a published layout or our own. Archives often wrap it in a folder or two."""
    level = [top]
    for _ in range(MAX_DEPTH):
        roots = [folder for folder in level if _holds_dataset(folder)]
        if len(roots) > 1:
            names = some([root.shown_as for root in roots])
            raise UserError(f"{top.shown_as} holds several datasets ({names}). Import one at a time.")
        if roots:
            return roots[0]
        level = [child for folder in level for child in folder.children.values() if child.path.is_dir()]
    return None


def is_table(file: Entry) -> bool:
    return file.name.casefold().endswith(TABLE_SUFFIXES) and file.path.is_file()


def table_files(folder: Entry) -> list[Entry]:
    """Of a published layout."""
    folders = (folder, folder.find("annotation"), folder.find("annotations"), folder.find("annotation_pose"))
    return [file for place in filter(None, folders) for file in place.children.values() if is_table(file)]


def recognise_named(file: Entry) -> Recognised:
    """For a file that someone has named, and which therefore must be a known table."""
    opened = TableFile(file.path, file.shown_as)
    if recognised := _recognise(opened) or _as_metadata(opened):
        return recognised
    raise UserError(_unknown_table(opened))


def recognise_found(
    files: Iterable[Entry], builder: ImportBuilder, beside_videos: bool
) -> Iterator[Recognised]:
    """For the tables in a folder, where others may lie too."""
    for file in files:
        if file.path.parent.name == "annotation_pose" and not file.path.stat().st_size:
            continue  # With no header, a table of no key poses is an empty file.
        if builder.is_own_export and file.name == METADATA_FILE:
            yield _own_metadata(file)
        elif _is_expected(file) or file.name.casefold().startswith(("metadata.", "repetitions.")):
            yield recognise_named(file)
        elif recognised := _recognise_quietly(file, beside_videos):
            yield recognised
        elif file.name not in ("all_action.csv", "requirements.txt"):
            builder.note("Files that are no known table, left out", file.shown_as)


def read_tables(found: Sequence[Recognised], builder: ImportBuilder) -> str:
    """Gives the layout that they add up to."""
    for kind, table in sorted(found, key=lambda pair: _READING_ORDER.index(pair[0])):
        kind.read(table, builder)
    kinds = {kind for kind, _ in found}
    if any(kind is _MARKS and table.has("L1") and not table.has("count") for kind, table in found):
        kinds.add(_KEY_POSES)  # a table of pose marks makes it the pose layout too
    return next((kind.layout for kind in _LAYOUT_ORDER if kind in kinds), "")


def _holds_dataset(folder: Entry) -> bool:
    if folder.find(CLIPS_FILE) or mat_files(folder) or cycle_files(folder):
        return True
    return any(map(_is_of_published_layout, table_files(folder)))


def _is_of_published_layout(file: Entry) -> bool:
    recognised = _recognise_quietly(file, beside_videos=False)
    if recognised is None:
        return _is_expected(file)
    kind, _ = recognised
    return kind in (*_PUBLISHED, _KEY_POSES)


def _is_expected(file: Entry) -> bool:
    """A table that is named for a split must be readable."""
    return split_named(file.name) is not None and not file.name.casefold().endswith(".txt")


def _recognise(file: TableFile) -> Recognised | None:
    def kind_of(cells: Cells) -> Kind | None:
        return next((kind for kind in _HEADED if kind.heads(cells)), None)

    table = file.find(lambda cells: kind_of(cells) is not None)
    kind = kind_of(table.header) if table else None
    if table and kind:
        return kind, table
    if table := file.find(is_key_pose_row, headed=False):
        return _KEY_POSES, table
    table = elan.find_plain_table(file)
    return (_ELAN, table) if table else None


def _own_metadata(file: Entry) -> Recognised:
    """Its other columns are fields, even if they are called like another table's, such as `start`."""
    table = TableFile(file.path, file.shown_as).find(partial(has_columns, columns=metadata.COLUMNS))
    return (_METADATA, table) if table else recognise_named(file)


def _as_metadata(file: TableFile) -> Recognised | None:
    table = file.find(metadata.could_be_header)
    return (_METADATA, table) if table else None


def _recognise_quietly(file: Entry, beside_videos: bool) -> Recognised | None:
    try:
        opened = TableFile(file.path, file.shown_as)
        if recognised := _recognise(opened):
            return recognised
        return _as_metadata(opened) if beside_videos else None
    except UserError:
        return None


def _unknown_table(file: TableFile) -> str:
    """Names the column that is missing, where the header is one short of a known one."""
    near = []
    for kind in _HEADED:
        for missing in kind.columns:
            others = set(kind.columns) - {missing}
            table = file.find(partial(has_columns, columns=others)) if others else None
            if table:
                rank = (table.first_row, -len(others))  # the topmost header, and then the fullest match
                near.append((rank, kind.title, missing))
    if file.find(partial(has_columns, columns=("start", "end"))):
        return (
            f"{file.name} does not say whether start and end are frames or seconds. Call the columns "
            "start_frame and end_frame, or start_seconds and end_seconds."
        )
    if near:
        _, title, missing = min(near)
        return f"{file.name} looks like a table of {title}, but has no column called {missing}."
    expected = "; ".join(f"{', '.join(kind.columns)} ({kind.title})" for kind in _HEADED)
    return f"{file.name} is not a known table. Its header needs one of these sets of columns: {expected}."

"""RepCount's tables, `,type,name[,count],L1,L2,…`: cycles where there is a count column, else pose marks."""

import re
from collections import Counter
from dataclasses import replace

from replab_core.errors import UserError
from replab_datasets.actions import spelling_key
from replab_datasets.formats.reading.imported import ImportBuilder, split_in
from replab_datasets.formats.reading.table import Row, Table
from replab_datasets.labels import Labels, Mark, MarkKind, has_pose_marks
from replab_datasets.records import ClipRecord, Split

COLUMNS = ("type", "name")
MAX_MARK_COLUMN = 20_000


def read_mark_table(table: Table, builder: ImportBuilder) -> None:
    columns = _mark_columns(table, builder)
    has_cycles = table.has("count")
    if columns and not has_cycles and "pose" not in table.name.rpartition("/")[2].casefold():
        raise UserError(
            f"{table.name} has no count column, so its marks could be salient poses or cycles. "
            "Name it pose_train.csv for poses, or add a count column for cycles."
        )
    table_split = None if table.has("split") else builder.split_of(table.name)
    seen: Counter[tuple[Split, str]] = Counter()
    for row in table:
        split, name = table_split or split_in(row), row.text("name", required=True)
        if split is None:
            raise row.error("split", "the cell is empty.")
        occurrence = seen[split, name]
        seen[split, name] += 1
        if occurrence == 1:
            builder.note("Names on more than one row of a table, kept as separate clips", name)
        marks = {number: row.whole(at) for at, number in columns if at < len(row.cells) and row.cells[at]}
        pairs = _pairs({number: frame for number, frame in marks.items() if frame is not None})
        labels = _cycle_labels(row, pairs, builder) if has_cycles else _pose_labels(row, pairs, builder)
        action, spelling = builder.action_in(row, "type")
        clip = ClipRecord(split, name, occurrence, action, labels, spelling=spelling)
        earlier = builder.clips.get((split, name, occurrence))
        builder.clips[split, name, occurrence] = _joined(earlier, clip, row) if earlier else clip


def _mark_columns(table: Table, builder: ImportBuilder) -> list[tuple[int, int]]:
    """Each mark column's position, and its number from 1."""
    positions: dict[int, int] = {}
    for at, title in enumerate(table.header):
        key = spelling_key(title)
        if match := re.fullmatch(r"l([1-9][0-9]{0,8})", key):
            if positions.setdefault(int(match[1]), at) != at:
                raise UserError(f"{table.name} has two columns called {title.strip()}. Keep one.")
        elif key and key not in (*COLUMNS, "count", "split") and not key.startswith("unnamed"):
            builder.note("Columns that were not read", f"{title.strip()} in {table.name}")
    if len(positions) > MAX_MARK_COLUMN:
        raise UserError(
            f"{table.name} has {len(positions):,} columns of marks; the limit is {MAX_MARK_COLUMN:,}."
        )
    return [(positions[number], number) for number in sorted(positions)]


Pair = tuple[int | None, int | None]


def _pairs(marks: dict[int, int]) -> list[Pair]:
    """A mark's column says what it is, so an empty cell shifts nothing that follows it."""
    filled_pairs = dict.fromkeys((number + 1) // 2 for number in marks)  # L1 and L2 are pair 1
    return [(marks.get(2 * pair - 1), marks.get(2 * pair)) for pair in filled_pairs]


def _pose_labels(row: Row, pairs: list[Pair], builder: ImportBuilder) -> Labels:
    if any(None in pair for pair in pairs):
        builder.note("Rows with a pose mark that lacks its partner, kept as they are", row.text("name"))
    return Labels(
        pose1=tuple(first for first, _ in pairs if first is not None),
        pose2=tuple(second for _, second in pairs if second is not None),
    )


def _cycle_labels(row: Row, pairs: list[Pair], builder: ImportBuilder) -> Labels:
    cycles, lone = [], []
    for start, end in pairs:
        if start is not None and end is not None:
            cycles.append((start, end))
        elif start is not None:
            lone.append(Mark(MarkKind.START, start))
        elif end is not None:
            lone.append(Mark(MarkKind.END, end))
    if lone:
        builder.note("Rows with half a cycle, kept as a mark and not counted", row.text("name"))
    labels = Labels(cycles=tuple(cycles), stated_count=row.whole("count"), credits=tuple(lone))
    if labels.count is None:
        builder.note("Rows with no count and no cycles", row.text("name"))
    return labels


def _joined(earlier: ClipRecord, later: ClipRecord, row: Row) -> ClipRecord:
    """One clip from its row of pose marks and its row of cycles."""
    if earlier.action and later.action and earlier.action != later.action:
        raise row.error(
            "type", f"{later.name} is {later.spelling} here and {earlier.spelling} in another table."
        )
    of_poses, of_cycles = (earlier, later) if row.table.has("count") else (later, earlier)
    poses, cycles = of_poses.labels or Labels(), of_cycles.labels or Labels()
    rows_overlap = has_pose_marks(cycles) or poses.count is not None
    if rows_overlap and poses != cycles:
        raise row.error("name", f"another table gives {later.name} other labels. Import one table at a time.")
    labels = replace(cycles, pose1=poses.pose1, pose2=poses.pose2)
    return replace(earlier if earlier.action else later, labels=labels)

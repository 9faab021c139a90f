"""Read a table of a method's counts, and match its rows to a release's test clips."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count as counting
from itertools import takewhile
from pathlib import Path

from replab_datasets.formats.reading.imported import stem_of
from replab_datasets.formats.reading.table import Row, Table, read_table
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing.names import exported_names
from replab_datasets.formats.writing.spreadsheet import escape_cell
from replab_datasets.records import Split

MAX_COUNT = 100_000
MAX_CYCLES = 5_000

_FRAME = re.compile(r"(\d{1,8})(\.0*)?", re.ASCII)
_BETWEEN_FRAMES = re.compile(r"[\s,;\[\]()]+|(?<=\d)[-–](?=\d)")


@dataclass(frozen=True)
class Answer:
    count: float | None  # None where the method could not use the clip
    cycles: list[tuple[int, int]]


@dataclass
class Matched:
    answers: dict[int, Answer] = field(default_factory=dict)  # by the clip's position in the release
    strays: list[str] = field(default_factory=list)  # for each row that found no clip, why


def read_predictions(path: Path, shown_as: str, clips: Sequence[StoredClip]) -> Matched:
    """The table has `name` and `count`, and may have cycles. Clips that share a name take rows in turn."""
    table = read_table(path, ["name", "count"], shown_as)
    candidates, mark_columns, matched = _positions_by_name(clips), _mark_columns(table), Matched()
    for row in table:
        name = row.text("name", required=True)
        waiting = candidates.get(name, [])
        while waiting and waiting[-1] in matched.answers:
            waiting.pop()
        if waiting:
            matched.answers[waiting.pop()] = _answer(row, mark_columns)
        else:
            problem = (
                f"{name} has a row already."
                if name in candidates
                else f"there is no test clip called {name}."
            )
            matched.strays.append(str(row.error("name", problem)))
    return matched


def _positions_by_name(clips: Sequence[StoredClip]) -> dict[str, list[int]]:
    """The test clips that a name may mean, the last one first. A clip's own name beats another's alias."""
    own, exported, stems = defaultdict(list), defaultdict(list), defaultdict(list)
    for position, aliases in reversed(list(enumerate(exported_names(clips)))):
        clip = clips[position]
        if clip.split == Split.TEST:
            names = {clip.name, str(escape_cell(clip.name)), *aliases}
            own[clip.name].append(position)
            for name in names:
                exported[name].append(position)
            for stem in set(map(stem_of, names)):
                stems[stem].append(position)
    return {**stems, **exported, **own}


def _mark_columns(table: Table) -> list[int]:
    """RepCount's way to give cycles: start and end in turn, under L1, L2 and so on."""
    titles = {title.strip().upper(): position for position, title in enumerate(table.header)}
    return [titles[title] for title in takewhile(titles.__contains__, (f"L{n}" for n in counting(1)))]


def _answer(row: Row, mark_columns: Sequence[int]) -> Answer:
    count, cycles = row.decimal("count"), _cycles(row, mark_columns)
    if count is None:
        return Answer(len(cycles) or None, cycles)
    if not 0 <= count <= MAX_COUNT:
        raise row.error("count", f"{count:g} is not a count from 0 to {MAX_COUNT:,}.")
    return Answer(int(count) if count.is_integer() else count, cycles)


def _cycles(row: Row, mark_columns: Sequence[int]) -> list[tuple[int, int]]:
    column = row.table.position("cycles")
    if column is not None:
        frames = _frames_in_cell(row, column)
    elif mark_columns:
        column = mark_columns[0]
        frames = [frame for frame in map(row.whole, mark_columns) if frame is not None]
    else:
        return []
    if len(frames) % 2:
        raise row.error(column, "each cycle needs a start and an end, and one frame is left over.")
    cycles = list(zip(frames[::2], frames[1::2], strict=True))
    if len(cycles) > MAX_CYCLES:
        raise row.error(column, f"there are {len(cycles):,} cycles; the limit is {MAX_CYCLES:,}.")
    for start, end in cycles:
        if end < start:
            raise row.error(column, f"the cycle from frame {start} to {end} ends before it starts.")
    return cycles


def _frames_in_cell(row: Row, column: int) -> list[int]:
    """Such as `0-30 30-61`, or `[[0, 30], [30, 61]]`."""
    cell = row.cells[column] if column < len(row.cells) else ""  # longer than `Row.text` allows
    frames = []
    for part in filter(None, _BETWEEN_FRAMES.split(cell)):
        if not (number := _FRAME.fullmatch(part)):
            raise row.error(column, f"“{part[:20]}” is not a frame number. Write cycles as 0-30 30-61.")
        frames.append(int(number[1]))
    return frames

"""A file of one person's poses: NumPy's, or a table with a row for each frame."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from replab_core.errors import UserError
from replab_datasets.formats.reading.table import TABLE_SUFFIXES, Cells, Row, Table, find_table
from replab_vision.pose.arrays import SHAPES, poses_from
from replab_vision.pose.coco import COCO_COUNT, COCO_NAMES
from replab_vision.pose.npy import ARRAY_SUFFIXES, read_array_file
from replab_vision.pose.sequence import Joints, PoseSequence
from replab_vision.pose.skeleton import JOINT_COUNT, JOINT_NAMES

POSE_SUFFIXES = (*ARRAY_SUFFIXES, *TABLE_SUFFIXES)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_VALUE_NAMES = {"x": "x", "y": "y", "z": "z"} | dict.fromkeys(
    ("v", "vis", "visibility", "score", "conf", "confidence", "likelihood"), "score"
)
_FRAME_TITLES = ("frame", "frame_number", "frame_num", "frame_no", "frame_index", "frame_idx", "frame_id")
_SECONDS_PER_UNIT = dict.fromkeys(("time_s", "time_sec", "timestamp_s", "seconds"), 1.0) | dict.fromkeys(
    ("time_ms", "timestamp_ms"), 0.001
)
_LEAST_BARE_COLUMNS = 2 * COCO_COUNT

Name = tuple[str, ...]
"""The words of a joint's name, such as ("left", "knee") or ("l", "25")."""


def holds_poses(path: Path) -> bool:
    return path.suffix.lower() in POSE_SUFFIXES


def read_pose_file(path: Path, shown_as: str = "") -> PoseSequence | Joints:
    """Its kind is told by the suffix of `shown_as`, since a stored file has none."""
    name = shown_as or path.name
    if Path(name).suffix.lower() not in TABLE_SUFFIXES:
        return read_array_file(path, name)
    if not path.is_file():
        raise UserError(f"{name} is not a file." if path.exists() else f"{name} does not exist.")
    if table := find_table(path, name, lambda cells: bool(_joint_columns(cells))):
        return _read_titled(table)
    if table := find_table(path, name, _is_bare_row, headed=False):
        return _read_bare(table)
    raise UserError(
        f"{name} has no header that names joints, such as nose_x and nose_y, or L0_x and L0_y. {SHAPES}"
    )


def _words(title: str) -> Name:
    return tuple(word.lower() for word in _WORD.findall(title[:100]))


def _joint_columns(header: Cells) -> dict[Name, dict[str, list[int]]]:
    """For each joint that has an x and a y, the columns of each of its values."""
    joints: dict[Name, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for column, words in enumerate(map(_words, header)):
        if len(words) > 1 and words[-1] in _VALUE_NAMES:
            joints[words[:-1]][_VALUE_NAMES[words[-1]]].append(column)
        elif len(words) > 1 and words[0] in _VALUE_NAMES:
            joints[words[1:]][_VALUE_NAMES[words[0]]].append(column)
    return {joint: dict(values) for joint, values in joints.items() if {"x", "y"} <= values.keys()}


def _in_skeleton_order(joints: Sequence[Name]) -> list[Name]:
    """The body's joints alone where they can be picked out by name or number, and else all as they come."""
    by_words = {frozenset(joint) - {"pose", "landmark"}: joint for joint in joints}
    for names in (JOINT_NAMES, COCO_NAMES):
        wanted = [frozenset(name.split("_")) for name in names]
        if all(words in by_words for words in wanted):
            return [by_words[words] for words in wanted]
    numbered = defaultdict(list)
    for joint in joints:
        if joint[-1].isdigit():
            numbered[joint[:-1]].append(joint)
    for prefix, group in numbered.items():
        is_second_choice = "world" in prefix and len(numbered) > 1  # MediaPipe's copy of the pose in metres
        if len(group) in (JOINT_COUNT, COCO_COUNT) and not is_second_choice:
            return sorted(group, key=lambda joint: int(joint[-1]))
    return list(joints)


def _read_titled(table: Table) -> PoseSequence | Joints:
    joints = _joint_columns(table.header)
    order = _in_skeleton_order(list(joints))
    values = [value for value in ("x", "y", "z", "score") if all(value in joints[joint] for joint in order)]
    columns = []
    for first, *twins in (joints[joint][value] for joint in order for value in values):
        if twins:
            titles = f"{table.header[first].strip()} and {table.header[twins[0]].strip()}"
            raise UserError(f"{table.name} has two columns for one value: {titles}. Keep one.")
        columns.append(first)
    frame_title = next(filter(table.has, _FRAME_TITLES), None)
    time_title = next(filter(table.has, _SECONDS_PER_UNIT), None)

    cells, numbers, times = array("d"), array("d"), array("d")
    seen: set[int] = set()
    for row in table:
        cells.extend(_decimals(row, columns))
        if frame_title:
            numbers.append(_frame_number(row, frame_title, seen))
        if time_title:
            time = row.decimal(time_title)
            times.append(math.nan if time is None else time * _SECONDS_PER_UNIT[time_title])
    if not cells:
        raise UserError(f"{table.name} has no rows under its header.")
    positions = np.frombuffer(cells).reshape(-1, len(order), len(values))
    rows = np.argsort(numbers) if numbers else np.arange(len(positions))
    seconds = np.array(times)[rows] if times else None
    are_rising = seconds is not None and (np.diff(seconds) > 0).all()
    return poses_from(
        positions[rows],
        table.name,
        numbers=np.array(numbers)[rows] if numbers else None,
        times=seconds if are_rising else None,
    )


def _frame_number(row: Row, title: str, seen: set[int]) -> int:
    number = row.whole(title)
    if number is None:
        raise row.error(title, "the cell is empty.")
    if number in seen:
        raise row.error(title, f"frame {number} comes twice. Give each person and each video its own file.")
    seen.add(number)
    return number


def _is_bare_row(cells: Cells) -> bool:
    """Numbers with no titles, as NumPy writes them, and not the 0, 1, 2, … that pandas puts above."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if len(filled) < _LEAST_BARE_COLUMNS or filled == [str(column) for column in range(len(filled))]:
        return False
    return all(re.fullmatch(r"[-+\d.,e]+|nan", cell, re.IGNORECASE) for cell in filled)


def _read_bare(table: Table) -> PoseSequence | Joints:
    columns = range(len(next(iter(table)).cells))
    cells = array("d")
    for row in table:
        cells.extend(_decimals(row, columns))
    return poses_from(np.frombuffer(cells).reshape(-1, len(columns)), table.name)


def _decimals(row: Row, columns: Sequence[int]) -> list[float]:
    """NaN for an empty cell."""
    try:
        return [float(row.cells[column]) for column in columns]  # an hour of poses has 14 million cells
    except ValueError, IndexError:
        return [math.nan if (value := row.decimal(column)) is None else value for column in columns]

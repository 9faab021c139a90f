"""`annotation_pose/train.csv`, with no header: an image's path, the action, and 99 values in pixels."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from replab_datasets.formats.reading.imported import ImportBuilder, split_named
from replab_datasets.formats.reading.table import Cells, Row, Table
from replab_datasets.records import ClipRecord, Split
from replab_vision.pose.npy import VALUES_PER_POSE
from replab_vision.pose.sequence import KeyPoses
from replab_vision.pose.skeleton import JOINT_COUNT

_PATH = re.compile(
    r"(?P<split>[^/]+)/[^/]*/salient(?P<salient>[12])/(?P<name>[^/]+)/(?P<number>[0-9]{1,9})\.\w+",
    re.IGNORECASE,
)
_FIRST_VALUE = 2  # the column after the path and the action
_LARGEST = float(np.finfo(np.float32).max)

_KeyPose = tuple[np.ndarray, int, int]
"""Its values, which salient pose it is, and its running number."""


def is_key_pose_row(cells: Cells) -> bool:
    return len(cells) > _FIRST_VALUE and _image_path(cells) is not None


def _image_path(cells: Cells) -> re.Match[str] | None:
    return _PATH.fullmatch(cells[0].strip().replace("\\", "/"))


def read_key_poses(table: Table, builder: ImportBuilder) -> None:
    """Read it after the tables of marks: key poses go to the first row with their clip's name."""
    found: dict[tuple[Split, str], list[_KeyPose]] = defaultdict(list)
    has_rows = bool(builder.clips)
    for row in table:
        path = _image_path(row.cells)
        split = split_named(path["split"]) if path else None
        if not path or not split:
            raise row.error(0, "expected a path like train/ACTION/salient1/NAME/0.jpg.")
        name = replace(row, cells=[path["name"]]).text(0, required=True)  # checked as any cell's text is
        action, spelling = builder.action_in(row, 1)
        key = (split, name, 0)
        if key not in builder.clips:
            builder.clips[key] = ClipRecord(split, name, action=action, spelling=spelling)
            builder.without_row.add(key)
            if has_rows:
                builder.note("Clips with key poses and no row, kept without labels", name)
        elif builder.clips[key].action != action and (split, name) not in found:
            builder.note("Clips whose key poses name another action than their row, which holds", name)
        found[split, name].append((_values(row), int(path["salient"]), int(path["number"])))
    for (split, name), poses in found.items():
        builder.clips[split, name, 0] = replace(
            builder.clips[split, name, 0], key_poses=partial(_stack, poses)
        )


def _values(row: Row) -> np.ndarray:
    end = _FIRST_VALUE + VALUES_PER_POSE
    if any(map(str.strip, row.cells[end:])):
        raise row.error(end, f"a key pose has {VALUES_PER_POSE} values, and this row has more.")
    try:
        values = np.array(row.cells[_FIRST_VALUE:end], np.float64)
        if len(values) == VALUES_PER_POSE and (np.abs(values) <= _LARGEST).all():
            return values.astype(np.float32)
    except ValueError:
        pass  # Cell by cell is slower, but reads decimal commas and can say which cell is wrong.
    return np.array([_value(row, at) for at in range(_FIRST_VALUE, end)], np.float32)


def _value(row: Row, at: int) -> float:
    value = row.decimal(at)
    if value is None or abs(value) > _LARGEST:
        raise row.error(
            at, f"a key pose needs {VALUES_PER_POSE} coordinates, and this one is missing or too large."
        )
    return value


def _stack(poses: list[_KeyPose]) -> KeyPoses:
    values, salient, numbers = zip(*poses, strict=True)
    landmarks = np.stack(values).reshape(-1, JOINT_COUNT, 3)
    return KeyPoses(landmarks, np.array(salient, np.uint8), np.array(numbers, np.int64))

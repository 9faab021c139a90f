"""A count as JSON, and as a table with a row for each repetition."""

from collections.abc import Mapping, Sequence
from typing import Any

from replab_datasets.formats.writing.spreadsheet import csv_bytes, escape_cell
from replab_ml.counting.result import UNKNOWN, Count, Set
from replab_ml.methods.base import Repetition
from replab_ml.motion.consistency import ranges_of_motion

COLUMNS = (
    "set",
    "action",
    "start_frame",
    "end_frame",
    "start_seconds",
    "end_seconds",
    "seconds_out",
    "seconds_back",
    "pose1",
    "pose2",
    "joint",
    "range_of_motion",
    "confidence",
)


def to_json(count: Count) -> dict[str, Any]:
    """Times in seconds are null where the file has none."""
    return {
        "action": count.action or UNKNOWN,
        "count": count.count,
        "sets": [_set(count, each) for each in count.sets],
        "repetitions": [
            row for number, each in enumerate(count.sets, 1) for row in _rows(count, number, each)
        ],
        "used": list(count.used),
        "warning": count.warning,
    }


def as_table(results: Sequence[Mapping[str, Any]]) -> bytes:
    """CSV, from what `to_json` gave for each `file`."""
    keys = [column.removesuffix("_frame") for column in COLUMNS]  # the JSON says plain `start` and `end`
    rows = [["file", *COLUMNS]]
    for result in results:
        rows += [[result["file"], *map(repetition.get, keys)] for repetition in result["repetitions"]]
    return csv_bytes(map(escape_cell, row) for row in rows)


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes}:{seconds:02}"


def _set(count: Count, counted: Set) -> dict[str, Any]:
    facts = {"action": counted.action or UNKNOWN, "count": counted.count}
    return facts | _span(count, counted) | {"used": list(counted.used)}


def _rows(count: Count, number: int, counted: Set) -> list[dict[str, Any]]:
    cycles = [(each.start, each.end) for each in counted.repetitions]
    body = count.footage.body
    ranges = ranges_of_motion(body, cycles) if body else [(None, None)] * len(cycles)
    rows = []
    for each, (joint, degrees) in zip(counted.repetitions, ranges, strict=True):
        turn = max((frame for frame in (each.pose1, each.pose2) if frame is not None), default=None)
        rows.append(
            {
                "set": number,
                "action": counted.action or UNKNOWN,
                **_span(count, each),
                "seconds_out": _seconds(count, each.start, turn),
                "seconds_back": _seconds(count, turn, each.end),
                "pose1": each.pose1,
                "pose2": each.pose2,
                "joint": joint,
                "range_of_motion": degrees,
                "confidence": None if each.confidence is None else round(float(each.confidence), 3),
            }
        )
    return rows


def _span(count: Count, span: Set | Repetition) -> dict[str, Any]:
    start, end = (_seconds(count, 0, frame) for frame in (span.start, span.end))
    return {"start": span.start, "end": span.end, "start_seconds": start, "end_seconds": end}


def _seconds(count: Count, first: int | None, last: int | None) -> float | None:
    times = count.footage.timestamps
    if times is None or first is None or last is None:
        return None
    return round(float(times[min(last, len(times) - 1)] - times[first]), 3)

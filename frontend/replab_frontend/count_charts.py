"""A count's result as the shapes that its page draws. All lengths are percentages of a chart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from replab_ml.counting.report import clock

Row = Mapping[str, Any]
_TONES = 5  # counting.css has a colour for each


@dataclass(frozen=True)
class SetOnTimeline:
    number: int
    counted: Row
    times: str
    left: str
    width: str
    tone: int  # the same for sets of one action


@dataclass(frozen=True)
class Bar:
    row: Row
    number: int
    left: str
    width: str
    top: str
    height: str
    tone: int


@dataclass(frozen=True)
class Plot:
    title: str
    highest: str
    bars: list[Bar]


def timeline(result: Row) -> list[SetOnTimeline]:
    sets, frames = result.get("sets", []), result["frames"]
    actions = list(dict.fromkeys(each["action"] for each in sets))
    return [
        SetOnTimeline(
            number,
            each,
            f"{clock(each['start_seconds'])}–{clock(each['end_seconds'])}",
            _percent(each["start"] / frames),
            _percent((each["end"] - each["start"]) / frames),
            actions.index(each["action"]) % _TONES,
        )
        for number, each in enumerate(sets, 1)
    ]


def plots(result: Row, sets: Sequence[SetOnTimeline]) -> list[Plot]:
    rows, tones = result["repetitions"], {each.number: each.tone for each in sets}
    seconds = [row["end_seconds"] - row["start_seconds"] for row in rows]
    degrees = [row.get("range_of_motion") or 0 for row in rows]
    charts = [
        ("Tempo: seconds for each repetition", seconds, "{:.1f} s"),
        ("Range of motion", degrees, "{:.0f}°"),
    ]
    return [
        Plot(title, layout.format(max(values)), _bars(rows, values, tones))
        for title, values, layout in charts
        if any(values)
    ]


def _bars(rows: Sequence[Row], values: Sequence[float], tones: Mapping[int, int]) -> list[Bar]:
    """One after the other, with an empty place between sets."""
    places, highest = max(len(rows) + len(tones) - 1, 12), max(values)
    bars = []
    for index, (row, value) in enumerate(zip(rows, values, strict=True)):
        number = row.get("set", 1)
        left, width = _percent((index + number - 1) / places), _percent(0.8 / places)
        top, height = _percent(1 - value / highest), _percent(value / highest)
        bars.append(Bar(row, index + 1, left, width, top, height, tones.get(number, 0)))
    return bars


def _percent(share: float) -> str:
    return f"{100 * share:.3f}%"

"""A run's plots, laid out for `runs/axes.html`: curves by epoch, and predicted against true counts."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from replab_ml.evaluation import ClipResult
from replab_ml.protocols import Protocol

# The area inside the axes, in the SVG's own units.
LEFT, RIGHT, TOP, BOTTOM = 52, 388, 10, 214
LEAST_RADIUS, MOST_RADIUS = 3, 8  # of a point, which grows with its number of clips
MOST_POINTS = 1500
MOST_CONFUSED_ACTIONS = 25
COLOURS = 8  # as many as runs.css defines

History = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Tick:
    place: float
    label: str


@dataclass(frozen=True)
class Axis:
    title: str
    values: list[float]  # of its ticks, from one end to the other
    start: float
    end: float

    def place(self, value: float) -> float:
        low, high = self.values[0], self.values[-1]
        return round(self.start + (self.end - self.start) * (value - low) / (high - low), 1)

    @property
    def ticks(self) -> list[Tick]:
        return [Tick(self.place(value), f"{value:g}") for value in self.values]


@dataclass(frozen=True)
class Series:
    colour: int
    points: str
    last: float


@dataclass(frozen=True)
class Curves:
    title: str
    x: Axis
    y: Axis
    series: list[Series]


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    radius: float
    clip: ClipResult  # the one that it opens
    others: int  # clips with the same two counts
    is_within_one: bool


@dataclass(frozen=True)
class Scatter:
    x: Axis
    y: Axis
    points: list[Point]
    left_out: int


@dataclass(frozen=True)
class ConfusionCell:
    clips: int
    shade: int  # 0 to 4, by its share of the row
    is_right: bool


@dataclass(frozen=True)
class Confusion:
    predicted: list[str]
    rows: list[tuple[str, list[ConfusionCell]]]  # by the true action


def training_curves(histories: Sequence[History]) -> list[Curves]:
    """A plot for each figure that the runs recorded, with a line for each run."""
    # By the figure's name, the run and the epoch.
    recorded: dict[str, dict[int, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for run, history in enumerate(histories):
        for epoch in sorted(history, key=int):
            for name, value in history[epoch].items():
                recorded[name][run][int(epoch)] = value
    names = sorted(recorded, key=lambda name: (name != "loss", name))  # the loss first
    return [_curves(name.replace("_", " "), recorded[name]) for name in names]


def count_scatter(results: Sequence[ClipResult]) -> Scatter:
    """`results` come worst first, so where there are too many points the best ones are left out."""
    groups = defaultdict(list)
    for result in results:
        groups[result.true, result.counts[Protocol.BLIND]].append(result)
    ticks = _round_ticks(0, max(max(pair) for pair in groups), least_step=1)
    x = Axis("true count", ticks, LEFT, RIGHT)
    y = Axis("predicted count", ticks, BOTTOM, TOP)
    points = [
        Point(
            x=x.place(true),
            y=y.place(predicted),
            radius=round(min(LEAST_RADIUS + math.log2(len(clips)), MOST_RADIUS), 1),
            clip=clips[0],
            others=len(clips) - 1,
            is_within_one=abs(predicted - true) <= 1,
        )
        for (true, predicted), clips in list(groups.items())[:MOST_POINTS]
    ]
    return Scatter(x, y, points, len(groups) - len(points))


def action_confusion(results: Sequence[ClipResult]) -> Confusion | None:
    """For the commonest actions. None where the model or the labels name none."""
    named = [result for result in results if result.usable and result.action]
    if not any(result.predicted_action for result in named):
        return None
    totals = dict(Counter(result.action for result in named).most_common(MOST_CONFUSED_ACTIONS))
    pairs = Counter((each.action, each.predicted_action or "none") for each in named if each.action in totals)
    actions = sorted(totals)
    columns = actions + sorted({predicted for _, predicted in pairs} - set(actions))

    def cell(true: str, predicted: str) -> ConfusionCell:
        clips = pairs[true, predicted]
        return ConfusionCell(clips, math.ceil(4 * clips / totals[true]), true == predicted)

    return Confusion(columns, [(true, [cell(true, each) for each in columns]) for true in actions])


def _curves(title: str, runs: Mapping[int, Mapping[int, float]]) -> Curves:
    values = [value for by_epoch in runs.values() for value in by_epoch.values()]
    last_epoch = max(max(by_epoch) for by_epoch in runs.values())
    x = Axis("epoch", _round_ticks(0, last_epoch, least_step=1), LEFT, RIGHT)
    # The axis takes in 0, so that a flat curve looks flat.
    y = Axis(title, _round_ticks(min(0, *values), max(0, *values)), BOTTOM, TOP)
    series = []
    for run, by_epoch in runs.items():
        points = [f"{x.place(epoch)},{y.place(value)}" for epoch, value in by_epoch.items()]
        # The first point is given twice, so that a single epoch shows as a dot.
        series.append(Series(run % COLOURS, " ".join([points[0], *points]), by_epoch[max(by_epoch)]))
    return Curves(title, x, y, series)


def _round_ticks(low: float, high: float, least_step: float = 1e-12) -> list[float]:
    """About five, at multiples of 1, 2 or 5 times a power of ten, that take in both ends."""
    rough = max((high - low or 1) / 5, least_step)
    power = 10 ** math.floor(math.log10(rough))
    step = next(multiple * power for multiple in (1, 2, 5, 10, 20) if multiple * power >= rough)
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return [index * step for index in range(first, last + 1)]

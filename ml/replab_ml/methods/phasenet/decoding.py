"""From the rates at which the phase rises and falls to single repetitions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from replab_ml.methods.base import Repetition
from replab_ml.methods.phasenet.evidence import Rhythm
from replab_ml.time_series import smooth

_LEAST_SWING = 0.3  # the mean of a repetition's two strokes, below which it is not counted
_HIDDEN_SWING = 0.4  # a stretch of unclear strokes holds a repetition if it has all but this much of one
_HIDDEN_SIZE = 0.3  # given to each stroke of such a repetition
_SHORTEST_HIDDEN = 8  # frames
_SKIP = 0.2  # the cost of further strokes inside a repetition
_FREE_SKIP = 0.3  # of a stroke: so much movement at the turn costs nothing
_FURTHEST_BACK = 3  # strokes, from a repetition's way out to its way back
_LARGEST_STROKE = 1.25  # two runs that would add up to more are two strokes
_FAINT = 0.12  # a stroke this small is noise, and does not part its neighbours
_HABIT = 1.2  # how much more of a clip the unusual starting pose must explain
_MILESTONES = np.array([0.05, 0.5, 0.95])  # the shares of a stroke at which it begins, is halfway and ends


@dataclass(frozen=True, slots=True)
class _Stroke:
    """One rise or fall. The frames are where 5%, 50% and 95% of it are done."""

    rising: bool
    size: float
    begins: int
    middle: int
    ends: int


class _Pair(NamedTuple):
    out: _Stroke  # away from the starting pose
    back: _Stroke


def find_repetitions(rhythm: Rhythm, detail: np.ndarray, usually_pose1: bool | None) -> list[Repetition]:
    """`detail` (frames,) is highest at each pose I and lowest at each pose II.

    `usually_pose1` says where this action's cycles start as a rule, if that is known.
    """
    strokes = _strokes(rhythm)
    travelled = (rhythm.rise + rhythm.fall).cumsum(dtype=np.float64)
    from_pose1, worth1 = _paired(strokes, travelled, rising=False)
    from_pose2, worth2 = _paired(strokes, travelled, rising=True)
    if usually_pose1 is not None:
        worth1 *= _HABIT if usually_pose1 else 1 / _HABIT
    starts_high = worth1 >= worth2
    pairs = from_pose1 if starts_high else from_pose2
    pairs = sorted(pairs + _hidden(rhythm, pairs, rising=not starts_high), key=lambda pair: pair.out.middle)
    return _placed(pairs, detail if starts_high else -detail, starts_high)


def _strokes(rhythm: Rhythm) -> list[_Stroke]:
    lead = smooth(rhythm.rise - rhythm.fall, 1)
    rising = lead > 0
    edges = [0, *(np.flatnonzero(np.diff(rising)) + 1), len(lead)]
    runs: list[tuple[int, int]] = []
    for start, end in pairwise(edges):
        if abs(lead[start:end].sum()) < _FAINT:
            continue
        if runs:
            last_start, _ = runs[-1]
            if rising[last_start] == rising[start] and abs(lead[last_start:end].sum()) < _LARGEST_STROKE:
                runs[-1] = last_start, end  # one stroke, with a halt in it
                continue
        runs.append((start, end))
    strokes = []
    for start, end in runs:
        up = bool(rising[start])
        # Timed by the lead, which is 0 where the network expects movement but cannot tell which way.
        done = (lead[start:end] * (1 if up else -1)).clip(0).cumsum()
        begins, middle, ends = start + np.searchsorted(done, done[-1] * _MILESTONES)
        size = (rhythm.rise if up else rhythm.fall)[start:end].sum()
        strokes.append(_Stroke(up, float(size), int(begins), int(middle), int(ends)))
    return strokes


def _paired(strokes: list[_Stroke], travelled: np.ndarray, rising: bool) -> tuple[list[_Pair], float]:
    """The best pairs, in order, of a stroke in this direction and one of the next few against it."""
    worth = np.zeros(len(strokes) + 1)  # of the first so many strokes
    opener: dict[int, int] = {}  # the place of a way back, to that of its way out
    for last, back in enumerate(strokes):
        worth[last + 1] = worth[last]
        for first in range(max(last - _FURTHEST_BACK, 0), last):
            out = strokes[first]
            if out.rising == rising and back.rising != rising and out.middle < back.middle:
                skipped = max(travelled[back.begins] - travelled[out.ends] - _FREE_SKIP, 0)
                gain = _swing(out, back) - _LEAST_SWING - _SKIP * skipped
                if worth[first] + gain > worth[last + 1]:
                    worth[last + 1] = worth[first] + gain
                    opener[last] = first
    pairs, last = [], len(strokes) - 1
    while last > 0:
        if last in opener:
            pairs.append(_Pair(strokes[opener[last]], strokes[last]))
            last = opener[last]
        last -= 1
    return pairs[::-1], float(worth[-1])


def _swing(out: _Stroke, back: _Stroke) -> float:
    return (min(out.size, 1) * min(back.size, 1)) ** 0.5


def _hidden(rhythm: Rhythm, pairs: list[_Pair], rising: bool) -> list[_Pair]:
    """Where the track is lost in a set, the network expects repetitions that it cannot place: space them."""
    gap_starts = [0, *(pair.back.ends + 1 for pair in pairs)]
    gap_stops = [*(pair.out.begins for pair in pairs), len(rhythm.rise)]
    hidden = []
    for start, stop in zip(gap_starts, gap_stops, strict=True):
        rise, fall = rhythm.rise[start:stop], rhythm.fall[start:stop]
        expected = int(min(rise.sum(), fall.sum()) + _HIDDEN_SWING)
        count = min(expected, len(rise) // _SHORTEST_HIDDEN)
        if count:
            done = (rise + fall).cumsum()
            shares = (np.arange(2 * count)[:, None] + _MILESTONES) / (2 * count)  # (strokes, 3)
            frames = (start + np.searchsorted(done, shares * done[-1])).tolist()
            for out_frames, back_frames in zip(frames[::2], frames[1::2], strict=True):
                out = _Stroke(rising, _HIDDEN_SIZE, *out_frames)
                back = _Stroke(not rising, _HIDDEN_SIZE, *back_frames)
                if out.middle < back.middle:
                    hidden.append(_Pair(out, back))
    return hidden


def _placed(pairs: list[_Pair], height: np.ndarray, starts_high: bool) -> list[Repetition]:
    """`height` is greatest in the starting pose. Repetitions share a boundary unless a pause parts them."""

    def settled(frame: int, reach: int) -> int:
        """The nearest frame, within `reach` before or after, that is about as high as any there."""
        frames = (frame + np.sign(reach) * np.arange(abs(reach) + 1)).clip(0, len(height) - 1)
        return int(frames[np.argmax(height[frames] >= height[frames].max() - 0.02)])

    spans = [back.ends - out.begins for out, back in pairs]
    starts = [settled(pair.out.begins, -span // 4) for pair, span in zip(pairs, spans, strict=True)]
    ends = [settled(pair.back.ends, span // 4) for pair, span in zip(pairs, spans, strict=True)]
    for index, (earlier, later) in enumerate(pairwise(pairs)):
        back, out = earlier.back, later.out
        is_pause = out.begins - back.ends >= (spans[index] + spans[index + 1]) / 2
        if not is_pause:  # they meet at the highest frame shortly before the later one sets out
            latest = min(max(out.begins - 1, back.middle + 1), len(height) - 1)
            earliest = min(max(back.ends, latest - spans[index + 1] // 3), latest)
            ends[index] = starts[index + 1] = earliest + int(height[earliest : latest + 1].argmax())
    repetitions = []
    for (out, back), start, end in zip(pairs, starts, ends, strict=True):
        turn = out.middle + int(height[out.middle : back.middle].argmin())
        if start < turn < end:
            pose1, pose2 = (start, turn) if starts_high else (turn, start)
            repetitions.append(Repetition(start, end, pose1, pose2, _swing(out, back)))
    return repetitions

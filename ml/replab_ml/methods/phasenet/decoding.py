"""From the rates at which the phase rises and falls to single repetitions."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from replab_ml.methods.base import Repetition
from replab_ml.methods.phasenet.evidence import Rhythm
from replab_ml.time_series import smooth

_LEAST_SWING = 0.3  # the mean of a repetition's two strokes, below which it is not counted
_HIDDEN_SWING = 0.4  # a stretch of unclear strokes holds a repetition if it has all but this much of one
_SKIP = 0.2  # the cost of further strokes inside a repetition
_FAINT = 0.12  # a stroke this small is noise, and does not part its neighbours
_HABIT = 1.2  # how much more of a clip the unusual starting pose must explain


@dataclass(frozen=True, slots=True)
class _Stroke:
    """One rise or fall. The frames are where 5%, 50% and 95% of it are done."""

    rising: bool
    size: float
    begins: int
    middle: int
    ends: int


def find_repetitions(rhythm: Rhythm, detail: np.ndarray, usually_pose1: bool | None) -> list[Repetition]:
    """`detail` (frames,) is highest at each pose I and lowest at each pose II.

    `usually_pose1` says where this action's cycles start as a rule, if that is known.
    """
    strokes = _strokes(rhythm)
    travelled = (rhythm.rise + rhythm.fall).cumsum(dtype=np.float64)
    (from_pose1, worth1), (from_pose2, worth2) = (_paired(strokes, travelled, up) for up in (False, True))
    starts_high = worth1 * {True: _HABIT, None: 1, False: 1 / _HABIT}[usually_pose1] >= worth2
    pairs = from_pose1 if starts_high else from_pose2
    pairs = sorted(pairs + _hidden(rhythm, pairs, not starts_high), key=lambda pair: pair[0].middle)
    return _placed(pairs, detail if starts_high else -detail, starts_high)


_Pair = tuple[_Stroke, _Stroke]  # away from the starting pose, and back


def _strokes(rhythm: Rhythm) -> list[_Stroke]:
    lead = smooth(rhythm.rise - rhythm.fall, 1)
    rising = lead > 0
    edges = [0, *(np.flatnonzero(np.diff(rising)) + 1), len(lead)]
    runs: list[tuple[int, int]] = []
    for start, end in pairwise(edges):
        if abs(lead[start:end].sum()) < _FAINT:
            continue
        if runs and rising[runs[-1][0]] == rising[start] and abs(lead[runs[-1][0] : end].sum()) < 1.25:
            start = runs.pop()[0]  # one stroke, with a halt in it
        runs.append((start, end))
    strokes = []
    for start, end in runs:
        up = bool(rising[start])
        # Timed by the lead, which is 0 where the network expects movement but cannot tell which way.
        done = (lead[start:end] * (1 if up else -1)).clip(0).cumsum()
        begins, middle, ends = start + np.searchsorted(done, done[-1] * np.array([0.05, 0.5, 0.95]))
        size = (rhythm.rise if up else rhythm.fall)[start:end].sum()
        strokes.append(_Stroke(up, float(size), int(begins), int(middle), int(ends)))
    return strokes


def _paired(strokes: list[_Stroke], travelled: np.ndarray, rising: bool) -> tuple[list[_Pair], float]:
    """The best pairs, in order, of a stroke in this direction and one of the next few against it."""
    worth = np.zeros(len(strokes) + 1)  # of the first so many strokes
    opener: dict[int, int] = {}
    for last, back in enumerate(strokes):
        worth[last + 1] = worth[last]
        for first in range(max(last - 3, 0), last):
            out = strokes[first]
            if out.rising == rising != back.rising and out.middle < back.middle:
                skipped = max(travelled[back.begins] - travelled[out.ends] - 0.3, 0)
                gain = _swing(out, back) - _LEAST_SWING - _SKIP * skipped
                if worth[first] + gain > worth[last + 1]:
                    worth[last + 1], opener[last] = worth[first] + gain, first
    pairs, last = [], len(strokes) - 1
    while last > 0:
        if last in opener:
            pairs.append((strokes[opener[last]], strokes[last]))
        last = opener.get(last, last) - 1
    return pairs[::-1], float(worth[-1])


def _swing(out: _Stroke, back: _Stroke) -> float:
    return (min(out.size, 1) * min(back.size, 1)) ** 0.5


def _hidden(rhythm: Rhythm, pairs: list[_Pair], rising: bool) -> list[_Pair]:
    """Where the track is lost in a set, the network expects repetitions that it cannot place: space them."""
    edges = [-1, *(frame for out, back in pairs for frame in (out.begins, back.ends)), len(rhythm.rise)]
    hidden = []
    for after, before in zip(edges[::2], edges[1::2], strict=True):
        rise, fall = rhythm.rise[after + 1 : before], rhythm.fall[after + 1 : before]
        count = min(int(min(rise.sum(), fall.sum()) + _HIDDEN_SWING), len(rise) // 8)
        if count:
            done = (rise + fall).cumsum()
            shares = (np.arange(2 * count)[:, None] + [0.05, 0.5, 0.95]) / (2 * count)
            frames = (after + 1 + np.searchsorted(done, shares * done[-1])).tolist()
            for out, back in zip(frames[::2], frames[1::2], strict=True):
                if out[1] < back[1]:
                    hidden.append((_Stroke(rising, 0.3, *out), _Stroke(not rising, 0.3, *back)))
    return hidden


def _placed(pairs: list[_Pair], height: np.ndarray, starts_high: bool) -> list[Repetition]:
    """`height` is greatest in the starting pose. Repetitions share a boundary unless a pause parts them."""

    def settled(frame: int, reach: int) -> int:
        """The nearest frame, within `reach` before or after, that is about as high as any there."""
        frames = (frame + np.sign(reach) * np.arange(abs(reach) + 1)).clip(0, len(height) - 1)
        return int(frames[np.argmax(height[frames] >= height[frames].max() - 0.02)])

    spans = [back.ends - out.begins for out, back in pairs]
    starts = [settled(out.begins, -span // 4) for (out, _), span in zip(pairs, spans, strict=True)]
    ends = [settled(back.ends, span // 4) for (_, back), span in zip(pairs, spans, strict=True)]
    for index, ((_, back), (out, _)) in enumerate(pairwise(pairs)):
        if out.begins - back.ends < 0.5 * (spans[index] + spans[index + 1]):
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

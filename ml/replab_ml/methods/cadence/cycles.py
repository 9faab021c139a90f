"""From a stretch's tempo to its single cycles, with their turning frames.

A stroke is half a cycle: the movement from one extreme to the next. A phase is counted in cycles.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from replab_ml.methods.base import Repetition
from replab_ml.methods.cadence.tempo import SAMPLES, Signal, less_trend, padded_mean, resampled, running_sum
from replab_ml.time_series import sample_at

_PATTERN_REACH = 2 * SAMPLES  # applied twice: the cycles around one make its pattern
_DRIFT_PERIODS = 5
_ALIGNMENTS = 3
_LEAST_STROKE = 0.3  # of the usual one, at either end of a stretch
_LEAST_CYCLE = 0.2  # and inside it
_QUIETEST = 0.4  # of the whole stretch's strokes
_SLIVER = 0.1  # of a cycle: too little of a stroke to judge it by
_NEAR_PHASE = 0.2  # of a cycle: how far from its expected phase an extreme may lie
_NEARLY_WHOLE = 0.25  # of a cycle may be cut off, and it still counts
_FULL_SIZE = 0.7  # of the usual cycle's
_ALIKE = 0.9  # the cosine between neighbouring cycles that earns full confidence
_ODD, _ODD_ALLOWANCE = 0.9, 0.38  # an end cycle needs this share of the usual cosine, less this much
_CHANGE = 0.35  # of the usual cosine: below it, another movement may have begun
_SETTLED = 0.06  # of a stroke: this near to its end, the movement has stopped
_PAUSE = 0.5  # of a cycle's movement: a longer stop between two belongs to neither


@dataclass(frozen=True, eq=False)
class Cycles:
    repetitions: list[Repetition]  # each starts in pose I; frames count from the stretch's start
    changes: list[int]  # frames at which the movement stops being like itself
    curve: np.ndarray  # (frames,) from 0 at pose II to 1 at pose I


def find_cycles(signals: Sequence[Signal], period: np.ndarray) -> Cycles:
    """`signals` and the (frames,) `period` both cover one stretch in which something repeats."""
    frames = np.arange(len(period))
    places = _sample_places(period)
    whole = _joined([resampled(running_sum(signal.velocity), places) for signal in signals], signals)
    moves = less_trend(whole)
    sampled_phase, direction = _aligned(moves)

    # Back from samples to frames. A trend over one period would make up a stroke in a rest nearby.
    along = np.einsum("sc,sc->s", less_trend(whole, _DRIFT_PERIODS), direction)
    # `places` count frames' changes, and the change into frame t ends at place t + 1.
    height = np.interp(frames + 1, places, np.append(0, np.cumsum(along)))
    middles = (places[:-1] + places[1:]) / 2
    phase = _extended(np.interp(frames + 1, middles, sampled_phase, left=np.nan, right=np.nan), period)

    # An even number of half cycles is a high, and an odd one a low.
    halves = np.arange(np.floor(2 * phase[0]), np.ceil(2 * phase[-1]) + 1).astype(int)
    extremes = np.array([_extreme(height, phase, half) for half in halves])
    expected_way = np.where(halves[:-1] % 2, 1, -1)
    strokes = np.diff(height[extremes]) * expected_way
    usual = _usual(strokes)
    sizes = strokes / usual
    first, count = _best_start(halves / 2, sizes, phase[0], phase[-1])
    if halves[first] % 2:  # so that cycles start at a high, which is pose I
        height = -height

    recurrence = _recurrence(moves, sampled_phase, halves[first] / 2, count)
    like_next, like_last = np.append(recurrence, 0), np.append(0, recurrence)
    likeness = np.maximum(like_next, like_last)
    repetitions, changes = [], []
    for cycle in _without_odd_ends(likeness[:count]):
        stroke = first + 2 * cycle
        start, turn, end = extremes[stroke : stroke + 3].tolist()
        size = float(np.mean(sizes[stroke : stroke + 2]))
        if start < turn < end and size >= _LEAST_CYCLE:
            confidence = min(size / _FULL_SIZE, 1) * min(max(float(likeness[cycle]), 0) / _ALIKE, 1)
            repetitions.append(Repetition(start, end, pose1=start, pose2=turn, confidence=confidence))
            if _starts_another_movement(recurrence, cycle):
                changes.append(start)
    return Cycles(_without_pauses(repetitions, height), changes, _curve(height, extremes, usual))


def _sample_places(period: np.ndarray) -> np.ndarray:
    """Fractional frames, `SAMPLES` to a cycle at whatever tempo holds there."""
    cycles_done = np.append(0, np.cumsum(1 / period))
    return np.interp(np.arange(0, cycles_done[-1], 1 / SAMPLES), cycles_done, np.arange(len(cycles_done)))


def _starts_another_movement(recurrence: np.ndarray, cycle: int) -> bool:
    """Whether a cycle is far less like the one before it than the five on each side are like theirs."""
    if cycle == 0:
        return False
    pair = cycle - 1
    return bool(recurrence[pair] < _CHANGE * np.median(recurrence[max(pair - 5, 0) : pair + 6]))


def _curve(height: np.ndarray, extremes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The height from 0 to 1, measured from each stroke's middle and in the usual stroke's size."""
    frames, starts, ends = np.arange(len(height)), extremes[:-1], extremes[1:]
    middle = np.interp(frames, (starts + ends) / 2, (height[starts] + height[ends]) / 2)
    curve = 0.5 + 0.5 * np.tanh(3 * (height - middle) / np.interp(frames, ends, usual))
    return curve.astype(np.float32)


def _joined(bands: list[np.ndarray], signals: Sequence[Signal]) -> np.ndarray:
    """Side by side, each as large as it is trusted and periodic."""
    scaled = []
    for whole, signal in zip(bands, signals, strict=True):
        moves = less_trend(whole)
        energy = float(np.square(moves).mean()) + 1e-20
        recurring = float((moves[SAMPLES:] * moves[:-SAMPLES]).sum()) / moves.size / energy
        scaled.append(whole * (max(recurring, 0.05) * float(signal.weight.mean()) / energy**0.5))
    return np.hstack(scaled)


def _aligned(moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's phase in cycles, and the main direction of the movement there.

    The phase starts as the tempo's, and is moved until each cycle lines up with those around it. The
    movement is at its highest at whole phases, and at its lowest halfway between.
    """
    angle = 2 * np.pi * (np.arange(len(moves)) + 0.5) / SAMPLES
    for _ in range(_ALIGNMENTS):
        unwound = _unwound(moves, angle)
        pattern = _mean_nearby(unwound, _PATTERN_REACH)
        lead = _mean_nearby(np.einsum("sc,sc->s", unwound, pattern.conj()), SAMPLES // 3)
        # Where the tempo is slightly off, the pattern itself turns, and nothing seems to lead it.
        turned = np.angle(np.einsum("sc,sc->s", pattern[1:], pattern[:-1].conj())).cumsum()
        angle = np.maximum.accumulate(angle + np.unwrap(np.angle(lead)) + np.append(0, turned))
    pattern = _mean_nearby(_unwound(moves, angle), _PATTERN_REACH)
    # The pattern traces an ellipse, whose long axis is at half the angle of its squares' sum.
    long_axis = float(np.angle(np.square(pattern).sum())) / 2
    direction = (pattern * np.complex64(np.exp(-1j * long_axis))).real
    direction /= np.linalg.norm(direction, axis=1, keepdims=True) + 1e-20
    # `moves` are velocities, and a position peaks a quarter of a cycle after its velocity.
    return (angle + long_axis) / (2 * np.pi) - 0.25, direction


def _unwound(moves: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Turned back by each sample's angle, so that what repeats in step with it has a steady mean."""
    return moves * np.exp(-1j * angle).astype(np.complex64)[:, None]


def _mean_nearby(values: np.ndarray, reach: int) -> np.ndarray:
    real, imaginary = (padded_mean(padded_mean(part, reach), reach) for part in (values.real, values.imag))
    return real + 1j * imaginary


def _extended(phase: np.ndarray, period: np.ndarray) -> np.ndarray:
    """Carries the phase on at the tempo's rate into the few frames at each end that have none."""
    steady, known = np.cumsum(1 / period), np.flatnonzero(np.isfinite(phase))
    return steady + np.interp(np.arange(len(phase)), known, (phase - steady)[known])


def _extreme(height: np.ndarray, phase: np.ndarray, half: int) -> int:
    """The frame that is highest near an even half cycle, or lowest near an odd one."""
    first, last = np.searchsorted(phase, [half / 2 - _NEAR_PHASE, half / 2 + _NEAR_PHASE])
    first = min(first, len(height) - 1)
    near = height[first : max(last, first + 1)]
    return int(first + (near.argmin() if half % 2 else near.argmax()))


def _usual(strokes: np.ndarray) -> np.ndarray:
    """The size of the strokes around each, which changes as the subject comes nearer."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(np.abs(strokes), 4, mode="reflect"), 9)
    least = _QUIETEST * np.quantile(np.abs(strokes), 0.75)  # or a rest's noise would be measured by itself
    return np.maximum(np.quantile(around, 0.6, axis=1), least) + 1e-20


def _best_start(phases: np.ndarray, sizes: np.ndarray, begins: float, ends: float) -> tuple[int, int]:
    """The stroke with which the first cycle starts, and the number of cycles.

    `phases` bound the strokes. The outermost ones reach past the stretch, which runs from `begins` to `ends`.
    """
    seen = np.diff(phases.clip(begins, ends))
    expected = np.sin(np.pi * seen) ** 2  # how much of a whole stroke's size that part shows
    real = np.flatnonzero((sizes >= _LEAST_STROKE * expected) & (seen > _SLIVER))
    if not len(real):
        return 0, 0
    # A sliver of a stroke says nothing, so it goes with its neighbour.
    first, last = real[0], real[-1]
    if first == 1 and seen[0] <= _SLIVER:
        first -= 1
    if last == len(seen) - 2 and seen[-1] <= _SLIVER:
        last += 1
    begins, ends = max(begins, phases[first]), min(ends, phases[last + 1])
    count = int(ends - begins + _NEARLY_WHOLE)
    starts = phases[: len(phases) - 2 * count]  # those that leave room for so many cycles
    cut_off = (begins - starts).clip(0) + (starts + count - ends).clip(0)
    return int(np.argmin(cut_off + 0.3 * np.abs(starts - begins))), count


def _recurrence(moves: np.ndarray, phase: np.ndarray, begins: float, count: int) -> np.ndarray:
    """(count - 1,): the cosine between each cycle's movement and the next one's."""
    wanted = begins + (np.arange(count * SAMPLES) + 0.5) / SAMPLES
    cycles = sample_at(moves, np.interp(wanted, phase, np.arange(len(phase))))
    cycles = cycles.reshape(count, SAMPLES * moves.shape[1])
    cycles /= np.linalg.norm(cycles, axis=1, keepdims=True) + 1e-20
    return np.einsum("kc,kc->k", cycles[1:], cycles[:-1])


def _without_odd_ends(likeness: np.ndarray) -> range:
    """Getting into place and leaving it fall in with the tempo, but look like no other cycle."""
    if len(likeness) < 3:
        return range(len(likeness))
    least = min(_ODD * np.quantile(likeness, 0.7) - _ODD_ALLOWANCE, likeness.max())
    usual = np.flatnonzero(likeness >= least)
    return range(usual[0], usual[-1] + 1)


def _without_pauses(repetitions: list[Repetition], height: np.ndarray) -> list[Repetition]:
    """Each starts and ends near its own movement, where a long stop lies beside that."""
    trimmed = []
    for each in repetitions:
        turn = each.pose2 or 0
        out, back = height[each.start : turn + 1], height[turn : each.end + 1]
        leaves = each.start + int(np.argmax(out < out[0] - _SETTLED * np.ptp(out)))
        settles = each.end - int(np.argmax(back[::-1] < back[-1] - _SETTLED * np.ptp(back)))
        moving = settles - leaves  # frames
        longest_stop, margin = _PAUSE / 2 * moving + 2, moving // 10 + 1
        start = leaves - margin if leaves - each.start > longest_stop else each.start
        end = settles + margin if each.end - settles > longest_stop else each.end
        trimmed.append(Repetition(start, end, pose1=start, pose2=turn, confidence=each.confidence))
    return trimmed

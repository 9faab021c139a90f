"""The period of whatever repeats in some signals, frame by frame.

Nothing here is measured in seconds. Every window and cost is a multiple of the period under test, so the
answer does not depend on the frame rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from replab_ml.time_series import sample_at, smooth

SAMPLES = 12  # to a period; a half, a third and a quarter of it are then whole lags
SHORTEST, LONGEST = 3.0, 1200.0  # frames
_PERIODS_PER_OCTAVE = 12
_FEWEST_CYCLES = 1.8  # that a clip must hold of a period
_STEP = 2  # frames between the path's decisions
_SAMPLES_AT_ONCE = 16_384
_WINDOW = 8  # samples either way, applied twice
_CONTEXT = 6 * SAMPLES  # samples: further than any filter here reaches
_REVERSAL = 0.3  # the reward for moving the opposite way half a period later
_SLOWNESS = 0.5  # velocities favour fast jitter, so a band's energy is weighed by its period to this power
_JITTER_PERIOD = 150  # frames: below it, the weight of a jittery signal's bands falls faster still
_NEAR = 1.45  # times the expected period, either way
_STEADINESS = 5  # times the usual cost of changing the tempo, where one is expected
_REST = 0.1  # the score of not repeating
_OCTAVE_COST = 1.0  # of doubling the tempo, in cycles of perfect repetition
_START_COST = 0.3  # of starting or stopping, likewise


@dataclass(frozen=True, eq=False)
class Signal:
    velocity: np.ndarray  # (frames, channels) float32: the change into each frame, in any unit
    weight: np.ndarray  # (frames,) float32: its say among the others; 0 where it shows nothing
    is_jittery: bool = False  # true of tracked points, whose positions are far steadier than their velocities


@dataclass(frozen=True, eq=False)
class Tempo:
    period: np.ndarray  # (frames,) in frames; NaN where nothing repeats
    strength: np.ndarray  # (frames,) about 1 where each cycle is just like the next, and 0 at rest


def track_tempo(signals: Sequence[Signal], expected: float | None = None) -> Tempo:
    """`expected` is a period that somebody marked. The tempo then stays near it."""
    frames = len(signals[0].velocity)
    shortest = max(expected / _NEAR, SHORTEST) if expected else SHORTEST
    longest = min(frames / _FEWEST_CYCLES, expected * _NEAR if expected else LONGEST)
    if longest <= shortest:
        return Tempo(np.full(frames, np.nan), np.zeros(frames))
    periods = shortest * 2 ** np.arange(0, np.log2(longest / shortest), 1 / _PERIODS_PER_OCTAVE)
    weights = np.array([signal.weight[::_STEP] for signal in signals])
    shares = weights / np.maximum(weights.sum(axis=0), 1)
    scores = np.zeros((shares.shape[1], len(periods)), np.float32)
    for signal, share in zip(signals, shares, strict=True):
        if share.any():
            scores += _scores(signal, periods) * share[:, None]
    path = _best_path(scores, periods, _OCTAVE_COST * (_STEADINESS if expected else 1))
    repeating = np.flatnonzero(path < len(periods))
    strength = np.zeros(len(path), np.float32)
    strength[repeating] = scores[repeating, path[repeating]]
    period = np.append(periods, np.nan)[path]
    return Tempo(period.repeat(_STEP)[:frames], strength.repeat(_STEP)[:frames])


def running_sum(velocity: np.ndarray) -> np.ndarray:
    """(frames + 1, channels): row t is the sum of the frames before t."""
    sums = np.zeros((len(velocity) + 1, velocity.shape[1]), np.float32)
    np.cumsum(velocity, axis=0, out=sums[1:])
    return sums


def resampled(sums: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The movement between neighbouring `places`, which are `SAMPLES` to a period, less its jitter."""
    return smooth(np.diff(sample_at(sums, places), axis=0), 1)


def less_trend(moves: np.ndarray, periods: int = 1) -> np.ndarray:
    """Less their mean over whole periods, which leaves what repeats as it is."""
    present, reach = np.ones((len(moves), 1), np.float32), periods * SAMPLES // 2
    return moves - padded_mean(moves, reach) / padded_mean(present, reach)


def padded_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """Like `smooth`, with zeros beyond the ends."""
    edge = np.zeros_like(values[:1])
    return smooth(np.concatenate([edge, values, edge]), reach)[1:-1]


def _scores(signal: Signal, periods: np.ndarray) -> np.ndarray:
    """(decisions, periods): how well each period fits, weighed by its share of the movement."""
    velocity = signal.velocity
    sums, decisions = running_sum(velocity), np.arange(0, len(velocity), _STEP) + 0.5
    scores, energies = np.zeros((2, len(decisions), len(periods)), np.float32)
    for column, period in enumerate(periods):
        step = period / SAMPLES
        places = np.arange(0, len(velocity), step)
        parts = []  # each is worked out with some context on both sides, which is then cut off
        for start in range(0, len(places) - 1, _SAMPLES_AT_ONCE):
            lead = min(start, _CONTEXT)
            moves = less_trend(resampled(sums, places[start - lead : start + _SAMPLES_AT_ONCE + _CONTEXT]))
            if signal.is_jittery:
                moves = less_trend(moves.cumsum(axis=0))
            parts.append(_fit_and_energy(moves)[:, lead : lead + _SAMPLES_AT_ONCE])
        fit, energy = np.concatenate(parts, axis=1)
        middles = places[:-1] + step / 2
        scores[:, column] = np.interp(decisions, middles, fit)
        weight = period**_SLOWNESS
        if signal.is_jittery:
            weight *= min(period, _JITTER_PERIOD) ** 1.5
        energies[:, column] = np.interp(decisions, middles, energy) / step**2 * weight
    energies /= energies.max(axis=1, keepdims=True) + 1e-20
    scores *= np.sqrt(energies, out=energies)
    return scores


def _fit_and_energy(moves: np.ndarray) -> np.ndarray:
    """(2, samples). A period fits if the movement recurs after it, and not after a fraction of it."""
    energy = np.einsum("sc,sc->s", moves, moves)
    nearby = smooth(energy, SAMPLES // 2)
    # Every moment gets about the same say, unless it is far stiller than its surroundings.
    liveliness = nearby / (nearby + 0.1 * smooth(energy, 3 * SAMPLES) + 1e-20)
    squared_gain = liveliness / (energy + nearby + 1e-20)
    moves, sizes = moves * np.sqrt(squared_gain)[:, None], energy * squared_gain
    lags = (SAMPLES * np.array([1, 1 / 2, 1 / 3, 2 / 3, 1 / 4, 3 / 4])).round().astype(int)
    whole, half, third, two_thirds, quarter, three_quarters = _correlations(moves, sizes, lags)
    sooner = np.max([half, np.minimum(third, two_thirds), np.minimum(quarter, three_quarters)], axis=0)
    reversal = (-half).clip(0) * (3 * whole).clip(0, 1)
    fit = whole - sooner.clip(0) + _REVERSAL * reversal
    return np.stack([fit.clip(-0.2), smooth(nearby, SAMPLES // 2)])


def _correlations(moves: np.ndarray, sizes: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """(lags, samples): the local correlation with the movement that far before and after."""
    sums = np.zeros((len(moves), 2, len(lags)), np.float32)  # of products and of sizes, smoothed in one pass
    for column, lag in enumerate(lags):
        products = np.einsum("sc,sc->s", moves[lag:], moves[:-lag])
        pairs = np.stack([products, (sizes[lag:] + sizes[:-lag]) / 2], axis=1)
        # A pair counts for both its later and its earlier sample.
        sums[lag:, :, column] += pairs
        sums[:-lag, :, column] += pairs
    mean_product, mean_size = padded_mean(padded_mean(sums, _WINDOW), _WINDOW).swapaxes(0, 1)
    return (mean_product / (mean_size + 0.08)).T  # the constant doubts a correlation that rests on little


def _best_path(scores: np.ndarray, periods: np.ndarray, octave_cost: float) -> np.ndarray:
    """Viterbi: the index of a period for each decision, or one past the last for rest."""
    count = len(periods)
    octaves = np.abs(np.log2(periods[:, None] / periods))
    costs = np.zeros((count + 1, count + 1), np.float32)  # (to, from); the last row and column are rest
    costs[:count, :count] = octave_cost * octaves * (1 + 2 * octaves) * np.sqrt(periods[:, None] * periods)
    costs[count, :count] = costs[:count, count] = _START_COST * (periods + 10)
    costs /= _STEP
    states = np.arange(count + 1)
    came_from = np.zeros((len(scores), count + 1), np.uint8)
    best = np.zeros(count + 1, np.float32)
    for decision, row in enumerate(scores):
        options = best - costs
        sources = options.argmax(axis=1)
        came_from[decision] = sources
        best = options[states, sources]
        best[:count] += row - _REST
    path = np.zeros(len(scores), int)
    state = best.argmax()
    for decision in reversed(range(len(scores))):
        path[decision] = state
        state = came_from[decision, state]
    return path

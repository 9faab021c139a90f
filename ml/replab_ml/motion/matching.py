"""Find the stretches of a clip that move like given examples, at any tempo."""

from dataclasses import dataclass

import numpy as np

from replab_ml.time_series import sample_at

_KEY_POSTURES = 12
_PLACES = (np.arange(_KEY_POSTURES) + 0.5) / _KEY_POSTURES
_TEMPOS = np.geomspace(0.4, 2.5, 24)  # a stretch's length over the examples'
_STEPS = 20  # starts tried within one example's length
_SHORTEST = 3  # steps
_CHANCE = 0.3  # a score that unrelated movement reaches
_TEMPO_COST = 0.2
_FULL_SIZE = 0.4  # of the examples' movement; a smaller one scores in proportion
_OVERLAP = 0.15  # of the marked stretch, at either end


@dataclass(frozen=True, slots=True)
class Match:
    start: int
    end: int
    cosine: float
    size: float  # 1 for a movement as large as the examples'


def find_matches(
    vectors: np.ndarray, examples: np.ndarray, marked: tuple[int, int], least_score: float = 0
) -> list[Match]:
    """The best stretches, in order, that overlap neither each other nor (much) the marked one.

    `vectors` is (frames, columns), and `examples` is (stretches, 2) starts and ends.
    """
    durations = examples[:, 1] - examples[:, 0]
    pattern = sample_at(vectors, examples[:, :1] + durations[:, None] * _PLACES).mean(axis=0)
    step = max(1, round(np.median(durations) / _STEPS))
    usual, vectors = np.median(durations) / step, vectors[::step]
    lengths = np.unique(np.round(usual * _TEMPOS).astype(int))
    lengths = lengths[(lengths >= _SHORTEST) & (lengths < len(vectors))]
    if not len(lengths):
        return []
    cosines, sizes = _likeness(vectors, pattern - pattern.mean(axis=0), lengths)
    # From here on, a table has a row for each length and a column for each step at which a stretch may end.
    tempos = lengths[:, None] / usual
    scores = cosines * np.clip(sizes / _FULL_SIZE, 0, 1)
    gains = np.where(scores >= least_score, scores - _CHANCE - _TEMPO_COST * np.log(tempos) ** 2, -1)
    gains *= tempos**0.75  # or two halves would outscore the whole
    ends = np.arange(len(vectors)) * step  # frames
    starts = ends - lengths[:, None] * step
    marked_start, marked_end = marked
    slack = _OVERLAP * (marked_end - marked_start)
    gains[(ends > marked_start + slack) & (starts < marked_end - slack)] = -1
    return [
        Match(int(starts[row, end]), int(ends[end]), float(cosines[row, end]), float(sizes[row, end]))
        for row, end in _best_set(gains, lengths)
    ]


def _likeness(vectors: np.ndarray, pattern: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cosine and size of each stretch against the pattern, both (lengths, the stretch's last frame).

    Both sides have their own mean posture taken off, so only the movement is compared.
    """
    norm = np.linalg.norm(pattern) + 1e-9
    products = (pattern / norm) @ vectors.T  # (key postures, frames)
    sums = np.cumsum(vectors, axis=0, dtype=np.float64)
    squares = np.cumsum(np.einsum("fc,fc->f", vectors, vectors), dtype=np.float64)
    cosines, sizes = np.zeros((2, len(lengths), len(vectors)), np.float32)
    for row, length in enumerate(lengths):
        # For all stretches of this length at once. Each key posture meets the frame at its own offset.
        offsets = np.round(_PLACES * length).astype(int)
        along = sum(products[key, at : len(vectors) - length + at] for key, at in enumerate(offsets))
        total = sums[length:] - sums[:-length]
        total_squares = squares[length:] - squares[:-length]
        variance = (total_squares - np.einsum("fc,fc->f", total, total) / length) / length
        cosines[row, length:] = np.minimum(along / np.sqrt(np.maximum(variance * _KEY_POSTURES, 1e-9)), 1)
        sizes[row, length:] = along / norm
    return cosines, sizes


def _best_set(gains: np.ndarray, lengths: np.ndarray) -> list[tuple[int, int]]:
    """(row, end) of the disjoint stretches with the largest total gain."""
    count, block = gains.shape[1], lengths[0]
    best = np.zeros(count)  # the largest total up to each step
    rows = np.zeros(count, int)  # of the best stretch that ends at each step
    # No stretch is shorter than a block, so a whole block depends only on earlier ones.
    for first in range(block, count, block):
        ends = slice(first, min(first + block, count))
        starts = np.arange(ends.start, ends.stop) - lengths[:, None]
        totals = best.take(starts, mode="clip") + gains[:, ends]
        rows[ends] = totals.argmax(axis=0)
        best[ends] = np.maximum.accumulate(np.maximum(totals.max(axis=0), best[first - 1]))
    chosen, end = [], count - 1
    while best[end] > 0:
        end = int(np.searchsorted(best, best[end]))  # where this total was first reached
        chosen.append((int(rows[end]), end))
        end -= lengths[rows[end]]
    return chosen[::-1]

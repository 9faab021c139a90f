"""How well counts agree with the truth, and how sure we can be of that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 2000
SIGN_FLIPS = 10_000
Interval = tuple[float, float]
Cycle = Sequence[int]  # start, end
Counts = Sequence[float] | Sequence[Sequence[float]]
"""A count for each clip, or such a list for each of several seeds."""
_DRAWS_AT_ONCE = 1_000_000  # bounds the memory
_FEW_TERMS = 300


@dataclass(frozen=True, slots=True)
class Score:
    clips: int
    mae: float | None  # None where no true count is above 0
    obo: float | None  # None for no clips


@dataclass(frozen=True, slots=True)
class Intervals:
    mae: Interval | None
    obo: Interval | None


@dataclass(frozen=True, slots=True)
class Difference:
    difference: float  # the first run's figure less the second's
    interval: Interval
    p_value: float  # two-sided


@dataclass(frozen=True, slots=True)
class Comparison:
    clips: int
    mae: Difference | None
    obo: Difference | None


@dataclass(frozen=True, slots=True)
class CycleScore:
    precision: float
    recall: float
    f1: float


def score(predicted: Sequence[float], true: Sequence[int]) -> Score:
    """MAE is the mean of |predicted − true| / true. A true count of 0 is left out of it, but not of OBO."""
    mae, obo = (float(terms.mean()) if terms.size else None for terms in _terms(predicted, true))
    return Score(len(true), mae, obo)


def intervals(predicted: Sequence[float], true: Sequence[int], seed: int = 0) -> Intervals:
    """95% percentile bootstrap intervals over clips. The clips' order makes no difference."""
    mae, obo = (_bootstrap(terms, seed) if terms.size else None for terms in _terms(predicted, true))
    return Intervals(mae, obo)


def paired_test(first: Counts, second: Counts, true: Sequence[int], seed: int = 0) -> Comparison:
    """A permutation test of two runs on the same clips: could swapping their answers give such a gap?"""
    gaps = (ours - theirs for ours, theirs in zip(_terms(first, true), _terms(second, true), strict=True))
    mae, obo = (
        Difference(float(gap.mean()), _bootstrap(gap, seed), _sign_flip_p(gap, seed)) if gap.size else None
        for gap in gaps
    )
    return Comparison(len(true), mae, obo)


def cycle_f1(
    predicted: Sequence[Sequence[Cycle]], true: Sequence[Sequence[Cycle]], iou: float = 0.5
) -> CycleScore:
    """Over several clips, each with its (start, end) cycles. A cycle matches one other at most."""
    matched = sum(_matches(ours, theirs, iou) for ours, theirs in zip(predicted, true, strict=True))
    found, labelled = sum(map(len, predicted)), sum(map(len, true))
    if not found and not labelled:
        return CycleScore(1.0, 1.0, 1.0)
    return CycleScore(matched / max(found, 1), matched / max(labelled, 1), 2 * matched / (found + labelled))


def _terms(predicted: Counts, true: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each clip's term of MAE, and of OBO: the mean over the seeds."""
    by_seed, truth = np.atleast_2d(np.asarray(predicted, float)), np.asarray(true, float)
    if by_seed.shape[1] != len(truth):
        raise ValueError(f"{by_seed.shape[1]} predictions for {len(truth)} clips")
    error = np.abs(by_seed - truth)
    mae_terms = error.mean(axis=0)[truth > 0] / truth[truth > 0]
    obo_terms = (error <= 1).mean(axis=0)
    return mae_terms, obo_terms


def _batches(rows: int, width: int) -> list[int]:
    """How many rows to draw at a time, to make `rows` in all."""
    size = max(_DRAWS_AT_ONCE // width, 1)
    return [min(size, rows - done) for done in range(0, rows, size)]


def _repeats_often(distinct: int, clips: int) -> bool:
    """Whole counts give few distinct terms. Drawing how often each occurs then beats drawing each clip."""
    return distinct <= max(_FEW_TERMS, clips / 20)


def _bootstrap(terms: np.ndarray, seed: int) -> Interval:
    values, times = np.unique(terms, return_counts=True)
    random, clips = np.random.default_rng(seed), terms.size
    if _repeats_often(len(values), clips):
        batches = _batches(RESAMPLES, len(values))
        sums = [random.multinomial(clips, times / clips, size) @ values for size in batches]
    else:
        ordered, batches = np.sort(terms), _batches(RESAMPLES, clips)
        sums = [random.choice(ordered, (size, clips)).sum(axis=1) for size in batches]
    low, high = np.quantile(np.concatenate(sums) / clips, [0.025, 0.975])
    return float(low), float(high)


def _sign_flip_p(gaps: np.ndarray, seed: int) -> float:
    sizes, times = np.unique(np.abs(gaps), return_counts=True)
    random, clips = np.random.default_rng(seed), gaps.size
    # For each flip, the sum of the gaps that come out positive.
    if _repeats_often(len(sizes), clips):
        batches = _batches(SIGN_FLIPS, len(sizes))
        positive = [random.binomial(times, 0.5, (flips, len(sizes))) @ sizes for flips in batches]
    else:
        ordered, batches = np.sort(np.abs(gaps)), _batches(SIGN_FLIPS, clips)
        positive = [random.integers(2, size=(flips, clips), dtype=bool) @ ordered for flips in batches]
    sums = 2 * np.concatenate(positive) - np.abs(gaps).sum()  # the positive ones less all the rest
    as_large = np.abs(sums) >= abs(gaps.sum()) - 1e-9
    return float((as_large.sum() + 1) / (SIGN_FLIPS + 1))  # the real signs count as one more flip


def _matches(predicted: Sequence[Cycle], true: Sequence[Cycle], iou: float) -> int:
    """How many cycles pair up, taking the pairs that overlap most first."""
    if not len(predicted) or not len(true):
        return 0
    (starts, ends), (true_starts, true_ends) = np.transpose(predicted), np.transpose(true)
    shared = np.minimum.outer(ends, true_ends) - np.maximum.outer(starts, true_starts)
    spanned = np.maximum.outer(ends, true_ends) - np.minimum.outer(starts, true_starts)
    overlap = np.where(spanned > 0, shared / np.maximum(spanned, 1), 1)
    rows, columns = np.nonzero(overlap >= iou)
    taken_rows, taken_columns = set(), set()
    for pair in np.argsort(-overlap[rows, columns], kind="stable"):
        if rows[pair] not in taken_rows and columns[pair] not in taken_columns:
            taken_rows.add(rows[pair])
            taken_columns.add(columns[pair])
    return len(taken_rows)

"""How well counts agree with the truth, and how sure we can be of that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 2000
SIGN_FLIPS = 10_000
Interval = tuple[float, float]
Cycle = tuple[int, int]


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


def score(predicted: Sequence[int], true: Sequence[int]) -> Score:
    """MAE is the mean of |predicted − true| / true. A true count of 0 is left out of it, but not of OBO."""
    mae, obo = (float(terms.mean()) if terms.size else None for terms in _terms(predicted, true))
    return Score(len(true), mae, obo)


def intervals(predicted: Sequence[int], true: Sequence[int], seed: int = 0) -> Intervals:
    """95% percentile bootstrap intervals over clips. The clips' order makes no difference."""
    mae, obo = (_bootstrap(terms, seed) if terms.size else None for terms in _terms(predicted, true))
    return Intervals(mae, obo)


def paired_test(
    first: Sequence[int], second: Sequence[int], true: Sequence[int], seed: int = 0
) -> Comparison:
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


def _terms(predicted: Sequence[int], true: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each clip's term of MAE, and of OBO."""
    if len(predicted) != len(true):
        raise ValueError(f"{len(predicted)} predictions for {len(true)} clips")
    truth = np.asarray(true, float)
    error = np.abs(np.asarray(predicted, float) - truth)
    return error[truth > 0] / truth[truth > 0], (error <= 1).astype(float)


def _bootstrap(terms: np.ndarray, seed: int) -> Interval:
    # Counts give few distinct terms, so draw how often each occurs rather than one clip at a time.
    values, times = np.unique(terms, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(terms.size, times / terms.size, RESAMPLES)
    low, high = np.quantile(draws @ values / terms.size, [0.025, 0.975])
    return float(low), float(high)


def _sign_flip_p(gaps: np.ndarray, seed: int) -> float:
    sizes, times = np.unique(np.abs(gaps), return_counts=True)
    positive = np.random.default_rng(seed).binomial(times, 0.5, (SIGN_FLIPS, len(sizes)))
    as_large = np.abs((2 * positive - times) @ sizes) >= abs(gaps.sum()) - 1e-9
    return float((as_large.sum() + 1) / (SIGN_FLIPS + 1))


def _matches(predicted: Sequence[Cycle], true: Sequence[Cycle], iou: float) -> int:
    if not len(predicted) or not len(true):
        return 0
    ours, theirs = np.asarray(predicted)[:, None], np.asarray(true)[None]
    shared = np.minimum(ours[..., 1], theirs[..., 1]) - np.maximum(ours[..., 0], theirs[..., 0])
    spanned = np.maximum(ours[..., 1], theirs[..., 1]) - np.minimum(ours[..., 0], theirs[..., 0])
    overlap = np.where(spanned > 0, shared / np.maximum(spanned, 1), 1)
    rows, columns = np.nonzero(overlap >= iou)
    taken_rows, taken_columns = set(), set()
    for pair in np.argsort(-overlap[rows, columns], kind="stable"):
        if rows[pair] not in taken_rows and columns[pair] not in taken_columns:
            taken_rows.add(rows[pair])
            taken_columns.add(columns[pair])
    return len(taken_rows)

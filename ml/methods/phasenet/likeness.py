"""Is a repetition like the others in its clip? Getting on the bar, or up from the floor, is not."""

from collections.abc import Sequence

import numpy as np

from ml.methods.base import Repetition
from ml.methods.phasenet.signals import sigmoid

LEAST_LIKENESS = 0.6


def likeness(repetitions: Sequence[Repetition], verdicts: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """The chance that each belongs to the set.

    `verdicts` and `beliefs` say how much its movement and its two poses look like the action. The weights
    are a logistic regression's, rounded, on which repetitions lay inside RepCount's published cycles.
    """
    swings = np.array([each.confidence for each in repetitions])
    lengths = np.log([each.end - each.start for each in repetitions])
    oddness = np.minimum(np.abs(lengths - np.median(lengths)), 1.5)
    weakness = (
        1.2 * _shortfall(swings, 0.01) + 0.4 * _shortfall(verdicts, 0.05) + 0.6 * _shortfall(beliefs, 0.05)
    )
    return sigmoid(2.7 + 0.8 * swings - 1.5 * oddness - weakness)


def _shortfall(values: np.ndarray, floor: float) -> np.ndarray:
    """The log of how many times smaller each is than the clip's better ones."""
    return np.maximum(np.log((np.percentile(values, 65) + floor) / (values + floor)), 0)

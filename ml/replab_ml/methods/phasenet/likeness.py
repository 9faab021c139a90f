"""Is a repetition like the others in its clip? Getting on the bar, or up from the floor, is not."""

from collections.abc import Sequence

import numpy as np

from replab_ml.methods.base import Repetition
from replab_vision.pose.decoding import sigmoid

LEAST_LIKENESS = 0.6
_NEIGHBOURS = 5  # to either side
_ENDS, _MIDDLE = 1.5, 0.3  # the weight of a strange pose: setting up comes first or last


def likeness(
    repetitions: Sequence[Repetition], chances: np.ndarray, beliefs: np.ndarray, turns: np.ndarray
) -> np.ndarray:
    """The chance that each belongs to the set.

    `chances` and `beliefs` say how much its movement and its two poses look like the action, and `turns`
    (repetitions, features) is its pose at the turn. The weights started from a logistic regression on which
    repetitions lay inside RepCount's published cycles.
    """
    swings = np.array([each.confidence for each in repetitions])
    lengths = np.log([each.end - each.start for each in repetitions])
    oddness = 1.5 * np.minimum(np.abs(lengths - np.median(lengths)), 1.5) + _strangeness(turns)
    weakness = 1.2 * _shortfall(swings, 0.01) + 0.4 * _shortfall(chances, 0.05)
    return sigmoid(2.7 + 0.8 * swings - oddness - weakness - 0.6 * _shortfall(beliefs, 0.05))


def _strangeness(turns: np.ndarray) -> np.ndarray:
    """How much further each pose is from its neighbours' than is usual in this clip."""
    if len(turns) < 4:
        return np.zeros(len(turns))
    nearby = (turns[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1] - turn for at, turn in enumerate(turns))
    # The second nearest other, since picking a weight up looks just like putting it down.
    distances = np.array([np.sort(np.linalg.norm(each, axis=1))[2] for each in nearby]) + 0.3
    weights = np.full(len(turns), _MIDDLE)
    weights[[0, -1]] = _ENDS
    return weights * np.log(distances / np.median(distances)).clip(0)


def _shortfall(values: np.ndarray, floor: float) -> np.ndarray:
    """The log of how many times smaller each is than the clip's better ones."""
    return np.maximum(np.log((np.percentile(values, 65) + floor) / (values + floor)), 0)

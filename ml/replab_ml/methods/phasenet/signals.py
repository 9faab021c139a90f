"""What the rhythm network sees of one curve. Real and simulated curves both come through here."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from replab_ml.methods.phasenet.networks import STRIDE
from replab_ml.time_series import smooth

CHANNELS = 10
SIGNED = 5  # the first channels change sign when pose I and pose II change places
IN_CLIP = CHANNELS - 1  # the channel that is 1 in the clip, and 0 in its padding


def local_mean(values: np.ndarray, reach: int, found: np.ndarray | None = None) -> np.ndarray:
    """(frames, columns) to their mean nearby, in a triangular window. Only frames that are there count."""
    weight = np.ones((len(values), 1), np.float32) if found is None else found[:, None].astype(np.float32)
    sums = np.pad(np.concatenate([weight, weight * values], axis=1), ((reach, reach), (0, 0)))
    sums = smooth(smooth(sums, reach), reach)[reach:-reach]
    weights, totals = sums[:, :1], sums[:, 1:]
    return totals / np.maximum(weights, 1e-6)


def bridged(values: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(frames,) with straight lines across the frames that are not `found`."""
    return np.interp(np.arange(len(values)), np.flatnonzero(found), values[found]).astype(np.float32)


def movement(values: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(frames, columns) less their slow trend, and 0 where nobody was found."""
    return (values - local_mean(values, 60, found)) * found[:, None]


def tempered(moves: np.ndarray, energy: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Shrinks large moves, so that one cut or glitch cannot outweigh a set of repetitions."""
    return moves / np.sqrt(energy + np.median(energy[found]) + 0.01)


@dataclass(frozen=True, eq=False)
class Signals:
    """The evidence on one action in one clip, each (frames,)."""

    phase: np.ndarray  # 0 at pose II to 1 at pose I; 0.5 throughout for an unknown action
    belief: np.ndarray  # the chance that the pose is of this action
    principal: np.ndarray  # the clip's main movement, with either sign
    found: np.ndarray

    @classmethod
    def of_unknown_action(cls, principal: np.ndarray, found: np.ndarray) -> Self:
        even = np.full(len(found), 0.5, np.float32)
        return cls(even, even, principal, found)

    def agreeing_principal(self) -> np.ndarray:
        agreement = movement(self.phase[:, None], self.found)[:, 0] @ self.principal
        return -self.principal if agreement < -1e-3 else self.principal

    def channels(self) -> np.ndarray:
        """(frames, CHANNELS), each scaled to a size of about 1."""
        phase, principal = bridged(self.phase, self.found), bridged(self.agreeing_principal(), self.found)
        near = self._standardised(phase, 50)
        columns = (
            (phase - 0.5) * 3,
            near,
            self._standardised(phase, 200),
            principal * 2,
            self._standardised(principal / 2, 50),
            (self.belief * 2 - 1) * self.found,
            np.sqrt(np.abs(phase - smooth(phase, 1))) * 4,  # jitter
            smooth(near * principal, 40) * 3,  # how well the two curves agree
            2.0 * ~self.found,
            np.ones_like(phase),  # IN_CLIP
        )
        return np.stack(columns, axis=1, dtype=np.float32)

    def _standardised(self, curve: np.ndarray, reach: int) -> np.ndarray:
        """Shallow repetitions look like deep ones here."""
        weight = self.found + np.float32(1e-3)
        total, first, second = smooth(np.stack([weight, weight * curve, weight * curve**2], 1), reach).T
        mean = first / total
        variance = np.maximum(second / total - mean**2, 0)
        return 0.7 * ((curve - mean) / np.sqrt(variance + 0.03**2)).clip(-3, 3)


def padded(rows: np.ndarray, before: int = 0) -> np.ndarray:
    """(frames, columns) with zeros around it, to a length that the rhythm network takes."""
    after = -(before + len(rows)) % STRIDE  # up to the next multiple
    return np.pad(rows, ((before, after), (0, 0)))

"""From RACnet's curve to repetitions."""

import numpy as np
from scipy.signal import find_peaks

from replab_ml.methods.base import Repetition
from replab_ml.methods.racnet.reference import BELL_SIGMAS
from replab_ml.methods.racnet.settings import RacSettings

_HALF_HEIGHT_SIGMAS = 2.355  # a Gaussian's width at half its height
_PAUSE = 2  # a gap of this many usual cycles holds a pause


def repetitions_of(curve: np.ndarray, settings: RacSettings) -> tuple[Repetition, ...]:
    """One for each peak of the min-max scaled curve that is prominent enough, at either edge too."""
    scaled = (curve - curve.min()) / max(np.ptp(curve), settings.least_range, 1e-9)
    peaks, facts = find_peaks(np.pad(scaled, 1), prominence=settings.prominence, width=0)
    if not len(peaks):
        return ()
    peaks, last = peaks - 1, len(curve) - 1
    if settings.target == "start":
        gaps = np.diff(peaks)
        usual = np.median(gaps) if len(gaps) else last
        lengths = np.where(gaps > _PAUSE * usual, usual, gaps)
        starts, ends = peaks, peaks + np.append(lengths, usual)  # the last has no gap to go by
    else:
        half = facts["widths"] / _HALF_HEIGHT_SIGMAS * BELL_SIGMAS / 2  # of each one's cycle, in frames
        between = (peaks[:-1] + peaks[1:]) / 2
        touching = np.diff(peaks) <= _PAUSE * (half[:-1] + half[1:])
        starts, ends = peaks - half, peaks + half
        starts[1:] = np.where(touching, between, starts[1:])
        ends[:-1] = np.where(touching, between, ends[:-1])
    return tuple(
        Repetition(max(round(start), 0), min(round(end), last), confidence=height)
        for start, end, height in zip(starts.tolist(), ends.tolist(), curve[peaks].tolist(), strict=True)
    )

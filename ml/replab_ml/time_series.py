"""Small tools for values over time. The first axis is always frames."""

import numpy as np


def bridge_gaps(values: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(frames, columns) with straight lines across the frames that are not `found`. One must be."""
    if found.all():
        return values
    known, missing = np.flatnonzero(found), np.flatnonzero(~found)
    bridged = values.copy()
    places_among_known = np.interp(missing, known, np.arange(len(known)))
    bridged[missing] = sample_at(values[known], places_among_known)
    return bridged


def sample_at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(frames, columns) read at fractional frames of any shape."""
    below = places.astype(np.intp)
    share = (places - below)[..., None].astype(values.dtype)
    return values[below] * (1 - share) + values[np.minimum(below + 1, len(values) - 1)] * share


def despike(values: np.ndarray) -> np.ndarray:
    """The median of each three frames, which removes a single misdetected one."""
    before, at, after = values[:-2], values[1:-1], values[2:]
    cleaned = values.copy()
    cleaned[1:-1] = np.maximum(np.minimum(before, at), np.minimum(np.maximum(before, at), after))
    return cleaned


def smooth(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean of the frames within `reach` of each. The first and last frames repeat beyond the ends.

    A window is put together from runs of 1, 2, 4… frames, one for each binary digit of its width. That takes
    a few additions of whole arrays, which NumPy does several times faster than one running sum.
    """
    if reach < 1:
        return values
    frames, width = len(values), 2 * reach + 1
    runs = np.concatenate([values[:1].repeat(reach, axis=0), values, values[-1:].repeat(reach, axis=0)])
    windows = runs[:frames].copy()
    covered = length = 1  # the frames that each window holds so far, and that each run holds
    while covered < width:
        runs, length = runs[:-length] + runs[length:], 2 * length
        if width & length:
            windows += runs[covered : covered + frames]
            covered += length
    windows /= width
    return windows


def swings(curve: np.ndarray, least: float) -> np.ndarray:
    """Frames of the curve's highs and lows in turn, each at least `least` away from the one before."""
    slope = np.sign(np.diff(curve))
    moving = np.flatnonzero(slope)
    if not len(moving):
        return moving
    bends = moving[:-1][np.diff(slope[moving]) != 0] + 1
    frames = np.concatenate([moving[:1], bends, moving[-1:] + 1])  # every high and low, however small
    heights = curve[frames].tolist()
    turns = []
    low = high = 0  # the places of the lowest and the highest since the last turn
    direction = 0  # 1 while it rises, -1 while it falls, and 0 before the first turn
    for place, height in enumerate(heights):
        if height < heights[low]:
            low = place
        if height > heights[high]:
            high = place
        if direction <= 0 and height - heights[low] >= least:
            turns.append(low)
            direction, high = 1, place
        elif direction >= 0 and heights[high] - height >= least:
            turns.append(high)
            direction, low = -1, place
    if direction:
        turns.append(high if direction > 0 else low)
    return frames[turns]

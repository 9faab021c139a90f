"""Each repetition of a clip beside the typical one, so that a wrong mark or a poor repetition stands out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from replab_ml.motion.angles import ANGLE_NAMES, body_angles, either_side
from replab_ml.motion.pixels import Movement, Pixels
from replab_ml.motion.warping import warping_path
from replab_ml.time_series import bridge_gaps, despike, sample_at
from replab_vision.pose.sequence import PoseSequence

_PLACES = np.linspace(0, 1, 24)  # through a repetition, at which it is compared with the others
FEWEST_REPETITIONS = 3  # of two, neither is the typical one
_SEEN = 0.6  # the share of its frames that must have a pose
_DEVIATIONS = 4.5  # median absolute deviations: 3 standard deviations of a normal spread
_LONGER = 1.7  # times the median duration, either way
_SMALLER = 0.6  # of the median range of motion
_FURTHER = 2.5  # times the median distance
_NOTICEABLE = 8  # degrees


@dataclass(frozen=True, slots=True)
class RepetitionMeasure:
    """`joint`, `range_of_motion` and `distance` are None for pixels, or with too few poses."""

    start: int
    end: int
    frames: int
    seconds: float | None  # None where the poses have no timestamps
    joint: str | None  # of the pair that moves most in the clip, the side that moves more here
    range_of_motion: float | None  # degrees, in that joint
    distance: float | None  # degrees from the typical repetition, over all joints and at any tempo
    odd: str  # a sentence on why it stands out, or nothing


def measure_repetitions(poses: Movement, cycles: Sequence[tuple[int, int]]) -> tuple[RepetitionMeasure, ...]:
    """One for each cycle, in the order given. A cycle may be empty or run past the poses."""
    found, bounds = poses.found, np.array(cycles, int).reshape(-1, 2)
    starts, ends = bounds.T
    frames = ends - starts
    inside = np.clip(bounds, 0, max(len(poses) - 1, 0))
    seen = _is_seen(found, bounds)
    seconds, ranges, distances = np.full((3, len(bounds)), np.nan)
    joints = np.zeros(len(bounds), int)
    if poses.timestamps is not None and len(poses):
        timed = (frames > 0) & (starts >= 0) & (ends <= len(poses))
        seconds[timed] = np.diff(poses.timestamps[inside[timed]])[:, 0]
    unlike = [""] * len(bounds)
    if isinstance(poses, Pixels):
        unlike = _unlike_in_pixels(poses, inside, seen)
    elif seen.any():
        angles = _angles(poses.landmarks, found)
        joints[seen], ranges[seen] = _ranges(angles, inside[seen])
        distances[seen] = _distances(angles, inside[seen])
    durations = np.where(frames > 0, frames, np.nan) if poses.timestamps is None else seconds
    reasons = _reasons(durations, ranges, distances)
    return tuple(
        RepetitionMeasure(
            start=start,
            end=end,
            frames=end - start,
            seconds=_rounded(seconds[place], 3),
            joint=ANGLE_NAMES[joints[place]] if np.isfinite(ranges[place]) else None,
            range_of_motion=_rounded(ranges[place], 1),
            distance=_rounded(distances[place], 1),
            odd=reasons[place] or unlike[place],
        )
        for place, (start, end) in enumerate(bounds.tolist())
    )


def ranges_of_motion(
    poses: PoseSequence, cycles: Sequence[tuple[int, int]]
) -> list[tuple[str | None, float | None]]:
    """Only each cycle's `joint` and `range_of_motion`, far sooner. The cycles must be in order."""
    (first, _), (_, last) = cycles[0], cycles[-1]
    landmarks, bounds = poses.landmarks[first : last + 1], np.array(cycles) - first
    found = np.isfinite(landmarks).all(axis=(1, 2))
    seen = _is_seen(found, bounds)
    answers: list[tuple[str | None, float | None]] = [(None, None)] * len(cycles)
    if seen.any():
        joints, ranges = _ranges(_angles(landmarks, found), bounds[seen])
        for place, joint, degrees in zip(np.flatnonzero(seen), joints, ranges, strict=True):
            answers[place] = ANGLE_NAMES[joint], _rounded(degrees, 1)
    return answers


def _is_seen(found: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Whether enough of each cycle's frames have a pose."""
    starts, ends = bounds.T
    frames = ends - starts
    poses_before = np.append(0, np.cumsum(found))  # each frame
    first, last = bounds.clip(0, max(len(found) - 1, 0)).T
    return (frames >= 2) & (poses_before[last] - poses_before[first] >= _SEEN * frames)


def _courses(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """(frames, columns) to (repetitions, places, columns), with every repetition at the same tempo."""
    starts, lengths = bounds[:, :1], np.diff(bounds)
    return sample_at(values, starts + lengths * _PLACES)


def _angles(landmarks: np.ndarray, found: np.ndarray) -> np.ndarray:
    return despike(bridge_gaps(body_angles(landmarks), found))


def _unlike_in_pixels(pixels: Pixels, bounds: np.ndarray, seen: np.ndarray) -> list[str]:
    """Pixels have no degrees, so a repetition is measured by how much of the typical movement it shows."""
    reasons = [""] * len(bounds)
    if seen.sum() < FEWEST_REPETITIONS:
        return reasons
    period = int(np.median(np.diff(bounds[seen])))
    courses = _courses(pixels.postures(period), bounds[seen])
    courses -= courses.mean(axis=1, keepdims=True)
    shares = np.full(len(bounds), np.nan)
    shares[seen] = np.einsum("rpc,pc->r", courses, np.median(courses, axis=0))
    usual, stray = _strays(shares)
    for place in np.flatnonzero(stray & (shares < _SMALLER * usual)):
        reasons[place] = f"Shows {max(shares[place] / usual, 0):.0%} of the typical repetition's movement."
    return reasons


def _ranges(angles: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each repetition, the working joint's place in `ANGLE_NAMES`, and the degrees that it moves."""
    ranges = np.array([np.ptp(angles[start : end + 1], axis=0) for start, end in bounds])
    pairs = ranges.reshape(len(bounds), -1, 2)  # (repetitions, pairs of joints, sides)
    # By both sides' movement, since a hidden limb's jitter can outswing the working joint.
    pair = np.median(pairs.mean(axis=2), axis=0).argmax()
    sides = pairs[:, pair]
    return 2 * pair + sides.argmax(axis=1), sides.max(axis=1)


def _distances(angles: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    courses = either_side(_courses(angles, bounds))
    typical = np.median(courses, axis=0)
    distances = []
    for course in courses:
        own_places, typical_places = warping_path(course, typical).T
        distances.append(np.abs(course[own_places] - typical[typical_places]).mean())
    return np.array(distances)


def _reasons(durations: np.ndarray, ranges: np.ndarray, distances: np.ndarray) -> list[str]:
    """A repetition is odd if it is far from the median, and also further than the others usually are."""
    reasons = [""] * len(durations)
    usual, stray = _strays(distances)
    for place in np.flatnonzero(stray & (distances > max(_FURTHER * usual, usual + _NOTICEABLE))):
        reasons[place] = f"Differs from the typical repetition by {distances[place]:.0f}° per joint."
    usual, stray = _strays(ranges)
    for place in np.flatnonzero(stray & (ranges < min(_SMALLER * usual, usual - _NOTICEABLE))):
        reasons[place] = (
            f"Moves through {ranges[place]:.0f}°, and the typical repetition through {usual:.0f}°."
        )
    usual, stray = _strays(durations)
    for place in np.flatnonzero(stray & ((durations > _LONGER * usual) | (durations < usual / _LONGER))):
        reasons[place] = f"Lasts {durations[place] / usual:.2g} times as long as the typical repetition."
    return reasons


def _strays(values: np.ndarray) -> tuple[float, np.ndarray]:
    """The median, and which values lie unusually far from it. NaN takes no part."""
    known = values[np.isfinite(values)]
    if len(known) < FEWEST_REPETITIONS:
        return 1.0, np.zeros(len(values), bool)
    usual = float(np.median(known))
    return max(usual, 1e-9), np.abs(values - usual) > _DEVIATIONS * np.median(np.abs(known - usual))


def _rounded(value: float, digits: int) -> float | None:
    return None if np.isnan(value) else round(float(value), digits)

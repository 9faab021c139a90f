"""Mark one, find the rest: a clip's other repetitions, from one that a person marked."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from replab_core.errors import UserError
from replab_ml.methods.base import Repetition
from replab_ml.motion.matching import Match, find_matches
from replab_ml.motion.pixels import Movement, Pixels
from replab_ml.motion.posture import main_axis, postures, steadied
from replab_ml.time_series import smooth

SHORTEST_CYCLE = 4  # frames
_LEAST_MOVEMENT = 0.05  # radians
_SHARE_OF_USUAL = 0.75  # of the matches' median cosine: a clean clip can afford to be strict
_SURE_COSINE = 0.7
_DOUBT = 0.45  # what is left of a confidence that does not rest on the marked repetition
_FAR_MORE = 1.15  # times as many
_AT_REST = 0.15  # of a repetition's movement
_BREAK = 0.3  # of a repetition's length: a shorter gap between two is no break


def find_the_rest(
    poses: Movement,
    *,
    cycle: tuple[int, int] | None = None,
    pose1: int | None = None,
    pose2: int | None = None,
) -> tuple[Repetition, ...]:
    """Every repetition in order. The marked one is among them, with the marks that it lacked filled in."""
    found = poses.found
    first, last = _marked_span(found, cycle, pose1, pose2)
    period = last - first if cycle else 2 * (last - first)
    vectors = poses.postures(period) if isinstance(poses, Pixels) else postures(poses)
    start, end = cycle or _cycle_from_half(vectors, first, last)
    moving = _without_rests(vectors, start, end)
    length = int(np.ptp(moving))
    vectors = smooth(steadied(vectors, length // 8), length // 12)
    marked = _with_both_poses(vectors, Repetition(int(start), int(end), pose1, pose2, confidence=1.0))
    matches = _search(vectors, moving, (start, end))
    if isinstance(poses, Pixels):
        # A subject that travels or changes sides never looks the same again, but keeps its rhythm.
        in_rhythm = [Match(*other, size=1) for other in poses.cycles_like(start, end)]
        if len(in_rhythm) > _FAR_MORE * len(matches):
            matches = in_rhythm
    others = [_proposal(match, found) for match in matches]
    by_middle = sorted([marked, *others], key=lambda each: each.start + each.end)
    joined = _joined(by_middle, marked, vectors)
    return tuple(each if each is marked else _with_poses_like(marked, each, vectors) for each in joined)


def _marked_span(
    found: np.ndarray, cycle: tuple[int, int] | None, pose1: int | None, pose2: int | None
) -> tuple[int, int]:
    marks = [frame for frame in (*(cycle or ()), pose1, pose2) if frame is not None]
    if cycle is None and len(marks) < 2:
        raise UserError("Mark one cycle, or one pose I and one pose II, first.")
    if outside := [frame for frame in marks if not 0 <= frame < len(found)]:
        raise UserError(f"Frame {outside[0]} is marked, and this clip has {len(found)} frames.")
    first, last = cycle or (min(marks), max(marks))
    if last - first < (SHORTEST_CYCLE if cycle else SHORTEST_CYCLE // 2):
        raise UserError(f"The marked repetition is too short: it needs {SHORTEST_CYCLE} frames or more.")
    if found[first : last + 1].sum() < 2:
        raise UserError(f"Nobody was found in frames {first} to {last}. Mark another repetition.")
    return first, last


def _cycle_from_half(vectors: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """Two salient poses are half a cycle. It ends where the body is next back in the first of them."""
    half = int(np.ptp(_without_rests(vectors, first, last)))
    vectors = smooth(vectors[: last + 5 * half], half // 8)
    move = vectors[first] - vectors[last]
    back = (vectors[last:] - vectors[last]) @ move / max(move @ move, 1e-9)  # 0 at `last`, 1 as at `first`
    back = back[: 4 * half + 1]
    highest = np.maximum.accumulate(back)
    # Once it has come a good way back and then turned away, the next repetition has begun.
    leaves_again = np.flatnonzero((highest > 0.4) & (back < highest - 0.3))
    if len(leaves_again):
        back = back[: leaves_again[0]]
    lateness = np.abs(np.arange(len(back)) / half - 1)
    return first, last + int(np.argmax(back - 0.1 * lateness))


def _without_rests(vectors: np.ndarray, start: int, end: int) -> np.ndarray:
    """The start and end of a cycle's movement, since a long wait inside the marks is not its tempo."""
    curve = _course(vectors, start, end)
    if np.ptp(curve) < _LEAST_MOVEMENT:
        raise UserError("Nothing moves in the marked repetition. Mark another one.")
    at_rest = _AT_REST * np.ptp(curve)
    leaves = np.argmax(np.abs(curve - curve[0]) > at_rest)  # the first frame away from the start
    settles = len(curve) - 1 - np.argmax(np.abs(curve[::-1] - curve[-1]) > at_rest)  # the last, from the end
    first, last = sorted((int(leaves), int(settles)))
    margin = max((last - first) // 2, SHORTEST_CYCLE)
    return start + np.array([max(first - margin, 0), min(last + margin, len(curve) - 1)])


def _course(vectors: np.ndarray, start: int, end: int) -> np.ndarray:
    """A stretch's main movement, as one curve."""
    stretch = smooth(vectors[start : end + 1], (end - start) // 32)
    return stretch @ main_axis(stretch)


def _search(vectors: np.ndarray, moving: np.ndarray, marked: tuple[int, int]) -> list[Match]:
    """Twice: the mean of the first matches is a cleaner pattern than any one repetition."""
    matches = find_matches(vectors, moving[None], marked)
    if not matches:
        return _from_a_neighbour(vectors, moving, marked)
    least = _SHARE_OF_USUAL * float(np.median([match.cosine for match in matches]))
    examples = np.array([moving, *((match.start, match.end) for match in matches)])
    return find_matches(vectors, examples, marked, least)


def _from_a_neighbour(vectors: np.ndarray, moving: np.ndarray, marked: tuple[int, int]) -> list[Match]:
    """Misdetected poses match nothing, but their marks still give the tempo. What it finds is doubtful."""
    start, end = moving
    shifts = (end - start) * np.array([-1, 1, 2])  # to the repetition before it, and the two after
    beside = [moving + shift for shift in shifts if start + shift >= 0 and end + shift < len(vectors)]
    lively = [example for example in beside if np.ptp(_course(vectors, *example)) >= _LEAST_MOVEMENT]
    tries = [find_matches(vectors, example[None], marked, _SURE_COSINE) for example in lively]
    matches = max(tries, key=len, default=[])
    return [replace(match, cosine=match.cosine * _DOUBT) for match in matches] if len(matches) > 2 else []


def _proposal(match: Match, found: np.ndarray) -> Repetition:
    confidence = match.cosine * min(match.size, 1) * found[match.start : match.end + 1].mean()
    return Repetition(match.start, match.end, confidence=round(float(confidence), 3))


def _joined(repetitions: list[Repetition], marked: Repetition, vectors: np.ndarray) -> list[Repetition]:
    """With each end on the next start. Beside a break, a cycle reaches only as far as its movement."""
    outward = _outward(vectors, marked, marked.start) + _outward(vectors, marked, marked.end)
    height = vectors[marked.start : marked.end + 1] @ outward
    # Bounds move to where the body reaches furthest only if the person put theirs there.
    is_marked_at_a_turn = max(height[0], height[-1]) > height.max() - _AT_REST * np.ptp(height)
    starts, ends = [each.start for each in repetitions], [each.end for each in repetitions]
    if is_marked_at_a_turn:
        for place, each in enumerate(repetitions):
            reach = (each.end - each.start) // 3
            latest_start, earliest_end = each.start + reach, each.end - reach
            starts[place] = _furthest(vectors, outward, each.start, latest_start, expected=latest_start)
            ends[place] = _furthest(vectors, outward, earliest_end, each.end, expected=earliest_end)
    for place, (before, after) in enumerate(pairwise(repetitions)):
        length = min(before.end - before.start, after.end - after.start)
        if after.start - before.end > _BREAK * length:
            continue
        bound, reach = (before.end + after.start) // 2, length // 3
        if before is marked:
            bound = marked.end
        elif after is marked:
            bound = marked.start
        elif is_marked_at_a_turn:
            bound = _furthest(vectors, outward, bound - reach, bound + reach, expected=bound)
        ends[place] = starts[place + 1] = bound
    return [
        each if each is marked else replace(each, start=start, end=end)
        for each, start, end in zip(repetitions, starts, ends, strict=True)
        if each is marked or end - start >= 2
    ]


def _with_both_poses(vectors: np.ndarray, marked: Repetition) -> Repetition:
    """Pose I is at the start unless a mark says otherwise, and a missing pose is the least like the other."""

    def least_like(frame: int) -> int:
        unlike = np.linalg.norm(vectors[marked.start : marked.end] - vectors[frame], axis=1)
        return marked.start + int(unlike.argmax())

    pose1, pose2 = marked.pose1, marked.pose2
    if pose1 is None:
        pose1 = marked.start if pose2 is None else least_like(pose2)
    return replace(marked, pose1=pose1, pose2=least_like(pose1) if pose2 is None else pose2)


def _with_poses_like(marked: Repetition, other: Repetition, vectors: np.ndarray) -> Repetition:
    """Each salient pose goes where the body reaches furthest the way that it does at the person's mark."""

    def carried_over(frame: int | None) -> int:
        assert frame is not None
        share = min(max((frame - marked.start) / (marked.end - marked.start), 0), 1)
        length = other.end - other.start
        expected, reach = round(other.start + share * length), length // 3
        if share in (0, 1):
            return expected
        first, last = max(expected - reach, other.start), min(expected + reach, other.end - 1)
        return _furthest(vectors, _outward(vectors, marked, frame), min(first, last), last, expected)

    return replace(other, pose1=carried_over(marked.pose1), pose2=carried_over(marked.pose2))


def _outward(vectors: np.ndarray, marked: Repetition, frame: int) -> np.ndarray:
    """The way from the marked repetition's mean posture to a frame's, scaled so that this way measures 1."""
    step = 1 + (marked.end - marked.start) // 32  # so many frames are enough for a mean
    way = vectors[frame] - vectors[marked.start : marked.end + 1 : step].mean(axis=0)
    return way / max(way @ way, 1e-9)


def _furthest(vectors: np.ndarray, outward: np.ndarray, first: int, last: int, expected: int) -> int:
    """Of the frames that reach about equally far, as in a rest, the one nearest to `expected`."""
    away = np.abs(np.arange(first, last + 1) - expected) / max(last - first, 1)
    return first + int(np.argmax(vectors[first : last + 1] @ outward - 0.1 * away))

"""The salient poses that pose-level methods learn from: given, marked, or derived from cycles."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from replab_datasets.records import ClipRecord
from replab_ml.time_series import despike
from replab_vision.pose.sequence import PoseSequence, PoseSpace, min_max_scale
from replab_vision.pose.skeleton import JOINT, SIDES

LIMB_JOINTS = [
    JOINT[f"{side}_{part}"]
    for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
    for side in SIDES
]
_PAIRS = np.array(list(combinations(LIMB_JOINTS, 2)))
_NEAREST_POSE = 2  # frames: how far a mark may move to reach a frame that has a pose
_OPPOSED = -0.3  # the cosine below which a clip's movement runs against its action's


@dataclass(frozen=True, eq=False)
class SalientPoses:
    """One clip's salient poses, all finite. Given or marked ones may be of one kind only."""

    clip: ClipRecord
    pose1: np.ndarray  # (poses, 33, 3) float32
    pose2: np.ndarray
    space: PoseSpace
    frames1: tuple[int, ...] = ()  # where each lies in the clip's sequence; empty for given key poses
    frames2: tuple[int, ...] = ()
    derived: bool = False  # from cycles

    @property
    def action(self) -> str:
        return self.clip.action

    def swapped(self) -> Self:
        return replace(self, pose1=self.pose2, pose2=self.pose1, frames1=self.frames2, frames2=self.frames1)


def has_salient_poses(clip: ClipRecord) -> bool:
    """Loads no file."""
    marked = clip.labels is not None and bool(clip.labels.pose1 or clip.labels.pose2 or clip.labels.cycles)
    return clip.key_poses is not None or (clip.poses is not None and marked)


def lacks_salient_poses(clips: Iterable[ClipRecord]) -> str | None:
    if any(map(has_salient_poses, clips)):
        return None
    return "No training clip has key poses, or a pose sequence with pose marks or cycles."


def salient_poses(clips: Iterable[ClipRecord]) -> list[SalientPoses]:
    """Of each clip that has any."""
    found = [_of_clip(clip) for clip in clips if has_salient_poses(clip)]
    return _agreeing([each for each in found if len(each.pose1) or len(each.pose2)])


def _of_clip(clip: ClipRecord) -> SalientPoses:
    if clip.key_poses is not None:
        given = clip.key_poses()
        finite = np.isfinite(given.landmarks).all(axis=(1, 2)) & given.landmarks.any(axis=(1, 2))
        pose1, pose2 = (given.landmarks[finite & (given.salient == kind)] for kind in (1, 2))
        return SalientPoses(clip, pose1, pose2, PoseSpace.PIXELS)
    assert clip.poses is not None and clip.labels is not None
    sequence, labels = clip.poses(), clip.labels
    found = sequence.found
    frames1, frames2 = _with_a_pose(labels.pose1, found), _with_a_pose(labels.pose2, found)
    derived = bool(labels.cycles) and not (frames1 and frames2)
    if derived:
        frames1, frames2 = _from_cycles(labels.cycles, sequence)
    pose1, pose2 = sequence.landmarks[list(frames1)], sequence.landmarks[list(frames2)]
    return SalientPoses(clip, pose1, pose2, sequence.space, frames1, frames2, derived)


def _with_a_pose(marks: Sequence[int], found: np.ndarray) -> tuple[int, ...]:
    """Each mark moves to the nearest frame that has a pose, or is dropped if none is near."""
    nearest_first = sorted(range(-_NEAREST_POSE, _NEAREST_POSE + 1), key=abs)
    frames = []
    for mark in marks:
        for step in nearest_first:
            if 0 <= mark + step < len(found) and found[mark + step]:
                frames.append(mark + step)
                break
    return tuple(frames)


def _from_cycles(
    cycles: Sequence[tuple[int, int]], sequence: PoseSequence
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Each cycle's start, and its frame least like the start."""
    found, starts, turns = sequence.found, [], []
    for start, end in cycles:
        frames = max(start, 0) + np.flatnonzero(found[max(start, 0) : max(end, 0)])
        if len(frames) < 2 or frames[0] > start + _NEAREST_POSE:
            continue
        shapes = _shape(sequence.landmarks[frames])
        unlike = np.linalg.norm(shapes - shapes[0], axis=1)
        if len(frames) >= 8:  # one misdetected frame is unlike everything, so its neighbours must agree
            unlike = despike(unlike)
            unlike[-1] = 0  # it has no later neighbour
        starts.append(int(frames[0]))
        turns.append(int(frames[unlike.argmax()]))
    return tuple(starts), tuple(turns)


def _shape(poses: np.ndarray) -> np.ndarray:
    """(poses, 66): distances between the body's joints in the picture, the same from either side."""
    flat = min_max_scale(poses)[..., :2]
    return np.linalg.norm(flat[:, _PAIRS[:, 0]] - flat[:, _PAIRS[:, 1]], axis=-1)


def _agreeing(clips: list[SalientPoses]) -> list[SalientPoses]:
    """One bench press is labelled from the top and the next from the bottom: swap such derived poses."""
    moves = {}
    for each in clips:
        if len(each.pose1) and len(each.pose2):
            move = _shape(each.pose1).mean(axis=0) - _shape(each.pose2).mean(axis=0)
            moves[each] = move / max(np.linalg.norm(move), 1e-9)
    usual = {}
    for action in {each.action for each in moves}:
        same = [each for each in moves if each.action == action]
        marked = [each for each in same if not each.derived]
        deciding = marked or same
        total = np.sum([moves[each] for each in deciding], axis=0)
        usual[action] = total / max(np.linalg.norm(total), 1e-9)
    return [
        each.swapped() if each.derived and moves[each] @ usual[each.action] < _OPPOSED else each
        for each in clips
    ]

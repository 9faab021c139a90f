"""Actions whose two poses are each other's mirror image, such as leaning left and then right."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from replab_ml.methods.phasenet.features import joints_first, mirrored, two_sided_features
from replab_ml.methods.salient import SalientPoses

_MIRROR_LIKE = 0.8  # pose II is nearer to pose I's mirror image than this share of its distance from pose I


def settle_sides(clips: Sequence[SalientPoses]) -> tuple[list[SalientPoses], set[str]]:
    """The clips, and their sided actions: a mirror swaps the phase of those, so training must not use one.

    Poses derived from such an action's cycles are derived again, since likeness takes no account of sides.
    """
    settled, sided = {each: each for each in clips}, set()
    for action in {each.action for each in clips}:
        halved = {each: _halved(each) for each in clips if each.action == action}
        first, second, reflected = np.stack([_typical_poses(each) for each in halved.values()], axis=1)
        moves = first - second
        ratios = np.linalg.norm(reflected - second, axis=1) / np.maximum(np.linalg.norm(moves, axis=1), 1e-6)
        if np.median(ratios) < _MIRROR_LIKE:
            sided.add(action)
            for (each, half), agreement in zip(halved.items(), moves @ moves.sum(axis=0), strict=True):
                settled[each] = half.swapped() if each.derived and agreement < 0 else half
    return list(settled.values()), sided


def _halved(clip: SalientPoses) -> SalientPoses:
    """Pose I at each cycle's start and pose II at its middle, for a clip whose poses are derived."""
    if not (clip.derived and clip.clip.poses and clip.clip.labels):
        return clip
    poses = clip.clip.poses()
    found = set(np.flatnonzero(poses.found).tolist())
    pairs = [(start, (start + end) // 2) for start, end in clip.clip.labels.cycles]
    pairs = [pair for pair in pairs if pair[0] < pair[1] and found.issuperset(pair)]
    if not pairs:
        return clip
    starts, middles = zip(*pairs, strict=True)
    pose1, pose2 = poses.landmarks[list(starts)], poses.landmarks[list(middles)]
    return replace(clip, pose1=pose1, pose2=pose2, frames1=starts, frames2=middles)


def _typical_poses(clip: SalientPoses) -> np.ndarray:
    """(3, features): pose I, pose II, and pose I in a mirror."""
    first, second = joints_first(clip.pose1), joints_first(clip.pose2)
    return np.stack(
        [np.median(two_sided_features(body), axis=0) for body in (first, second, mirrored(first))]
    )

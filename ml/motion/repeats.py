"""Mark one, find the rest: a clip's other repetitions, from one that a person marked."""

import numpy as np

from datasets.pose.sequence import PoseSequence
from jobs.errors import UserError
from ml.methods.base import Repetition
from ml.motion.posture import main_axis, postures
from ml.motion.signals import smooth, swings


def find_the_rest(
    poses: PoseSequence,
    *,
    cycle: tuple[int, int] | None = None,
    pose1: int | None = None,
    pose2: int | None = None,
) -> tuple[Repetition, ...]:
    """Every repetition in order, the marked one among them."""
    if cycle is None:
        if pose1 is None or pose2 is None:
            raise UserError("Mark one cycle, or one pose I and one pose II, first.")
        cycle = (min(pose1, pose2), max(pose1, pose2))
    start, end = cycle
    if not poses.found[start : end + 1].any():
        raise UserError("The marked repetition has no poses. Mark another one.")
    vectors = smooth(postures(poses), (end - start) // 12)
    curve = vectors @ main_axis(vectors[start : end + 1])
    marked = curve[start : end + 1]
    if marked[0] - marked.min() > marked.max() - marked[0]:
        curve = -curve
    turns = swings(curve, max(0.4 * float(np.ptp(marked)), 1e-3))
    found = []
    for a, b, c in zip(turns, turns[1:], turns[2:], strict=False):
        if curve[b] > curve[a]:
            near, far = int(a), int(b)
            first, second = (
                (far, near) if pose1 is not None and pose2 is not None and pose2 < pose1 else (near, far)
            )
            size = min(1.0, float((curve[b] - curve[a]) / np.ptp(marked)))
            found.append(Repetition(int(a), int(c), first, second, size))
    return tuple(found)

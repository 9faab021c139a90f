"""Telling people in one video apart, by where they are and what they wear."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from replab_vision.pose.region import transformed
from replab_vision.pose.skeleton import JOINT, JOINT_COUNT, SIDES
from replab_vision.video.frame import Frame

_TORSO = [JOINT[f"{side}_{part}"] for part in ("shoulder", "hip") for side in SIDES]
_PARTS = (("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"), ("ear", "eye"))
ALIKE = 22.0  # mean difference in Y, U and V below which clothes may be the same
_COLOUR_WEIGHTS = np.array([0.6, 2.0, 2.0])  # light changes more than hue does
_SAME_TORSO, _SAME_FACE = 0.15, 0.05  # body heights
_FURTHEST_CLICK = 0.3  # body heights


def _sample_weights() -> np.ndarray:
    """(parts, samples, 33): points on a left and a right line along each part, as blends of joints."""
    along = np.linspace(0.2, 0.8, 6)
    weights = np.zeros((len(_PARTS), len(SIDES), len(along), JOINT_COUNT))
    for part, (start, end) in enumerate(_PARTS):
        # The torso's joints lie on its outline, so its lines are drawn in towards the other side's.
        inward = 0.25 if (start, end) == ("shoulder", "hip") else 0
        for line, own in enumerate(SIDES):
            for side in SIDES:
                share = 1 - inward if side == own else inward
                weights[part, line, :, JOINT[f"{side}_{start}"]] = share * (1 - along)
                weights[part, line, :, JOINT[f"{side}_{end}"]] = share * along
    return weights.reshape(len(_PARTS), -1, JOINT_COUNT)


_SAMPLES = _sample_weights()


@dataclass(frozen=True, eq=False)
class Person:
    points: np.ndarray  # (35, 4): the joints and the alignment points, in upright pixels
    colours: np.ndarray  # (parts, 3): the median Y, U and V of each part

    @classmethod
    def seen(cls, frame: Frame, points: np.ndarray) -> Self:
        spots = transformed(_SAMPLES @ points[:JOINT_COUNT, :2], frame.geometry.to_stored)
        corner = frame.geometry.stored_width - 1, frame.geometry.stored_height - 1
        x, y = spots.clip(0, corner).astype(int).transpose(2, 0, 1)
        luma, u, v = frame.stored_planes()
        colours = [luma[y, x], u[y // 2, x // 2], v[y // 2, x // 2]]  # each (parts, samples)
        return cls(points, np.median(colours, axis=2).T)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        joints = self.points[:JOINT_COUNT, :2]
        (left, top), (right, bottom) = joints.min(axis=0).tolist(), joints.max(axis=0).tolist()
        return left, top, right, bottom

    @property
    def hips(self) -> np.ndarray:
        """Their middle, which is the first alignment point."""
        return self.points[JOINT_COUNT, :2]

    @property
    def size(self) -> float:
        """About the height that they would have standing."""
        hips, top = self.points[JOINT_COUNT:, :2]
        return max(2 * float(np.linalg.norm(top - hips)), 1.0)

    @property
    def middle(self) -> np.ndarray:
        """Of the torso."""
        return self.points[_TORSO, :2].mean(axis=0)

    def apart(self, joints: np.ndarray) -> float:
        """From another pose's torso, in body heights."""
        return float(np.linalg.norm(self.middle - joints[_TORSO, :2].mean(axis=0))) / self.size

    def has_body(self, joints: np.ndarray) -> bool:
        """Whether another pose of the same frame is of this person too."""
        face_gap = np.linalg.norm(self.points[JOINT["nose"], :2] - joints[JOINT["nose"], :2]) / self.size
        return bool(self.apart(joints) < _SAME_TORSO or face_gap < _SAME_FACE)

    def overlaps(self, other: Person) -> bool:
        """Whether their boxes meet."""
        low, high = np.reshape(self.box, (2, 2))
        other_low, other_high = np.reshape(other.box, (2, 2))
        return bool((np.maximum(low, other_low) < np.minimum(high, other_high)).all())

    def unlikeness(self, other: Person) -> float:
        return float((np.abs(self.colours - other.colours) * _COLOUR_WEIGHTS).mean())

    def cost(self, earlier: Person) -> float:
        """Low if this is `earlier` again."""
        return self.unlikeness(earlier) / ALIKE + min(self.apart(earlier.points), 1.0)

    def reach(self, x: float, y: float) -> float:
        """From a point to the nearest part of the body, in body heights."""
        joints = self.points[:JOINT_COUNT, :2]
        spots = np.vstack([joints, *(_SAMPLES @ joints)])
        return float(np.linalg.norm(spots - (x, y), axis=1).min()) / self.size


@dataclass(frozen=True, eq=False)
class Subject:
    """Whom to follow: one of the people in one frame."""

    frame: int
    person: Person
    others: tuple[Person, ...]

    @classmethod
    def at(cls, frame: int, x: float, y: float, people: Sequence[Person]) -> Self | None:
        """None if nobody is at that point."""
        person = min(people, key=lambda person: person.reach(x, y), default=None)
        if person is None or person.reach(x, y) > _FURTHEST_CLICK:
            return None
        return cls(frame, person, tuple(other for other in people if other is not person))

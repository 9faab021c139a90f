"""What the networks made of one crop, and how much that looks like a person."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from replab_vision.pose.skeleton import JOINT, JOINT_COUNT

CLEAR = 0.57  # few hands or objects reach this clarity
FAIR = 0.45  # enough to go on believing in someone who was clear before
_SURE_FACE = 1.5  # the detector's logit; in hands and objects it seldom passes 1
_BLURRED = 0.42  # less clarity than this, and even a sure face is not believed
_FACE_HANDICAP = 0.35  # the face's heatmaps peak higher than the body's, also on things that are no face
_VISIBILITY_WEIGHT = 0.5
_FACE, _BODY = slice(JOINT["left_shoulder"]), slice(JOINT["left_shoulder"], JOINT_COUNT)


@dataclass(frozen=True, eq=False)
class Sighting:
    points: np.ndarray  # (35, 4): x, y and z in upright pixels, and visibility
    peaks: np.ndarray  # (35,) from 0 to 1: the top of each point's heatmap, near the point
    is_present: bool  # the landmark network's own verdict, which hands and objects pass too
    face_logit: float = -math.inf  # of the face that gave the crop, if one did

    @property
    def alignment(self) -> np.ndarray:
        """(2, 2): the points that give the next crop."""
        return self.points[JOINT_COUNT:, :2]

    @cached_property
    def clarity(self) -> float:
        """How well the network's coordinates and its heatmaps agree, and how much of the body it sees.

        The body may be clear where the face is hidden, and the face in a close-up that shows no body.
        """
        visibility = self.points[_BODY, 3].mean()
        body = self.peaks[_BODY].mean() + _VISIBILITY_WEIGHT * (visibility - 0.5)
        return float(max(body, self.peaks[_FACE].mean() - _FACE_HANDICAP))

    @property
    def has_sure_face(self) -> bool:
        return self.face_logit >= _SURE_FACE and self.clarity >= _BLURRED

    @property
    def is_sure(self) -> bool:
        return self.is_present and (self.clarity >= CLEAR or self.has_sure_face)

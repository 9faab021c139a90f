"""One clip at one tempo, read as each action in turn. Only repetitions that look real are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from replab_ml.methods.base import Repetition
from replab_ml.methods.phasenet.decoding import find_repetitions
from replab_ml.methods.phasenet.evidence import Evidence, follow_rhythm
from replab_ml.methods.phasenet.features import two_sided_features
from replab_ml.methods.phasenet.likeness import LEAST_LIKENESS, likeness
from replab_ml.methods.phasenet.networks import Parameters
from replab_ml.methods.phasenet.signals import bridged
from replab_ml.time_series import smooth
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.pose.skeleton import JOINT

_CLEAR = 0.4  # with no repetition this clear, a clip has none
_IDLE = 0.6  # the classifier's chance of standing or walking, above which a movement is no repetition
_DEEP = 0.6  # nine in ten clips of a known action go this far between its two poses
_TRAVEL = 0.5  # torso lengths: an unknown movement that ends this far from its start is a step


@dataclass(frozen=True, eq=False)
class Learned:
    """All that training gives."""

    frame: Parameters
    classifier: Parameters
    rhythm: Parameters
    starts_in_pose1: Sequence[bool]  # for each action


@dataclass(frozen=True, eq=False)
class Reading:
    """The clip, taken as one action."""

    repetitions: list[Repetition]
    chances: np.ndarray  # (repetitions, actions + 2)
    curve: np.ndarray
    familiarity: float = 0  # how much its movements and poses look like the action, 0 to 1
    depth: float = 0  # how much of the way between the action's two poses a usual repetition goes

    @property
    def confidences(self) -> np.ndarray:
        return np.array([each.confidence for each in self.repetitions])

    @property
    def clarity(self) -> float:
        return float(self.confidences.mean()) if self.repetitions else 0.0

    @property
    def action_confidence(self) -> float:
        """Stirring a pot looks more like a front raise than like anything else, but raises no arm."""
        return self.familiarity * float(np.clip(self.depth / _DEEP, 0, 1))

    @property
    def votes(self) -> np.ndarray:
        return self.confidences @ self.chances


class Reader:
    """Actions are given by their numbers. None is any movement that repeats. The clip has a pose."""

    def __init__(self, learned: Learned, poses: PoseSequence) -> None:
        self._learned, self._poses = learned, poses
        self._evidence = Evidence(learned.frame, poses)
        self._readings: dict[int | None, Reading] = {}

    def read(self, action: int | None) -> Reading:
        if action not in self._readings:
            self._readings[action] = self._read(action)
        return self._readings[action]

    def likeliest(self, candidates: int) -> int:
        """The action, out of so many that are read in full."""
        phases = smooth(self._evidence.phases, 4)
        moving = np.abs(np.diff(phases, axis=0, prepend=phases[:1]))
        # Two rough counts for each action: by how far its phase travels, and by the classifier.
        by_phase = (moving * self._evidence.beliefs).sum(axis=0) / 2
        by_classifier = self.read(None).votes[: len(by_phase)]
        tried = np.argsort(-(by_phase + by_classifier))[:candidates].tolist()
        return max(tried, key=lambda each: self.read(each).familiarity * self.read(each).confidences.sum())

    def _read(self, action: int | None) -> Reading:
        evidence, learned = self._evidence, self._learned
        signals = evidence.signals(action)
        followed = follow_rhythm(learned.rhythm, signals)
        # The clean phase is flat near each pose, so the clip's own curve says which frame it is.
        own = bridged(signals.principal if action is None else signals.phase, signals.found)
        habit = None if action is None else learned.starts_in_pose1[action]
        found = find_repetitions(followed, smooth(followed.phase + own, 1), habit)
        if max((each.confidence or 0 for each in found), default=0) < _CLEAR:
            return Reading([], np.zeros((0, len(learned.starts_in_pose1) + 2)), followed.phase)
        ends = np.array([(each.pose1, each.pose2) for each in found]).T  # (2, repetitions); the later turns
        chances = evidence.chances(learned.classifier, *ends)
        belief = smooth(bridged(signals.belief, signals.found), 4)
        belonging = np.ones(len(found)) if action is None else chances[:, action]
        turns = two_sided_features(evidence.bodies_at(ends.max(axis=0)))
        alike = likeness(found, belonging, belief[ends].min(axis=0), turns)
        idleness = chances[:, -1]
        keep = (alike >= LEAST_LIKENESS) & (idleness < _IDLE)
        keep &= idleness.mean() < _IDLE / 2  # in a walk, the odd step that looks like a lunge is none
        if action is None and self._poses.space is PoseSpace.PIXELS:
            is_step = _travel(self._poses, found) > _TRAVEL  # false where the travel is unknown
            keep &= ~is_step
        kept = [
            replace(found[index], confidence=float((found[index].confidence or 0) * alike[index]))
            for index in np.flatnonzero(keep)
        ]
        reading = Reading(kept, chances[keep], followed.phase)
        if action is None or not kept:
            return reading
        during = np.concatenate([belief[each.start : each.end] for each in kept])
        at_pose1, at_pose2 = own[ends[:, keep]]
        return replace(
            reading,
            familiarity=float(chances[keep, action].mean() + during.mean()) / 2,
            depth=float(np.median(at_pose1 - at_pose2)),
        )


def _travel(poses: PoseSequence, repetitions: Sequence[Repetition]) -> np.ndarray:
    """How far the hips end from where they started, in torso lengths. NaN where either end has no pose."""
    ends = poses.landmarks[np.array([(each.start, each.end) for each in repetitions])][..., :2]
    hips, shoulders = (
        ends[:, :, [JOINT[f"left_{name}"], JOINT[f"right_{name}"]]].mean(axis=2)
        for name in ("hip", "shoulder")
    )
    torso = np.linalg.norm(shoulders - hips, axis=-1).max(axis=1)
    return np.linalg.norm(hips[:, 1] - hips[:, 0], axis=-1) / np.maximum(torso, 1e-6)

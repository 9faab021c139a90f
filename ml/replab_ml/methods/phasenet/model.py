"""A trained PhaseNet: chooses the action, and keeps the repetitions that its classifier believes in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from replab_ml.methods.base import ClipInput, Model, Prediction, Predictions, Repetition, Weights
from replab_ml.methods.phasenet.decoding import find_repetitions
from replab_ml.methods.phasenet.evidence import Evidence, follow_rhythm
from replab_ml.methods.phasenet.features import FEATURE_COUNT, two_sided_features
from replab_ml.methods.phasenet.likeness import LEAST_LIKENESS, likeness
from replab_ml.methods.phasenet.networks import CLASSIFIER, STRIDE, ensemble, part, rhythm
from replab_ml.methods.phasenet.signals import CHANNELS, bridged
from replab_ml.time_series import smooth
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.pose.skeleton import JOINT
from replab_vision.video.limits import USUAL_RATE

UNNAMED = ""  # the action of training clips that name none
_CANDIDATES = 3  # actions that are tried in full
_KNOWN = 0.1  # the least familiarity of a known action, where the clip's rhythm is murky
_KNOWN_IF_CLEAR = 0.5  # and where it is clear, so that poor tracking is no excuse
_CLEAR = 0.4  # with no repetition this clear, a clip has none
_IDLE = 0.6  # its belief that a movement is standing or walking, above which that is no repetition
_TRAVEL = 0.5  # torso lengths: an unknown movement that ends this far from its start is a step


@dataclass(frozen=True, eq=False)
class _Reading:
    """The clip, taken as one action."""

    repetitions: list[Repetition]
    chances: np.ndarray  # (repetitions, actions + 2)
    curve: np.ndarray
    familiarity: float = 0  # how much its movements and poses look like the action, 0 to 1

    @property
    def confidences(self) -> np.ndarray:
        return np.array([each.confidence for each in self.repetitions])

    @property
    def clarity(self) -> float:
        return float(self.confidences.mean()) if self.repetitions else 0.0

    @property
    def votes(self) -> np.ndarray:
        return self.confidences @ self.chances


class _Lazy(Mapping[str, Prediction]):
    """Most callers want one action's answer, or none."""

    def __init__(self, names: Sequence[str], answer: Callable[[int], Prediction]) -> None:
        self._numbers = {name: number for number, name in enumerate(names) if name != UNNAMED}
        self._answer = answer

    def __getitem__(self, name: str) -> Prediction:
        return self._answer(self._numbers[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)


class PhaseNetModel(Model):
    def __init__(self, weights: Weights) -> None:
        self._actions: list[str] = weights.config["actions"]
        self._starts_in_pose1: list[bool] = weights.config["starts_in_pose1"]
        poses = part(weights.tensors, "poses")
        self._frame, self._classifier = part(poses, "frame"), part(poses, CLASSIFIER)
        self._rhythm = part(weights.tensors, "rhythm")
        # A file that is damaged, or of another design, fails here rather than on somebody's video.
        pair = np.zeros((1, 2 * FEATURE_COUNT), np.float32)
        ensemble(self._frame, pair).reshape(-1, len(self._actions), 2)
        ensemble(self._classifier, pair).reshape(-1, len(self._actions) + 2)
        rhythm(np, self._rhythm, np.zeros((1, STRIDE, CHANNELS), np.float32))

    def predict(self, clip: ClipInput) -> Predictions:
        assert clip.poses is not None
        frames = _frames_at_usual_rate(clip.poses)
        poses = PoseSequence(clip.poses.landmarks[frames], clip.poses.space)
        evidence, length = Evidence(self._frame, poses), len(clip.poses)

        @cache
        def read(action: int | None) -> _Reading:
            return self._read(evidence, poses, action)

        def answer(action: int | None) -> Prediction:
            reading = read(action)
            return Prediction(
                len(reading.repetitions),
                tuple(_renumbered(each, frames) for each in reading.repetitions),
                None if action is None else self._actions[action] or None,
                np.interp(np.arange(length), frames, reading.curve).astype(np.float32),
            )

        best = self._likeliest(evidence, read)
        reading, periodic = read(best), read(None)
        if reading.familiarity >= _KNOWN + (_KNOWN_IF_CLEAR - _KNOWN) * periodic.clarity:
            blind = answer(best)
        else:
            blind = replace(answer(best if _sees_more(reading, periodic) else None), action=None)
        return Predictions(blind, _Lazy(self._actions, answer))

    def _likeliest(self, evidence: Evidence, read: Callable[[int | None], _Reading]) -> int:
        count = len(self._actions)
        moving = smooth(evidence.phases, 4)
        moving = np.abs(np.diff(moving, axis=0, prepend=moving[:1]))
        hints = (moving * evidence.beliefs).sum(axis=0) / 2 + read(None).votes[:count]
        candidates = np.argsort(-hints)[:_CANDIDATES].tolist()
        return max(candidates, key=lambda action: read(action).familiarity * read(action).confidences.sum())

    def _read(self, evidence: Evidence, poses: PoseSequence, action: int | None) -> _Reading:
        signals = evidence.signals(action)
        followed = follow_rhythm(self._rhythm, signals)
        # The clean phase is flat near each pose, so the clip's own curve says which frame it is.
        own = bridged(signals.principal if action is None else signals.phase, signals.found)
        habit = None if action is None else self._starts_in_pose1[action]
        found = find_repetitions(followed, smooth(followed.phase + own, 1), habit)
        if max((each.confidence or 0 for each in found), default=0) < _CLEAR:
            return _Reading([], np.zeros((0, len(self._actions) + 2)), followed.phase)
        ends = np.array([(each.pose1, each.pose2) for each in found]).T
        chances = evidence.chances(self._classifier, *ends)
        belief = smooth(bridged(signals.belief, signals.found), 4)
        belonging = np.ones(len(found)) if action is None else chances[:, action]
        turns = two_sided_features(evidence.bodies_at(ends.max(axis=0)))
        alike = likeness(found, belonging, belief[ends].min(axis=0), turns)
        keep = (alike >= LEAST_LIKENESS) & (chances[:, -1] < _IDLE)
        keep &= chances[:, -1].mean() < _IDLE / 2  # in a walk, the odd step that looks like a lunge is none
        if action is None and poses.space is PoseSpace.PIXELS:
            keep &= ~(_travel(poses, found) > _TRAVEL)
        kept = [
            replace(found[index], confidence=float((found[index].confidence or 0) * alike[index]))
            for index in np.flatnonzero(keep)
        ]
        reading = _Reading(kept, chances[keep], followed.phase)
        if action is None or not kept:
            return reading
        during = np.concatenate([belief[each.start : each.end] for each in kept])
        return replace(reading, familiarity=float(chances[keep, action].mean() + during.mean()) / 2)


def _sees_more(nearest: _Reading, periodic: _Reading) -> bool:
    """Of an unknown action. Where both count alike, the nearest known one knows better where cycles start."""
    alike = len(nearest.repetitions) == len(periodic.repetitions)
    return alike or (bool(periodic.repetitions) and nearest.clarity > periodic.clarity + 0.15)


def _frames_at_usual_rate(poses: PoseSequence) -> np.ndarray:
    """Every frame, or every few of a fast camera's, starting where that keeps a pose."""
    step = 1
    if poses.timestamps is not None and len(poses) > 1 and (gap := np.median(np.diff(poses.timestamps))) > 0:
        step = max(round(1 / (gap * USUAL_RATE)), 1)
    return np.arange(poses.found.argmax() % step, len(poses), step)


def _renumbered(repetition: Repetition, frames: np.ndarray) -> Repetition:
    names = ("start", "end", "pose1", "pose2")
    return replace(repetition, **{name: int(frames[getattr(repetition, name)]) for name in names})


def _travel(poses: PoseSequence, repetitions: Sequence[Repetition]) -> np.ndarray:
    """How far the hips end from where they started, in torso lengths. NaN where either end has no pose."""
    ends = poses.landmarks[np.array([(each.start, each.end) for each in repetitions])][..., :2]
    hips, shoulders = (
        ends[:, :, [JOINT[f"left_{name}"], JOINT[f"right_{name}"]]].mean(axis=2)
        for name in ("hip", "shoulder")
    )
    torso = np.linalg.norm(shoulders - hips, axis=-1).max(axis=1)
    return np.linalg.norm(hips[:, 1] - hips[:, 0], axis=-1) / np.maximum(torso, 1e-6)

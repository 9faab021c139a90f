"""Runs the trained networks over one clip, on NumPy."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from replab_ml.methods.phasenet.features import frame_features, joints_first, pair_features, pose_features
from replab_ml.methods.phasenet.networks import RATE_OFFSET, Parameters, ensemble, rhythm
from replab_ml.methods.phasenet.periodicity import main_movement
from replab_ml.methods.phasenet.signals import SIGNED, Signals, local_mean, padded
from replab_vision.pose.decoding import sigmoid
from replab_vision.pose.sequence import PoseSequence

_FRAMES_AT_ONCE = 4096
_RHYTHM_FRAMES_AT_ONCE = 16_384
_USUAL_REACH = 60  # frames
_CONTEXT = 1024  # frames: further than the rhythm network sees
_SHIFTS = (8, 45)  # the network halves time in fixed places, so it is asked at more than one offset


@dataclass(frozen=True, eq=False)
class Rhythm:
    """Each (frames,). A whole rise or fall of the phase adds up to 1."""

    phase: np.ndarray
    rise: np.ndarray
    fall: np.ndarray


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


class Evidence:
    """What the frames of a clip say about every action. The clip has at least one pose."""

    def __init__(self, frame_network: Parameters, poses: PoseSequence) -> None:
        self.found = poses.found
        self._body = joints_first(poses.landmarks[self.found])
        self.principal = main_movement(self._body, self.found)
        starts = range(0, self._body.shape[-1], _FRAMES_AT_ONCE)
        logits = np.concatenate([ensemble(frame_network, self._block(at)).mean(axis=0) for at in starts])
        actions, phases = np.split(logits, 2, axis=1)
        self.beliefs, self.phases = np.zeros((2, len(poses), actions.shape[1]), np.float32)
        self.beliefs[self.found], self.phases[self.found] = softmax(actions), sigmoid(phases)

    def _block(self, start: int) -> np.ndarray:
        context = 2 * _USUAL_REACH  # as far as `local_mean` looks
        lead = min(start, context)
        poses = pose_features(self._body[..., start - lead : start + _FRAMES_AT_ONCE + context])
        return frame_features(poses, local_mean(poses, _USUAL_REACH))[lead : lead + _FRAMES_AT_ONCE]

    def signals(self, action: int | None) -> Signals:
        if action is None:
            return Signals.of_unknown_action(self.principal, self.found)
        return Signals(self.phases[:, action], self.beliefs[:, action], self.principal, self.found)

    def bodies_at(self, frames: np.ndarray) -> np.ndarray:
        """(joints, 3, frames). The next frame with a pose stands in for one that has none."""
        return self._body.take(np.searchsorted(np.flatnonzero(self.found), frames), axis=-1, mode="clip")

    def chances(self, classifier: Parameters, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """(movements, actions + 2): the chance of each action, of another movement, and of none."""
        a, b = pose_features(self.bodies_at(first)), pose_features(self.bodies_at(second))
        logits = ensemble(classifier, pair_features(a, b)) + ensemble(classifier, pair_features(b, a))
        return softmax(logits.mean(axis=0) / 2)


def follow_rhythm(network: Parameters, signals: Signals) -> Rhythm:
    channels, outputs = signals.channels(), []
    for start in range(0, len(channels), _RHYTHM_FRAMES_AT_ONCE):
        lead = min(start, _CONTEXT)
        block = channels[start - lead : start + _RHYTHM_FRAMES_AT_ONCE + _CONTEXT]
        mean = np.mean([_both_ways(network, block, shift) for shift in _SHIFTS], axis=0)
        outputs.append(mean[lead : lead + _RHYTHM_FRAMES_AT_ONCE])
    logit, rise, fall = np.concatenate(outputs).T
    return Rhythm(sigmoid(logit), rise, fall)


def _both_ways(network: Parameters, channels: np.ndarray, shift: int) -> np.ndarray:
    """The mean answer for the clip played forwards and backwards, with its phase upright and inverted."""
    upright = padded(channels, shift)
    inverted = np.concatenate([-upright[:, :SIGNED], upright[:, SIGNED:]], axis=1)
    outputs = rhythm(np, network, np.stack([upright, inverted, upright[::-1], inverted[::-1]]))
    answers = []
    for output, (is_backwards, is_inverted) in zip(outputs, product((False, True), repeat=2), strict=True):
        logit, *log_rates = (output[::-1] if is_backwards else output).T
        rise, fall = np.exp(np.minimum(np.stack(log_rates) + RATE_OFFSET, 1))
        if is_backwards != is_inverted:  # either change makes a rise look like a fall, and both undo that
            rise, fall = fall, rise
        answers.append(np.stack([-logit if is_inverted else logit, rise, fall], axis=1))
    return np.mean(answers, axis=0)[shift : shift + len(channels)]

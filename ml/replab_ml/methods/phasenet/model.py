"""A trained PhaseNet: finds the clip's tempo, chooses the action, and answers in the clip's own frames."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from replab_ml.methods.base import ClipInput, Model, Prediction, Predictions, Repetition, Weights
from replab_ml.methods.phasenet.features import FEATURE_COUNT
from replab_ml.methods.phasenet.networks import CLASSIFIER, STRIDE, ensemble, part, rhythm
from replab_ml.methods.phasenet.reading import Learned, Reading
from replab_ml.methods.phasenet.signals import CHANNELS
from replab_ml.methods.phasenet.tempo import at_known_tempo, at_usual_rate

UNNAMED = ""  # the action of training clips that name none
_CANDIDATES = 3  # actions that are tried in full
_KNOWN = 0.1  # the least familiarity of a known action, where the clip's rhythm is murky
_KNOWN_IF_CLEAR = 0.5  # and where it is clear, so that poor tracking is no excuse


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
        # A file that names no period is read at its camera's rate, so that its scores stay what they were.
        self._period: float | None = weights.config.get("period")
        poses = part(weights.tensors, "poses")
        self._learned = Learned(
            frame=part(poses, "frame"),
            classifier=part(poses, CLASSIFIER),
            rhythm=part(weights.tensors, "rhythm"),
            starts_in_pose1=weights.config["starts_in_pose1"],
        )
        # A file that is damaged, or of another design, fails here rather than on somebody's video.
        pair = np.zeros((1, 2 * FEATURE_COUNT), np.float32)
        ensemble(self._learned.frame, pair).reshape(-1, len(self._actions), 2)
        ensemble(self._learned.classifier, pair).reshape(-1, len(self._actions) + 2)
        rhythm(np, self._learned.rhythm, np.zeros((1, STRIDE, CHANNELS), np.float32))

    def predict(self, clip: ClipInput) -> Predictions:
        assert clip.poses is not None
        length = len(clip.poses)
        if self._period is None:
            frames, reader = at_usual_rate(self._learned, clip.poses)
        else:
            frames, reader = at_known_tempo(self._learned, clip.poses, self._period)
        nearest_frames = frames.round()

        def answer(action: int | None) -> Prediction:
            reading = reader.read(action)
            renumbered = (each.renumbered(nearest_frames) for each in reading.repetitions)
            repetitions = tuple(filter(_is_ordered, renumbered))
            curve = np.interp(np.arange(length), frames, reading.curve).astype(np.float32)
            if action is None:
                return Prediction(len(repetitions), repetitions, curve=curve)
            name = None if self._actions[action] == UNNAMED else self._actions[action]
            return Prediction(len(repetitions), repetitions, name, curve, reading.action_confidence)

        best = reader.likeliest(_CANDIDATES)
        reading, periodic = reader.read(best), reader.read(None)
        if reading.familiarity >= _KNOWN + (_KNOWN_IF_CLEAR - _KNOWN) * periodic.clarity:
            blind = answer(best)
        else:
            counted_as = best if _sees_more(reading, periodic) else None
            blind = replace(answer(counted_as), action=None, action_confidence=None)
        return Predictions(blind, _Lazy(self._actions, answer))


def _sees_more(nearest: Reading, periodic: Reading) -> bool:
    """Of an unknown action. Where both count alike, the nearest known one knows better where cycles start."""
    alike = len(nearest.repetitions) == len(periodic.repetitions)
    return alike or (bool(periodic.repetitions) and nearest.clarity > periodic.clarity + 0.15)


def _is_ordered(repetition: Repetition) -> bool:
    """In a clip that was slowed for reading, a very quick one's marks can fall on a single frame."""
    turn = max(repetition.pose1 or 0, repetition.pose2 or 0)
    return repetition.start < turn < repetition.end

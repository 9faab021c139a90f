"""What the shipped model makes of a clip's poses, cached for the audit."""

import hashlib
import io
from dataclasses import dataclass

import numpy as np
from django.conf import settings
from safetensors import numpy as safetensors

from replab_datasets import storage
from replab_ml.counting import Counter
from replab_ml.methods.base import ClipInput, Prediction
from replab_vision.pose.sequence import KeyPoses, PoseSequence, PoseSpace, min_max_scale

_KEY_POSE_PAIRS, _FRAMES_PER_MOVE = 4, 15


@dataclass(frozen=True, eq=False)
class Reading:
    """The poses, taken as one action."""

    action: str  # empty where the model knows none
    likeness: float  # 0 to 1: how much they look like that action
    cycles: np.ndarray  # (repetitions, 2) frames
    confidences: np.ndarray  # (repetitions,)
    curve: np.ndarray  # (frames,) from 0 in pose II to 1 in pose I


@dataclass(frozen=True)
class Opinion:
    own: Reading  # as the action that the model chooses
    told: Reading  # as the clip's action, or the model's own where it never learned that


def opinion_of(counter: Counter, poses: PoseSequence | KeyPoses, action: str) -> Opinion:
    """A sequence must have a frame with a pose, and key poses must include both pose I and pose II.

    For key poses, the curve's even places are those of pose I, and its odd places those of pose II.
    """
    # Named by the poses' stored hash, by which erasing a clip finds the file.
    question = hashlib.sha256(f"{counter.name}\n{action}".encode()).hexdigest()[:16]
    poses_hash = hashlib.sha256(poses.to_bytes()).hexdigest()
    cached = settings.REPLAB_CACHE / "audit" / f"{poses_hash}-{question}"
    try:
        stored = cached.read_bytes()
    except FileNotFoundError:
        stored = safetensors.save(_ask(counter, poses, action))
        storage.write_atomically(cached, io.BytesIO(stored))
    arrays = safetensors.load(stored)
    return Opinion(_reading(arrays, "own"), _reading(arrays, "told"))


def _ask(counter: Counter, poses: PoseSequence | KeyPoses, action: str) -> dict[str, np.ndarray]:
    if isinstance(poses, KeyPoses):
        sequence, step = _as_sequence(poses), _FRAMES_PER_MOVE  # the curve is kept only at the key poses
    else:
        sequence, step = poses, 1
    answers = counter.model.predict(ClipInput(sequence))
    told = answers.by_action.get(counter.find_action(action) or "", answers.blind)
    return _arrays(answers.blind, "own", step) | _arrays(told, "told", step)


def _arrays(prediction: Prediction, name: str, step: int) -> dict[str, np.ndarray]:
    assert prediction.curve is not None
    repetitions = prediction.repetitions
    return {
        f"{name}/action": np.frombuffer((prediction.action or "").encode(), np.uint8),
        f"{name}/likeness": np.array([prediction.action_confidence or 0.0]),
        f"{name}/cycles": np.array([(each.start, each.end) for each in repetitions], int).reshape(-1, 2),
        f"{name}/confidences": np.array([each.confidence for each in repetitions], float),
        f"{name}/curve": prediction.curve[::step].astype(np.float32),
    }


def _reading(arrays: dict[str, np.ndarray], name: str) -> Reading:
    return Reading(
        action=arrays[f"{name}/action"].tobytes().decode(),
        likeness=arrays[f"{name}/likeness"].item(),
        cycles=arrays[f"{name}/cycles"],
        confidences=arrays[f"{name}/confidences"],
        curve=arrays[f"{name}/curve"],
    )


def _as_sequence(key_poses: KeyPoses) -> PoseSequence:
    """The model reads movement, so loose key poses become one that goes from each to the next."""
    first, second = (key_poses.landmarks[key_poses.salient == kind] for kind in (1, 2))
    picks = [
        poses[np.linspace(0, len(poses) - 1, _KEY_POSE_PAIRS).round().astype(int)]
        for poses in (first, second)
    ]
    stops = min_max_scale(np.stack(picks, axis=1).reshape(-1, *first.shape[1:]))  # pose I and II in turn
    next_stops = np.roll(stops, -1, axis=0)
    ease = (1 - np.cos(np.pi * np.arange(_FRAMES_PER_MOVE) / _FRAMES_PER_MOVE))[:, None, None] / 2
    moves = stops[:, None] * (1 - ease) + next_stops[:, None] * ease  # (stops, frames, 33, 3)
    return PoseSequence(min_max_scale(np.concatenate(list(moves))).astype(np.float32), PoseSpace.SCALED)

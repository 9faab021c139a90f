"""A trained pose-level network, counting."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from replab_ml.methods.base import ClipInput, Model, Prediction, Predictions
from replab_ml.methods.pose_level import PoseLevelSettings, trigger
from replab_ml.methods.pose_level.scores import likeliest_action, pose_curves
from replab_ml.methods.training import device_of

_CHUNK = {"cpu": 128, "cuda": 8192}  # frames; on a CPU, few enough to stay in its cache


@torch.inference_mode()
def logits_of(network: nn.Module, poses: np.ndarray) -> np.ndarray:
    device = device_of(network)
    chunks = torch.tensor(poses, dtype=torch.float32, device=device).split(_CHUNK[device.type])
    return torch.cat([network(chunk)[0] for chunk in chunks]).cpu().numpy()


@dataclass(frozen=True)
class PoseLevelModel(Model):
    network: nn.Module
    settings: PoseLevelSettings
    actions: list[str]
    mean_scores: list[list[float]]  # of each action's pose II and pose I, in training

    def predict(self, clip: ClipInput) -> Predictions:
        assert clip.poses is not None
        frames = np.flatnonzero(clip.poses.found)
        poses = clip.poses.scaled()[frames]
        logits = logits_of(self.network, poses).reshape(len(frames), len(self.actions), -1)
        answers = [
            self._count(np.interp(np.arange(len(clip.poses)), frames, curve), action)
            for action, curve in enumerate(pose_curves(logits).T)
        ]
        return Predictions(answers[likeliest_action(logits)], dict(zip(self.actions, answers, strict=True)))

    def _count(self, curve: np.ndarray, action: int) -> Prediction:
        if self.settings.thresholds == "clip":
            curve = trigger.despiked(curve)
            thresholds = trigger.clip_thresholds(curve)
        elif self.settings.thresholds == "fixed":
            curve = trigger.with_momentum(curve)
            thresholds = trigger.FIXED_THRESHOLDS
        else:
            curve = trigger.with_momentum(curve)
            thresholds = trigger.training_thresholds(*self.mean_scores[action])
        repetitions = trigger.trigger(curve, *thresholds)
        return Prediction(
            len(repetitions), repetitions, self.actions[action] or None, curve.astype(np.float32)
        )

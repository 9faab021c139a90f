"""From a network's logits (frames, actions, 1 or 2) to each action's curve, and to the action itself."""

import numpy as np
from scipy.special import expit, log_expit


def pose_curves(logits: np.ndarray) -> np.ndarray:
    """(frames, actions), from pose II (0) to pose I (1)."""
    if logits.shape[-1] == 1:
        return expit(logits[..., 0])
    return expit(log_expit(logits[..., 0]) - log_expit(logits[..., 1]))


def likeliest_action(logits: np.ndarray) -> int:
    """Standing still looks like the pose I of several actions, so only a change of score is evidence."""
    return int(expit(logits).std(axis=0).prod(axis=-1).argmax())

"""A model file records the pose sequences that it learned from, so that nobody ranks it on them."""

import hashlib
from collections.abc import Iterable

import numpy as np

from datasets.pose.sequence import PoseSequence
from ml.methods.base import Weights

TRAINED_ON = "trained_on_poses"


def fingerprint(poses: PoseSequence) -> str:
    """The same in either pose space and under any name. Empty for a sequence with nobody in it."""
    shown = poses.scaled()[poses.found]
    return hashlib.sha256(shown.astype(np.float32).tobytes()).hexdigest()[:16] if len(shown) else ""


def count_seen(weights: Weights, sequences: Iterable[PoseSequence]) -> int:
    """How many of these the model was trained on. None is read if its file records nothing."""
    seen = set(weights.config.get(TRAINED_ON, ()))
    return sum(fingerprint(poses) in seen for poses in sequences) if seen else 0

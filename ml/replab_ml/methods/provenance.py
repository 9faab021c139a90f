"""A model file records the clips that it learned from, so that a score on those same clips says so."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from replab_datasets.records import ClipRecord
from replab_ml.methods.base import Weights

_TRAINED_ON = "trained_on"
_DIGITS = 16


def with_provenance(weights: Weights, clips: Iterable[ClipRecord]) -> Weights:
    marks = sorted({mark for clip in clips for mark in _fingerprints(clip)})
    return replace(weights, config=weights.config | {_TRAINED_ON: marks})


def count_seen(weights: Weights, clips: Iterable[ClipRecord]) -> int:
    seen = set(weights.config.get(_TRAINED_ON, ()))
    return sum(not seen.isdisjoint(_fingerprints(clip)) for clip in clips) if seen else 0


def _fingerprints(clip: ClipRecord) -> set[str]:
    """Of its video and its poses: the same in either pose space and under any name."""
    hashes = [clip.video.sha256] if clip.video else []
    poses = clip.poses() if clip.poses else None
    if poses is not None and poses.found.any():
        scaled = poses.scaled()[poses.found].astype(np.float32)
        hashes.append(hashlib.sha256(scaled.tobytes()).hexdigest())
    return {each[:_DIGITS] for each in hashes if each}

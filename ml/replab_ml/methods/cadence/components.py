"""A few principal components of many channels, found a block at a time so that memory stays flat."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

COMPONENTS = 24
_BLOCK = 1024  # frames
_OVERLAP = 128
_ROUNDS = 3  # of subspace iteration


def blocks(frames: int) -> Iterator[slice]:
    """Overlapping stretches of about equal length that cover a clip."""
    count = math.ceil(frames / _BLOCK)
    edges = np.linspace(0, max(frames - _OVERLAP, 0), count + 1).astype(int).tolist()
    for start, end in pairwise(edges):
        yield slice(start, min(end + _OVERLAP, frames))


class Components:
    """Takes a clip's `blocks` in order. A pattern that lasts into the next block keeps its coordinates."""

    def __init__(self, frames: int) -> None:
        self.values = np.zeros((frames, COMPONENTS), np.float32)
        self._axes: np.ndarray | None = None

    def add(self, block: slice, channels: np.ndarray) -> None:
        if channels.shape[1] <= COMPONENTS:
            reduced = np.pad(channels, ((0, 0), (0, COMPONENTS - channels.shape[1])))
        else:
            reduced = channels @ self._next_axes(channels - channels.mean(axis=0))
        share = np.ones((len(reduced), 1), np.float32)
        if block.start:  # it fades in over the end of the block before
            share[:_OVERLAP, 0] = np.linspace(0, 1, _OVERLAP)
        self.values[block] += share * (reduced - self.values[block])

    def _next_axes(self, centred: np.ndarray) -> np.ndarray:
        axes = np.random.default_rng(0).standard_normal((centred.shape[1], COMPONENTS), np.float32)
        for _ in range(_ROUNDS):
            axes, _ = np.linalg.qr(centred.T @ (centred @ axes))
        if self._axes is not None:
            # Orthogonal Procrustes: the turn of these axes that lies nearest to the last ones.
            left, _, right = np.linalg.svd(axes.T @ self._axes)
            axes = axes @ left @ right
        self._axes = axes
        return axes


def without_jolts(velocity: np.ndarray) -> np.ndarray:
    """Shrinks the largest moves, so that a cut or a glitch cannot outweigh a set of repetitions."""
    sizes = np.linalg.norm(velocity, axis=1, keepdims=True)
    lively = sizes[sizes > 0.05 * np.quantile(sizes, 0.98)]  # a long rest must not set the scale
    if not len(lively):
        return velocity
    return velocity * np.minimum(1, 2 * np.quantile(lively, 0.75) / (sizes + 1e-12))

"""Poses as values, and the bytes that they are stored as."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import numpy as np
from safetensors import numpy as safetensors


class PoseSpace(StrEnum):
    PIXELS = "pixels"  # of the upright frame with square pixels; z is on the scale of x
    SCALED = "scaled"  # min-max scaled per frame and axis, as in the published releases


def min_max_scale(landmarks: np.ndarray) -> np.ndarray:
    """(..., 33, 3) in either space to the scaled space. NaN stays NaN."""
    low = landmarks.min(axis=-2, keepdims=True)
    span = landmarks.max(axis=-2, keepdims=True) - low
    return (landmarks - low) / np.where(span > 0, span, 1)


@dataclass(frozen=True, eq=False)
class PoseSequence:
    """One person's pose in every frame of a clip."""

    landmarks: np.ndarray  # (frames, 33, 3) float32, NaN where nobody was found
    space: PoseSpace
    visibility: np.ndarray | None = None  # (frames, 33) float32, 0 to 1
    timestamps: np.ndarray | None = None  # (frames,) float64 seconds from the first frame
    engine: str = ""  # what extracted them, with its precision

    def __len__(self) -> int:
        return len(self.landmarks)

    @property
    def found(self) -> np.ndarray:
        """(frames,) bool: the frames that have a pose."""
        return np.isfinite(self.landmarks).all(axis=(1, 2))

    def scaled(self) -> np.ndarray:
        return self.landmarks if self.space is PoseSpace.SCALED else min_max_scale(self.landmarks)

    def to_bytes(self) -> bytes:
        arrays = {"landmarks": self.landmarks, "visibility": self.visibility, "timestamps": self.timestamps}
        return _pack(arrays, {"space": self.space, "engine": self.engine})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays, facts = _unpack(data)
        return cls(**arrays, space=PoseSpace(facts["space"]), engine=facts["engine"])


@dataclass(frozen=True, eq=False)
class Joints:
    """Points of an unknown skeleton. They show that something repeats, and not which action it is."""

    positions: np.ndarray  # (frames, joints, 2 or 3) float32 in any unit, NaN where a joint was missed
    timestamps: np.ndarray | None = None  # (frames,) float64 seconds from the first frame

    def __len__(self) -> int:
        return len(self.positions)


@dataclass(frozen=True, eq=False)
class KeyPoses:
    """Salient poses that a release gives on their own, with no frame to tie them to a mark."""

    landmarks: np.ndarray  # (poses, 33, 3) float32 pixels
    salient: np.ndarray  # (poses,) uint8: 1 for pose I, 2 for pose II
    numbers: np.ndarray  # (poses,) int64: the running number in the published path

    def __len__(self) -> int:
        return len(self.landmarks)

    def to_bytes(self) -> bytes:
        return _pack(vars(self), {})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**_unpack(data)[0])


def _pack(arrays: dict[str, Any], facts: dict[str, str]) -> bytes:
    # The facts ride as a tensor: safetensors orders its metadata at random, and these bytes are hashed.
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items() if array is not None}
    tensors["facts"] = np.frombuffer(json.dumps(facts, sort_keys=True).encode(), np.uint8)
    return safetensors.save(tensors)


def _unpack(data: bytes) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    arrays = safetensors.load(data)
    return arrays, json.loads(arrays.pop("facts").tobytes())

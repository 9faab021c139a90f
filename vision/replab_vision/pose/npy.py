"""Pose sequences in `.npy` files: (frames, 33, 3) is pixels, (frames, 99 or more) is scaled."""

from pathlib import Path

import numpy as np

from replab_core.errors import UserError
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.pose.skeleton import JOINT_COUNT

VALUES_PER_POSE = JOINT_COUNT * 3
MAX_FRAMES = 2_000_000
MAX_VALUE = 1_000_000


def read_npy(path: Path, shown_as: str = "") -> PoseSequence:
    name = shown_as or path.name
    try:
        # Mapped, so that a header that claims a huge shape costs no memory.
        array: np.ndarray = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # NumPy parses the header as Python, and lets any error of that through
        raise UserError(f"{name} is not a readable .npy array of numbers: {error}") from error
    if array.dtype.kind not in "fiu":
        raise UserError(f"{name} holds {array.dtype} values, and poses are numbers.")
    if array.size == 0:
        return PoseSequence(np.empty((0, JOINT_COUNT, 3), np.float32), PoseSpace.SCALED)
    if array.shape[1:] == (JOINT_COUNT, 3):
        space = PoseSpace.PIXELS
    elif array.ndim == 2 and array.shape[1] >= VALUES_PER_POSE:
        space, array = PoseSpace.SCALED, array[:, :VALUES_PER_POSE]
    else:
        raise UserError(f"{name} has the shape {array.shape}; poses are (frames, 33, 3) or (frames, 99).")
    if len(array) > MAX_FRAMES:
        raise UserError(f"{name} has {len(array):,} frames; the limit is {MAX_FRAMES:,}.")
    if (np.isfinite(array) & (np.abs(array) > np.float64(MAX_VALUE))).any():
        raise UserError(f"{name} has values beyond ±{MAX_VALUE:,}, which are no positions in a picture.")
    landmarks = np.array(array, np.float32).reshape(-1, JOINT_COUNT, 3)
    nobody = ~landmarks.any(axis=(1, 2)) | ~np.isfinite(landmarks).all(axis=(1, 2))
    landmarks[nobody] = np.nan
    return PoseSequence(landmarks, space)

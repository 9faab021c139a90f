"""Optical flow as a value, and the bytes that it is stored as."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors import numpy as safetensors

# A velocity is kept as one byte on an arcsinh scale: fine steps for slow movement, and 5% ones for fast.
_SLOW = 0.01  # cells a frame, where the scale turns from linear to logarithmic
_CODES_PER_UNIT = 18
_CODES = np.arange(256, dtype=np.uint8).view(np.int8)  # in the order of their bytes, which index the table
_VELOCITY_OF_CODE = (_SLOW * np.sinh(_CODES / _CODES_PER_UNIT)).astype(np.float32)


def encode_velocity(velocity: np.ndarray) -> np.ndarray:
    codes = np.arcsinh(velocity / np.float32(_SLOW)) * np.float32(_CODES_PER_UNIT)
    return np.rint(codes).clip(-127, 127).astype(np.int8)


@dataclass(frozen=True, eq=False)
class Flow:
    """How the picture moves into each frame from the one before, on a grid of about 540 square cells.

    The grid covers the upright frame. Nothing moves into the first frame.
    """

    codes: np.ndarray  # (frames, rows, columns, 2) int8: x and y velocity less the camera's, compressed
    camera: np.ndarray  # (frames, 2) float32: the x and y velocity that most cells share, in cells a frame
    grey: np.ndarray  # (frames, rows, columns) uint8: each cell's brightness
    timestamps: np.ndarray  # (frames,) float64 seconds from the first frame

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, frames: slice | np.ndarray) -> Self:
        return type(self)(self.codes[frames], self.camera[frames], self.grey[frames], self.timestamps[frames])

    def velocity(self) -> np.ndarray:
        """(frames, rows, columns, 2) float32 in cells a frame, less the camera's.

        It is shrunk towards 0 as far as the picture leaves it in doubt: by a third on good texture.
        """
        return _VELOCITY_OF_CODE[self.codes.view(np.uint8)]

    def to_bytes(self) -> bytes:
        return safetensors.save({name: np.ascontiguousarray(array) for name, array in vars(self).items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**safetensors.load(data))

"""How a stored picture becomes the upright one with square pixels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from av import AVRational, VideoFrame


@dataclass(frozen=True)
class Geometry:
    """Stretch the stored picture, transpose it, then flip it."""

    stored_width: int
    stored_height: int
    width: int  # upright
    height: int
    transposed: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, picture: VideoFrame, pixel_aspect: AVRational | None) -> Self:
        aspect = float(pixel_aspect or 1)
        # Like a browser, stretch one side and never shrink the other.
        width, height = round(picture.width * max(aspect, 1)), round(picture.height / min(aspect, 1))
        a, b, c, d = _display_matrix(picture)
        stored = picture.width, picture.height
        if abs(b) > abs(a):  # a quarter turn
            return cls(*stored, width=height, height=width, transposed=True, flip_x=c < 0, flip_y=b < 0)
        return cls(*stored, width=width, height=height, flip_x=a < 0, flip_y=d < 0)

    def turn(self, pixels: np.ndarray) -> np.ndarray:
        """An upright view of (rows, columns, …) pixels."""
        if self.transposed:
            pixels = pixels.swapaxes(0, 1)
        if self.flip_y:
            pixels = pixels[::-1]
        if self.flip_x:
            pixels = pixels[:, ::-1]
        return pixels

    def before_turning(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.transposed else (width, height)

    def fitted(self, long_side: int, short_side: int) -> tuple[int, int]:
        """The upright size, shrunk to fit and made even, as 4:2:0 video needs."""
        scale = min(1, long_side / max(self.width, self.height), short_side / min(self.width, self.height))
        return max(2, round(self.width * scale / 2) * 2), max(2, round(self.height * scale / 2) * 2)

    @cached_property
    def to_stored(self) -> np.ndarray:
        """(3, 3): from upright (x, y, 1) to stored, with whole numbers at the centres of pixels."""
        turn_back = np.eye(3)
        if self.flip_x:
            turn_back[0] = -1, 0, self.width - 1
        if self.flip_y:
            turn_back[1] = 0, -1, self.height - 1
        if self.transposed:
            turn_back = turn_back[[1, 0, 2]]  # x and y change places
        width, height = self.before_turning(self.width, self.height)
        x, y = self.stored_width / width, self.stored_height / height
        shrink = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        return shrink @ turn_back


def _display_matrix(picture: VideoFrame) -> list[int]:
    """(a, b, c, d): the stored (x, y) is shown at (ax + cy, bx + dy)."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return [1, 0, 0, 1]
    return np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].ravel().tolist()

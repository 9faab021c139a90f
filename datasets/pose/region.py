"""The turned square around a person, and its pixels."""

import math

import cv2
import numpy as np

from datasets.video.frame import Frame

_BLACK = (16, 128, 128)
_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
# A chroma sample lies amid four luma samples.
_CHROMA_TO_LUMA = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
_LUMA_TO_CHROMA = np.linalg.inv(_CHROMA_TO_LUMA)[:2]


def square(x: float, y: float, side: float, angle: float, pixels: int) -> np.ndarray:
    """(3, 3): from the pixels of a crop to those of the upright frame."""
    cos, sin = math.cos(angle) * side / pixels, math.sin(angle) * side / pixels
    half = pixels / 2
    return np.array([[cos, -sin, x - half * (cos - sin)], [sin, cos, y - half * (sin + cos)], [0, 0, 1]])


def around(alignment: np.ndarray, pixels: int) -> np.ndarray:
    """The square for (2, 2) alignment points: the middle of the hips, and a point above the head."""
    (x, y), (top_x, top_y) = alignment.tolist()
    dx, dy = top_x - x, top_y - y
    return square(x, y, 2.5 * math.hypot(dx, dy), math.pi / 2 - math.atan2(-dy, dx), pixels)


class Cropper:
    """Warps the planes first and converts only the crop, so the cost does not grow with the frame."""

    def __init__(self, rgb: np.ndarray, border: int) -> None:
        size = len(rgb)
        self._rgb = rgb
        self._border = border
        self._yuv = np.empty((size * 3 // 2, size), np.uint8)
        self._planes = (self._yuv[:size], *self._yuv[size:].reshape(2, size // 2, size // 2))

    def fill(self, frame: Frame, crop: np.ndarray) -> None:
        planes, to_stored = frame.stored_planes(), frame.geometry.to_stored @ crop
        chroma = _LUMA_TO_CHROMA @ to_stored @ _CHROMA_TO_LUMA
        matrices = (to_stored[:2], chroma, chroma)
        for source, target, matrix, black in zip(planes, self._planes, matrices, _BLACK, strict=True):
            cv2.warpAffine(source, matrix, target.shape, target, _WARP, self._border, black)
        # BT.601 whatever the file says, as in the OpenCV loop that made the published datasets.
        cv2.cvtColor(self._yuv, cv2.COLOR_YUV2RGB_I420, self._rgb)

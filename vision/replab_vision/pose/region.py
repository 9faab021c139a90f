"""The turned square around a person, and its pixels."""

import math
from functools import lru_cache

import cv2
import numpy as np

from replab_vision.pose.decoding import DETECTOR_PIXELS
from replab_vision.video.frame import Frame
from replab_vision.video.geometry import Geometry

_MOST_CLOSE_VIEWS = 8
_VIEWS_PER_SIDE = 1.5  # so neighbouring close views share a third
_CROP_SIDE = 2.5  # times the way from the hips to the point above the head, as in MediaPipe
_BRIGHT = 200  # of 255
_MOST_GAIN = 16
_BLUR_PER_GAIN, _MOST_BLUR = 0.35, 2.0  # pixels
_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def square(x: float, y: float, side: float, angle: float, pixels: int) -> np.ndarray:
    """(3, 3): from the pixels of a crop to those of the upright frame."""
    cos, sin = math.cos(angle) * side / pixels, math.sin(angle) * side / pixels
    half = pixels / 2
    return np.array([[cos, -sin, x - half * (cos - sin)], [sin, cos, y - half * (sin + cos)], [0, 0, 1]])


def transformed(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(..., 2) points through a (3, 3) matrix, such as a `square`."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def around(alignment: np.ndarray, pixels: int) -> np.ndarray:
    """The square for (2, 2) alignment points: the middle of the hips, and a point above the head."""
    (x, y), (top_x, top_y) = alignment.tolist()
    dx, dy = top_x - x, top_y - y
    lean = math.pi / 2 - math.atan2(-dy, dx)  # from upright; y runs down
    return square(x, y, _CROP_SIDE * math.hypot(dx, dy), lean, pixels)


def view_of(centre: np.ndarray | tuple[float, float], side: float) -> np.ndarray:
    return square(centre[0], centre[1], side, 0, DETECTOR_PIXELS)


@lru_cache(maxsize=16)
def views(geometry: Geometry) -> list[np.ndarray]:
    """For the detector: the whole frame, then overlapping squares along it, in which faces are larger."""
    size = np.array([geometry.width, geometry.height])
    side = max(size.min(), size.max() / _MOST_CLOSE_VIEWS * _VIEWS_PER_SIDE)
    count = math.ceil((size.max() / side - 1) * _VIEWS_PER_SIDE) + 1
    first = np.minimum(size, side) / 2
    return [
        view_of(size / 2, size.max()),
        *(view_of(at, side) for at in np.linspace(first, size - first, count)),
    ]


def cut_out(frame: Frame, crop: np.ndarray, pixels: int, border: int) -> np.ndarray:
    """A crop as (pixels, pixels, 3) uint8 RGB. The one warp also turns the picture upright."""
    # Warping the Y, U and V planes instead is 2% faster in all, and moves the joints by 0.9% of a torso.
    matrix = (frame.geometry.to_stored @ crop)[:2]
    warped = cv2.warpAffine(frame.stored_rgba(), matrix, (pixels, pixels), flags=_WARP, borderMode=border)
    return cv2.cvtColor(warped, cv2.COLOR_RGBA2RGB)


def brightened(crop: np.ndarray) -> np.ndarray:
    """A dark crop, with the light that its middle needs. Any other is left as it is."""
    margin = len(crop) // 5
    middle = crop[margin:-margin:8, margin:-margin:8]  # every eighth pixel is enough
    gain = _BRIGHT / max(np.percentile(middle, 98), 1)
    if gain <= 1:
        return crop
    # The gain also raises the noise and the blocks of compression, which upset the networks more than blur.
    blur = min(gain * _BLUR_PER_GAIN, _MOST_BLUR)
    return cv2.GaussianBlur(cv2.convertScaleAbs(crop, alpha=min(gain, _MOST_GAIN)), (0, 0), blur)

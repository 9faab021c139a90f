"""One decoded frame, converted only as far as its user asks."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from replab_vision.video.geometry import Geometry

# On pictures this small, OpenCV's threads cost more than they save. Changing this while another thread is in
# OpenCV crashes the process, so it is set here, before any frame exists.
cv2.setNumThreads(0)

COLOUR_TAGS = ("colorspace", "color_primaries", "color_trc")
_RGB_MATRIX, _UNTAGGED = 0, 2  # FFmpeg's numbers for these colour spaces
_MOST_SCALERS = 16  # for each thread


@dataclass(frozen=True, slots=True)
class Frame:
    index: int  # the frame number
    time: float  # seconds from the first frame
    picture: VideoFrame  # as stored: not yet upright
    geometry: Geometry
    converted: np.ndarray | None = None  # `stored_rgba`, where it was worked out ahead

    def share_of(self, seconds: float) -> float:
        """How far it is through a video of this length, from 0 to 1. It is 0 where the length is unknown."""
        return min(self.time / seconds, 1) if seconds else 0

    def rgb(self, size: tuple[int, int] | None = None) -> np.ndarray:
        """(height, width, 3) uint8, upright; at `size` (width, height) if one is given."""
        size = size or (self.geometry.width, self.geometry.height)
        width, height = self.geometry.before_turning(*size)
        pixels = _convert(self.picture, width, height, "rgb24").to_ndarray()
        return np.ascontiguousarray(self.geometry.turn(pixels))

    def yuv(self, size: tuple[int, int]) -> VideoFrame:
        """Upright 8-bit 4:2:0 at an even `size`, for an encoder."""
        picture = to_yuv420(self.picture, *self.geometry.before_turning(*size))
        # Always a new picture: the decoder's own is shared, and carries its rotation and frame type.
        upright = VideoFrame(*size, "yuv420p")
        for target, source in zip(planes(upright), planes(picture), strict=True):
            target[:] = self.geometry.turn(source)
        for tag in COLOUR_TAGS:
            setattr(upright, tag, getattr(picture, tag))
        return upright

    def stored_rgba(self) -> np.ndarray:
        """Not yet upright. BT.601 whatever the file says, as OpenCV gave it for the published poses."""
        if self.converted is not None:
            return self.converted
        size = self.geometry.stored_width, self.geometry.stored_height
        return _convert(self.picture, *size, "rgba", src_colorspace=Colorspace.ITU601).to_ndarray()

    def converted_ahead(self) -> Self:
        return replace(self, converted=self.stored_rgba())

    def stored_planes(self) -> list[np.ndarray]:
        """Y, U and V in 8-bit 4:2:0, not yet upright. For most videos these are the decoder's own memory."""
        return planes(to_yuv420(self.picture, self.geometry.stored_width, self.geometry.stored_height))


def planes(picture: VideoFrame) -> list[np.ndarray]:
    """Views of the picture's own memory, each (rows, columns) uint8."""
    buffers: Iterable[Any] = picture.planes
    return [
        np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))
        for plane in buffers
    ]


def to_yuv420(picture: VideoFrame, width: int, height: int) -> VideoFrame:
    """Limited range, in the picture's own colour matrix where it has one."""
    is_plain = picture.format.name == "yuv420p" and picture.color_range != ColorRange.JPEG
    if is_plain and (picture.width, picture.height) == (width, height):
        return picture
    has_matrix = picture.colorspace not in (_RGB_MATRIX, _UNTAGGED) and not picture.format.is_rgb
    matrix = None if has_matrix else Colorspace.ITU601
    return _convert(picture, width, height, "yuv420p", dst_color_range=ColorRange.MPEG, dst_colorspace=matrix)


class _Scalers(threading.local):
    """Setting a scaler up costs more than a frame does, and threads cannot share one."""

    def __init__(self) -> None:
        self.by_target: dict[tuple[int, int, str], VideoReformatter] = {}


_scalers = _Scalers()


def _convert(picture: VideoFrame, width: int, height: int, layout: str, **colours: Any) -> VideoFrame:
    if len(_scalers.by_target) > _MOST_SCALERS:
        _scalers.by_target.clear()
    scaler = _scalers.by_target.setdefault((width, height, layout), VideoReformatter())
    return scaler.reformat(
        picture,
        width,
        height,
        layout,
        interpolation=Interpolation.BILINEAR,
        src_color_range=picture.color_range,
        threads=1,
        **colours,
    )

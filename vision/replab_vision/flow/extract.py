"""Optical flow from frames as they are decoded."""

import math
from array import array
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from replab_core.progress import Progress, ignore_progress
from replab_vision.flow.camera import separate
from replab_vision.flow.sequence import Flow, encode_velocity
from replab_vision.video.frame import Frame
from replab_vision.video.reader import read_frames

_CELLS = 540
_CELL_PIXELS = 6  # so flow is found in a picture of about 160 × 120
_LIVELY = 1.0  # the length of all cells' velocities together, below which their course is mostly noise
_BATCH = 32  # frames whose camera movement is worked out together
_FEWEST_CELLS = 8  # along a side; DIS refuses a thinner picture


class FlowRecorder:
    """Offer it every frame in order, then take the flow."""

    def __init__(self) -> None:
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._dis.setFinestScale(1)
        self._previous: np.ndarray | None = None
        self.turn = 0.0  # radians by which the movement changed its course, into the last frame
        self._last_velocity: np.ndarray | None = None
        self.grey_change = 0.0  # into the last frame: the cells' mean, in levels
        self._grid = (0, 0)  # columns, rows
        self._codes, self._grey = bytearray(), bytearray()
        self._pending: list[tuple[np.ndarray, np.ndarray]] = []  # each frame's velocity and texture
        self._camera, self._times = array("f"), array("d")

    def offer(self, frame: Frame) -> None:
        if self._previous is None:
            self._grid = _grid_for(frame.geometry.width / frame.geometry.height)
        columns, rows = self._grid
        picture = _small_grey(frame, columns * _CELL_PIXELS, rows * _CELL_PIXELS)
        if self._previous is None:
            velocity = np.zeros((rows, columns, 2), np.float32)
        else:
            in_pixels = self._dis.calc(self._previous, picture, None)  # type: ignore[call-overload]
            velocity = cv2.resize(in_pixels, self._grid, interpolation=cv2.INTER_AREA) / _CELL_PIXELS
        self._pending.append((velocity, _texture(picture, self._grid)))
        if len(self._pending) == _BATCH:
            self._encode_pending()
        grey = cv2.resize(picture, self._grid, interpolation=cv2.INTER_AREA).ravel()
        if self._grey:
            last_grey = np.frombuffer(self._grey[-len(grey) :], np.uint8)
            self.grey_change = cv2.norm(grey, last_grey, cv2.NORM_L1) / len(grey)
        self._grey += grey.tobytes()
        self._times.append(frame.time)
        self._previous = picture
        if self._last_velocity is not None:
            self.turn = _turn(self._last_velocity.ravel(), velocity.ravel())
        self._last_velocity = velocity

    def flow(self) -> Flow:
        """It shares the recorder's memory, so no frame can be offered afterwards."""
        self._encode_pending()
        columns, rows = self._grid
        return Flow(
            codes=np.frombuffer(self._codes, np.int8).reshape(-1, rows, columns, 2),
            camera=np.frombuffer(self._camera, np.float32).reshape(-1, 2),
            grey=np.frombuffer(self._grey, np.uint8).reshape(-1, rows, columns),
            timestamps=np.frombuffer(self._times, np.float64),
        )

    def _encode_pending(self) -> None:
        if self._pending:
            velocity, texture = map(np.stack, zip(*self._pending, strict=True))
            own, camera = separate(velocity, texture)
            self._codes += encode_velocity(own).tobytes()
            self._camera.frombytes(camera.tobytes())
            self._pending.clear()


def extract_flow(path: Path, progress: Progress = ignore_progress, *, shown_as: str = "") -> Flow:
    recorder = FlowRecorder()
    with closing(read_frames(path, shown_as, progress, "Measuring movement")) as frames:
        for frame in frames:
            recorder.offer(frame)
    return recorder.flow()


def _turn(before: np.ndarray, after: np.ndarray) -> float:
    """The angle between two flow fields. Over a repetition it adds up to a full turn or more."""
    size = math.sqrt(float(before @ before) * float(after @ after))
    cosine = min(max(float(before @ after) / (size + 1e-12), -1), 1)
    liveliness = min(math.sqrt(size) / _LIVELY, 1)
    return math.acos(cosine) * liveliness


def _grid_for(aspect: float) -> tuple[int, int]:
    most = _CELLS // _FEWEST_CELLS
    columns = min(max(round(math.sqrt(_CELLS * aspect)), _FEWEST_CELLS), most)
    return columns, round(_CELLS / columns)


def _small_grey(frame: Frame, width: int, height: int) -> np.ndarray:
    stored_width, stored_height = frame.geometry.before_turning(width, height)
    # Averaging areas is quick only by a whole factor, so the picture is first sampled at twice the size.
    luma, _, _ = frame.stored_planes()
    double = cv2.resize(luma, (2 * stored_width, 2 * stored_height))
    small = cv2.resize(double, (stored_width, stored_height), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(frame.geometry.turn(small))


def _texture(picture: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """The structure tensor round each cell, at the half size at which DIS matches patches."""
    half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    x, y = cv2.Sobel(half, cv2.CV_32F, 1, 0), cv2.Sobel(half, cv2.CV_32F, 0, 1)
    in_cells = cv2.resize(cv2.merge([x * x, x * y, y * y]), grid, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(in_cells, (3, 3), 0)

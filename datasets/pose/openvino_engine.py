"""MediaPipe's pose pipeline on OpenVINO: detect a person, then follow them from crop to crop."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from datasets.pose import networks, region, weights
from datasets.pose.decoding import (
    DETECTOR_PIXELS,
    LANDMARKER_PIXELS,
    POINT_COUNT,
    best_detection,
    refine,
    sigmoid,
)
from datasets.pose.skeleton import JOINT_COUNT
from datasets.pose.smoothing import Smoother
from datasets.video.frame import Frame


class OpenVinoEngine:
    def __init__(self, precision: str = "auto") -> None:
        precision = networks.best_precision() if precision == "auto" else precision
        self.name = f"openvino-{precision}"
        self._detector = networks.compile_network(weights.DETECTOR, precision)
        self._landmarker = networks.compile_network(weights.LANDMARKER, precision)

    def track(self, frames: Iterable[Frame]) -> Iterator[np.ndarray | None]:
        detector = _Run(self._detector, cv2.BORDER_CONSTANT)
        landmarker = _Run(self._landmarker, cv2.BORDER_REPLICATE)
        track: Smoother | None = None
        for frame in frames:
            planes = frame.stored_planes()
            alignment = track.points[JOINT_COUNT:, :2] if track else _detect(detector, frame, planes)
            points = None if alignment is None else _locate(landmarker, frame, planes, alignment)
            if points is None:
                track = None
            elif track is None:
                track = Smoother(points)
            else:
                track.add(points)
            yield track.points[:JOINT_COUNT] if track else None


class _Run:
    """One network with buffers of its own, which the crop is written into and the results are read from."""

    def __init__(self, network: networks.ov.CompiledModel, border: int) -> None:
        self._request = network.create_infer_request()
        self._cropper = region.Cropper(self._request.get_input_tensor().data[0], border)
        self._outputs = [tensor.data[0] for tensor in self._request.output_tensors]

    def on(self, planes: list[np.ndarray], to_stored: np.ndarray) -> list[np.ndarray]:
        self._cropper.fill(planes, to_stored)
        self._request.infer(share_outputs=True)
        return self._outputs


def _detect(detector: _Run, frame: Frame, planes: list[np.ndarray]) -> np.ndarray | None:
    width, height = frame.geometry.width, frame.geometry.height
    crop = region.square(width / 2, height / 2, max(width, height), 0, DETECTOR_PIXELS)
    boxes, logits = detector.on(planes, frame.geometry.to_stored @ crop)
    alignment = best_detection(boxes, logits[:, 0])
    return None if alignment is None else alignment @ crop[:2, :2].T + crop[:2, 2]


def _locate(
    landmarker: _Run, frame: Frame, planes: list[np.ndarray], alignment: np.ndarray
) -> np.ndarray | None:
    """(35, 4): x, y and z in upright pixels, and visibility."""
    crop = region.around(alignment, LANDMARKER_PIXELS)
    raw, presence, heatmaps = landmarker.on(planes, frame.geometry.to_stored @ crop)
    if not presence[0] > 0.5:
        return None
    points = raw.reshape(-1, 5)[:POINT_COUNT, :4].astype(np.float64)
    refine(points[:, :2], heatmaps)
    points[:, :2] = points[:, :2] @ crop[:2, :2].T + crop[:2, 2]
    points[:, 2] *= math.hypot(crop[0, 0], crop[1, 0])
    points[:, 3] = sigmoid(points[:, 3])
    return points

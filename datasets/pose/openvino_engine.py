"""MediaPipe's pose pipeline on OpenVINO: detect a person, then follow them from crop to crop."""

import math
import threading
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from datasets.pose import decoding, networks, region, weights
from datasets.pose.runtime import ov
from datasets.pose.skeleton import JOINT_COUNT
from datasets.pose.smoothing import Smoother
from datasets.video.frame import Frame

cv2.setNumThreads(0)  # on crops this small, its threads cost more than they save


class OpenVinoEngine:
    def __init__(self, precision: str = "") -> None:
        precision = networks.choose_precision(precision)
        self.name = f"openvino-{precision}"
        # The detector runs seldom, and its near misses decide which frames have a pose at all.
        self._detector = _Network(networks.load_network(weights.DETECTOR, "f32"), cv2.BORDER_CONSTANT)
        self._landmarker = _Network(
            networks.load_network(weights.LANDMARKER, precision), cv2.BORDER_REPLICATE
        )
        self._presence_threshold = 0.0 if precision == "int8" else 0.5  # the int8 network gives the logit

    def track(self, frames: Iterable[Frame]) -> Iterator[np.ndarray | None]:
        track: Smoother | None = None
        for frame in frames:
            alignment = track.points[JOINT_COUNT:, :2] if track else self.detect(frame)
            points = None if alignment is None else self._locate(frame, alignment)
            if points is None:
                track = None
            elif track is None:
                track = Smoother(points)
            else:
                track.add(points)
            yield track.points[:JOINT_COUNT] if track else None

    def detect(self, frame: Frame) -> np.ndarray | None:
        """(2, 2) alignment points of the likeliest person, in upright pixels."""
        width, height = frame.geometry.width, frame.geometry.height
        crop = region.square(width / 2, height / 2, max(width, height), 0, decoding.DETECTOR_PIXELS)
        boxes, logits = self._detector.run(frame, crop)
        alignment = decoding.best_detection(boxes, logits[:, 0])
        return None if alignment is None else alignment @ crop[:2, :2].T + crop[:2, 2]

    def _locate(self, frame: Frame, alignment: np.ndarray) -> np.ndarray | None:
        """(35, 4): x, y and z in upright pixels, and visibility."""
        crop = region.around(alignment, decoding.LANDMARKER_PIXELS)
        raw, presence, heatmaps = self._landmarker.run(frame, crop)
        if not presence.item() > self._presence_threshold:
            return None
        points = raw.reshape(-1, 5)[: decoding.POINT_COUNT, :4].astype(np.float64)
        decoding.refine(points[:, :2], heatmaps)
        points[:, :2] = points[:, :2] @ crop[:2, :2].T + crop[:2, 2]
        points[:, 2] *= math.hypot(crop[0, 0], crop[1, 0])
        points[:, 3] = decoding.sigmoid(points[:, 3])
        return points


class _Network(threading.local):
    """Each thread has buffers of its own, which crops are written into and results are read from."""

    def __init__(self, network: ov.CompiledModel, border: int) -> None:
        self._request = network.create_infer_request()
        self._cropper = region.Cropper(self._request.get_input_tensor().data[0], border)
        self._outputs = [tensor.data[0] for tensor in self._request.output_tensors]

    def run(self, frame: Frame, crop: np.ndarray) -> list[np.ndarray]:
        """The results hold until this thread's next run."""
        self._cropper.fill(frame, crop)
        self._request.infer(share_outputs=True)
        return self._outputs

"""BlazePose's two steps on one frame: propose people, and locate one person's joints."""

import math
import threading

import cv2
import numpy as np

from replab_vision.pose import decoding, networks, region, weights
from replab_vision.pose.detections import DEFAULT_PENALTY, propose
from replab_vision.pose.people import Person
from replab_vision.pose.skeleton import JOINT_COUNT
from replab_vision.video.frame import Frame

cv2.setNumThreads(0)  # on crops this small, its threads cost more than they save


class Finder:
    def __init__(self, precision: str, threads: int = 1) -> None:
        # The detector is never in integers: its near misses decide which frames have a pose at all.
        floating = networks.floating_type(precision)
        self._detector = _Network(weights.DETECTOR, floating, cv2.BORDER_CONSTANT, threads)
        self._landmarker = _Network(weights.LANDMARKER, precision, cv2.BORDER_REPLICATE, threads)

    def detect(self, frame: Frame, view: np.ndarray, penalty: str = DEFAULT_PENALTY) -> list[np.ndarray]:
        """Each person's (2, 2) alignment points in upright pixels, the likeliest first."""
        boxes, logits = self._detector.run(frame, view)
        return [points @ view[:2, :2].T + view[:2, 2] for points in propose(boxes, logits[:, 0], penalty)]

    def locate(self, frame: Frame, alignment: np.ndarray) -> np.ndarray | None:
        """(35, 4): x, y and z in upright pixels, and visibility."""
        crop = region.around(alignment, decoding.LANDMARKER_PIXELS)
        raw, presence, heatmaps = self._landmarker.run(frame, crop)
        if not presence.item() > 0:  # a logit
            return None
        points = raw.reshape(-1, 5)[: decoding.POINT_COUNT, :4].astype(np.float64)
        decoding.refine(points[:, :2], heatmaps)
        points[:, :2] = points[:, :2] @ crop[:2, :2].T + crop[:2, 2]
        points[:, 2] *= math.hypot(crop[0, 0], crop[1, 0])
        points[:, 3] = decoding.sigmoid(points[:, 3])
        return points

    def people(
        self, frame: Frame, views: list[np.ndarray], known: list[Person], penalty: str = DEFAULT_PENALTY
    ) -> list[Person]:
        """Everyone in `views` who is not among `known`."""
        people = list(known)
        for alignment in (alignment for view in views for alignment in self.detect(frame, view, penalty)):
            if any(
                math.dist(alignment[0], other.points[JOINT_COUNT, :2]) < 0.1 * other.size for other in people
            ):
                continue
            # A false alarm seldom survives a second look from the first one's crop.
            points = self.locate(frame, alignment)
            points = None if points is None else self.locate(frame, points[JOINT_COUNT:, :2])
            if points is not None and not any(other.has_body(points) for other in people):
                people.append(Person.seen(frame, points))
        return people[len(known) :]


class _Network(threading.local):
    """Each thread has a network of its own, since OpenVINO makes requests to a shared one take turns."""

    def __init__(self, name: str, precision: str, border: int, threads: int) -> None:
        self._request = networks.load_network(name, precision, threads).create_infer_request()
        self._input, self._border = self._request.get_input_tensor().data[0], border
        self._outputs = [tensor.data[0] for tensor in self._request.output_tensors]

    def run(self, frame: Frame, crop: np.ndarray) -> list[np.ndarray]:
        """The results hold until this thread's next run."""
        self._input[:] = region.cut_out(frame, crop, len(self._input), self._border)
        self._request.infer(share_outputs=True)
        return self._outputs

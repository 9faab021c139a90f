"""BlazePose's two steps on one frame: propose people, and locate one person's joints."""

import math
import threading

import cv2
import numpy as np

from replab_vision.pose import decoding, networks, region, weights
from replab_vision.pose.detections import DEFAULT_PENALTY, Face, propose
from replab_vision.pose.people import Person
from replab_vision.pose.sighting import Sighting
from replab_vision.video.frame import Frame

_SAME_HIPS = 0.1  # body heights


class Finder:
    def __init__(self, precision: str, threads: int = 1) -> None:
        # The detector is never in integers: its near misses decide which frames have a pose at all.
        floating = networks.floating_type(precision)
        self._detector = _Network(weights.DETECTOR, floating, cv2.BORDER_CONSTANT, threads)
        self._landmarker = _Network(weights.LANDMARKER, precision, cv2.BORDER_REPLICATE, threads)

    def detect(
        self, frame: Frame, view: np.ndarray, penalty: str = DEFAULT_PENALTY, *, brighten: bool = False
    ) -> list[Face]:
        """In upright pixels, the likeliest first."""
        boxes, logits = self._detector.run(frame, view, brighten)
        faces = propose(boxes, logits[:, 0], penalty)
        return [Face(region.transformed(face.alignment, view), face.logit) for face in faces]

    def locate(
        self, frame: Frame, alignment: np.ndarray, brighten: bool = False, face_logit: float = -math.inf
    ) -> Sighting:
        crop = region.around(alignment, decoding.LANDMARKER_PIXELS)
        raw, presence, heatmaps = self._landmarker.run(frame, crop, brighten)
        # Each point is x, y and z in the crop's pixels, then the logits of its visibility and its presence.
        points = raw.reshape(-1, 5)[: decoding.POINT_COUNT, :4].astype(np.float64)
        places, depth, visibility = points[:, :2], points[:, 2], points[:, 3]  # views, changed in place
        peaks = decoding.refine(places, heatmaps)
        places[:] = region.transformed(places, crop)
        depth *= math.hypot(crop[0, 0], crop[1, 0])  # the crop's scale
        visibility[:] = decoding.sigmoid(visibility)
        return Sighting(points, peaks, is_present=presence.item() > 0, face_logit=face_logit)

    def people(
        self, frame: Frame, views: list[np.ndarray], known: list[Person], penalty: str = DEFAULT_PENALTY
    ) -> dict[Person, Sighting]:
        """Everyone whose face shows in `views`, and who is not among `known`."""
        found: dict[Person, Sighting] = {}
        faces = (face for view in views for face in self.detect(frame, view, penalty))
        for face in faces:
            people = [*known, *found]
            hips, _ = face.alignment
            if any(math.dist(hips, other.hips) < _SAME_HIPS * other.size for other in people):
                continue
            # A false alarm seldom survives a second look from the first one's crop.
            sighting = self.locate(frame, face.alignment)
            if sighting.is_present:
                sighting = self.locate(frame, sighting.alignment, face_logit=face.logit)
            if sighting.is_present and not any(other.has_body(sighting.points) for other in people):
                found[Person.seen(frame, sighting.points)] = sighting
        return found


class _Network(threading.local):
    """Each thread has a network of its own, since OpenVINO makes requests to a shared one take turns."""

    def __init__(self, name: str, precision: str, border: int, threads: int) -> None:
        self._request = networks.load_network(name, precision, threads).create_infer_request()
        self._input, self._border = self._request.get_input_tensor().data[0], border
        self._outputs = [tensor.data[0] for tensor in self._request.output_tensors]

    def run(self, frame: Frame, crop: np.ndarray, brighten: bool) -> list[np.ndarray]:
        """The results hold until this thread's next run."""
        pixels = region.cut_out(frame, crop, len(self._input), self._border)
        self._input[:] = region.brightened(pixels) if brighten else pixels
        self._request.infer(share_outputs=True)
        return self._outputs

"""MediaPipe's pose pipeline on OpenVINO."""

from collections.abc import Iterable, Iterator

import numpy as np

from replab_vision.pose import networks, region
from replab_vision.pose.detections import DEFAULT_PENALTY
from replab_vision.pose.finder import Finder
from replab_vision.pose.people import Person, Subject
from replab_vision.pose.search import Search
from replab_vision.pose.tracker import Tracker
from replab_vision.video.frame import Frame

_PLACES_FOR_PEOPLE = 24


class OpenVinoEngine:
    def __init__(self, precision: str = "", threads: int = 1) -> None:
        precision = networks.choose_precision(precision)
        self.name = f"openvino-{precision}"
        self._finder = Finder(precision, threads)

    def track(
        self, frames: Iterable[Frame], subject: Subject | None = None, workers: int = 1
    ) -> Iterator[np.ndarray | None]:
        return Tracker(self._finder, subject).follow(frames, workers)

    def people(self, frame: Frame, penalty: str = DEFAULT_PENALTY) -> list[Person]:
        people = list(self._finder.people(frame, region.views(frame.geometry), [], penalty))
        for sighting in Search(self._finder).sweep(frame, _PLACES_FOR_PEOPLE):
            if sighting.is_sure and not any(person.has_body(sighting.points) for person in people):
                people.append(Person.seen(frame, sighting.points))
        return sorted(people, key=lambda person: person.box)

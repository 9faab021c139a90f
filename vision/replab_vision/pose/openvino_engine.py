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
        people = list(self._finder.people(frame, region.views(frame.geometry), known=[], penalty=penalty))
        sightings = Search(self._finder).sweep(frame, _PLACES_FOR_PEOPLE)
        for sighting in sorted(sightings, key=lambda sighting: -sighting.clarity):
            person = Person.seen(frame, sighting.points)
            # A poor fit to someone has their torso somewhere else, but still lies over them.
            if sighting.is_sure and not any(person.overlaps(clearer) for clearer in people):
                people.append(person)
        return sorted(people, key=lambda person: person.box)

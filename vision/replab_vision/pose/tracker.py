"""Following one person through a video. With nobody else in view, it takes the steps that MediaPipe takes."""

import numpy as np

from replab_vision.pose import region
from replab_vision.pose.finder import Finder
from replab_vision.pose.people import ALIKE, Person, Subject
from replab_vision.pose.skeleton import JOINT_COUNT
from replab_vision.pose.smoothing import Smoother
from replab_vision.video.frame import Frame

_LOOK_AROUND_EVERY = 64  # frames; a look costs as much as two or three of them
_CHECK_EVERY = 8
_MOST_OTHERS = 16


class Tracker:
    def __init__(self, finder: Finder, subject: Subject | None = None) -> None:
        self._finder = finder
        self._chosen = subject
        self._subject = subject.person if subject else None  # as last seen
        self._others = list(subject.others) if subject else []
        self._track: Smoother | None = None
        self._age = 0  # frames with a pose

    def step(self, frame: Frame) -> np.ndarray | None:
        """(33, 4) for the next frame, or None."""
        if self._chosen and frame.index == self._chosen.frame:
            self._hold_to_choice(self._chosen)
        if self._track is None:
            points = self._acquire(frame)
        else:
            points = self._finder.locate(frame, self._track.points[JOINT_COUNT:, :2])
        if points is None or (self._age % _CHECK_EVERY == 0 and not self._confirm(frame, points)):
            self._track = None
            return None
        if self._track is None:
            self._track = Smoother(points)
        else:
            self._track.add(points)
        self._age += 1
        return self._track.points[:JOINT_COUNT]

    def _acquire(self, frame: Frame) -> np.ndarray | None:
        whole, *parts = region.views(frame.geometry)
        if self._subject is None or not (self._others or self._chosen):
            proposals = self._finder.detect(frame, whole)
            return self._finder.locate(frame, proposals[0]) if proposals else None
        # In a crowd, faces are small, so closer views take turns with the one where the subject last was.
        near = region.view_of(self._subject.points[JOINT_COUNT, :2], 1.5 * self._subject.size)
        close = near if frame.index % 2 == 0 else parts[frame.index // 2 % len(parts)]
        people = self._finder.people(frame, [whole, close], [])
        subject = self._subject
        found = min(
            filter(self._may_be_subject, people), key=lambda person: person.cost(subject), default=None
        )
        return None if found is None else found.points

    def _may_be_subject(self, person: Person) -> bool:
        """After a cut everyone looks new, so only a likeness to someone else rules a person out."""
        assert self._subject
        cost = person.cost(self._subject)
        return not any(
            person.cost(other) < cost and person.unlikeness(other) < ALIKE for other in self._others
        )

    def _confirm(self, frame: Frame, points: np.ndarray) -> bool:
        """False if the track has slid onto someone else. Otherwise it notes how everyone looks now."""
        person = Person.seen(frame, points)
        if self._subject and person.unlikeness(self._subject) > ALIKE and not self._may_be_subject(person):
            return False
        self._subject = person
        looks, due = divmod(self._age, _LOOK_AROUND_EVERY)
        if due == 0:
            views = region.views(frame.geometry)
            for other in self._finder.people(frame, [views[looks % len(views)]], [person]):
                self._others = [known for known in self._others if other.cost(known) > 1][-_MOST_OTHERS:]
                self._others.append(other)
        return True

    def _hold_to_choice(self, chosen: Subject) -> None:
        if self._track and not chosen.person.has_body(self._track.points):
            self._track = None
        self._track = self._track or Smoother(chosen.person.points)
        self._subject, self._others = chosen.person, list(chosen.others)

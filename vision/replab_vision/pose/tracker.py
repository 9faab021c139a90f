"""Following one person through a video. With nobody else in view, it takes the steps that MediaPipe takes."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache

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
_MOST_AHEAD = 8  # frames from the pose that gives a crop to the frame that is cropped


@dataclass(frozen=True)
class _Started:
    """A frame that a worker is on, cropped by this track."""

    track: Smoother
    points: Future[np.ndarray | None]


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Kept, since each new thread loads the network again. A forked process needs a pool of its own."""
    return ThreadPoolExecutor(workers)


class Tracker:
    def __init__(self, finder: Finder, subject: Subject | None = None) -> None:
        self._finder = finder
        self._chosen = subject
        self._subject = subject.person if subject else None  # as last seen
        self._others = list(subject.others) if subject else []
        self._track: Smoother | None = None
        self._age = 0  # frames with a pose
        self._last_index = -1

    def follow(self, frames: Iterable[Frame], workers: int = 1) -> Iterator[np.ndarray | None]:
        """(33, 4) or None for each frame. They may be only some of a video's, in order.

        Several workers each take a frame before the last one's pose is known. They crop it by an earlier
        pose, which serves as well, since the crop moves slowly. The poses then differ a little
        with the number of workers, so those that are stored come from one.
        """
        if workers == 1:
            yield from map(self._step, frames)
            return
        waiting: deque[tuple[Frame, _Started | None]] = deque()
        pool = _pool(workers, os.getpid())
        try:
            for frame in frames:
                while waiting and (len(waiting) > workers or frame.index - waiting[0][0].index > _MOST_AHEAD):
                    yield self._step(*waiting.popleft())
                track = self._track
                started = track and _Started(track, pool.submit(self._finder.locate, frame, track.alignment))
                waiting.append((frame, started))
            while waiting:
                yield self._step(*waiting.popleft())
        finally:
            wait([started.points for _, started in waiting if started])

    def _step(self, frame: Frame, started: _Started | None = None) -> np.ndarray | None:
        passed, self._last_index = frame.index - self._last_index, frame.index
        if self._chosen and frame.index - passed < self._chosen.frame <= frame.index:
            self._hold_to_choice(self._chosen)
        if self._track is None:
            points = self._acquire(frame)
        elif started and started.track is self._track:
            points = started.points.result()
        else:
            points = self._finder.locate(frame, self._track.alignment)
        if points is None or (self._age % _CHECK_EVERY == 0 and not self._confirm(frame, points)):
            self._track = None
            return None
        if self._track is None:
            self._track = Smoother(points)
        else:
            self._track.add(points, passed)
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

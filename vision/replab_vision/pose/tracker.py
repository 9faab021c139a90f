"""Following one person through a video.

With one person in view, whose face shows, it takes the steps that MediaPipe takes. Where those find nobody,
or something that may be no person, the search takes over.
"""

import math
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from replab_vision.pose import region
from replab_vision.pose.crowd import Crowd
from replab_vision.pose.finder import Finder
from replab_vision.pose.people import Person, Subject
from replab_vision.pose.search import Search
from replab_vision.pose.sighting import Sighting
from replab_vision.pose.skeleton import JOINT_COUNT
from replab_vision.pose.smoothing import Smoother
from replab_vision.pose.trust import REACH, Trust
from replab_vision.video.frame import Frame

_LOOK_AROUND_EVERY = 64  # poses; a look costs as much as two or three of them
_CHECK_EVERY = 8  # poses
_MOST_AHEAD = 8  # frames from the pose that gives a crop to the frame that is cropped
_FACE_PATIENCE = 8  # frames without a face in each of which the detector runs, as in MediaPipe
_DETECT_EVERY = 3  # frames, after those. What that saves pays for the search
_DETECT_BESIDE_TRACK_EVERY = 16
_LONGEST_BLINK = 16  # frames without a pose, after which a track in the same place is a new one
_LARGER = 1.2  # times a stand-in's size, for someone to take its place
_CLOSE_VIEW = 1.5  # the side of the view around a lost subject, in body heights


@dataclass(eq=False)
class _Track:
    smoother: Smoother
    is_searched: bool  # the search found it, and not the detector in the whole frame
    last_index: int


@dataclass(frozen=True)
class _Started:
    """A frame that a worker is on, cropped by this track."""

    track: _Track
    sighting: Future[Sighting]


class _Waiting(NamedTuple):
    frame: Frame
    started: _Started | None


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Kept, since each new thread loads the network again. A forked process needs a pool of its own."""
    return ThreadPoolExecutor(workers)


class Tracker:
    def __init__(self, finder: Finder, subject: Subject | None = None) -> None:
        self._finder, self._search, self._trust = finder, Search(finder), Trust()
        self._chosen, self._crowd = subject, Crowd(subject)
        self._track: _Track | None = None
        self._last_track: _Track | None = None  # the current one, or else the one that was lost
        self._is_stand_in = False  # the subject was found by the search, and gives way to a larger face
        self._age = 0  # poses that were believed
        self._last_index: int | None = None
        self._face_tracked_at = self._detected_at = self._subject_seen_at = 0  # frame numbers

    def follow(self, frames: Iterable[Frame], workers: int = 1) -> Iterator[np.ndarray | None]:
        """(33, 4) or None for each frame, in order. The frames may be only some of a video's."""
        for frame, started in self._ahead(frames, workers):
            self._trust.add(frame.index, self._step(frame, started))
            yield from self._trust.settled()
        self._trust.start_over()
        yield from self._trust.settled()

    def _ahead(self, frames: Iterable[Frame], workers: int) -> Iterator[_Waiting]:
        """Several workers each take a frame before the last one's pose is known.

        They crop it by an earlier pose, which serves as well, since the crop moves slowly. The poses then
        differ a little with the number of workers, so those that are stored come from one.
        """
        if workers == 1:
            yield from (_Waiting(frame, None) for frame in frames)
            return
        waiting: deque[_Waiting] = deque()
        pool = _pool(workers, os.getpid())
        try:
            for frame in frames:
                while len(waiting) > workers:
                    yield waiting.popleft()
                while waiting and frame.index - waiting[0].frame.index > _MOST_AHEAD:
                    yield waiting.popleft()
                started = None
                if track := self._track:
                    crop = track.smoother.alignment
                    sighting = pool.submit(self._finder.locate, frame, crop, brighten=track.is_searched)
                    started = _Started(track, sighting)
                waiting.append(_Waiting(frame, started))
            while waiting:
                yield waiting.popleft()
        finally:
            wait([started.sighting for _, started in waiting if started])

    def _step(self, frame: Frame, started: _Started | None) -> np.ndarray | None:
        if self._last_index is None:  # the frames may start late in the video
            self._last_index, self._face_tracked_at = frame.index - 1, frame.index
        if self._chosen and self._last_index < self._chosen.frame <= frame.index:
            self._hold_to_choice(self._chosen)
        self._last_index = frame.index
        had_face_track = self._track is not None and not self._track.is_searched
        if self._track:
            self._advance(frame, self._track, started)
        if had_face_track:
            self._face_tracked_at = frame.index
        else:
            self._try_detector(frame)
        # The detector mostly finds a face again on the frame after a loss, and costs far less than a search.
        just_lost_face = had_face_track and self._track is None
        if not self._is_believed(frame) and not just_lost_face:
            self._try_search(frame)
        if self._is_believed(frame):
            self._watch_crowd(frame)
        return self._track.smoother.points[:JOINT_COUNT] if self._track else None

    def _is_believed(self, frame: Frame) -> bool:
        return self._track is not None and self._trust.holds_at(frame.index)

    def _advance(self, frame: Frame, track: _Track, started: _Started | None) -> None:
        if started and started.track is track:
            sighting = started.sighting.result()
        else:
            sighting = self._finder.locate(frame, track.smoother.alignment, brighten=track.is_searched)
        if not sighting.is_present:
            self._track = None
            return
        track.smoother.add(sighting.points, max(frame.index - track.last_index, 1))
        track.last_index = frame.index
        self._trust.weigh(frame.index, sighting)

    def _start(self, frame: Frame, sighting: Sighting, is_searched: bool) -> None:
        if not self._carries_on(frame, sighting):
            self._trust.start_over()
        self._track = self._last_track = _Track(Smoother(sighting.points), is_searched, frame.index)
        self._trust.weigh(frame.index, sighting)

    def _carries_on(self, frame: Frame, sighting: Sighting) -> bool:
        """Whether it is about where the last track was, a moment ago."""
        last = self._last_track
        if last is None or frame.index - last.last_index > _LONGEST_BLINK:
            return False
        last_hips, _ = last.smoother.alignment
        hips, top = sighting.alignment
        return math.dist(last_hips, hips) < math.dist(hips, top)

    def _is_detector_due(self, frame: Frame) -> bool:
        is_expected_back = self._track is None and self._crowd.subject is not None
        patience = REACH if is_expected_back else _FACE_PATIENCE
        if frame.index - self._face_tracked_at <= patience:
            return True
        if self._is_believed(frame) and not self._is_stand_in:
            return False
        every = _DETECT_BESIDE_TRACK_EVERY if self._track else _DETECT_EVERY
        return frame.index - self._detected_at >= every

    def _try_detector(self, frame: Frame) -> None:
        if not self._is_detector_due(frame):
            return
        self._detected_at = frame.index
        sighting = self._by_face(frame)
        if sighting is None:
            return
        if self._track and self._is_believed(frame) and not self._carries_on(frame, sighting):
            # The search has someone in another place.
            is_larger = math.dist(*sighting.alignment) > _LARGER * math.dist(*self._track.smoother.alignment)
            if not (self._is_stand_in and sighting.is_sure and is_larger):
                return
            self._crowd = Crowd()
        if sighting.is_sure:
            self._is_stand_in = False
        self._start(frame, sighting, is_searched=False)

    def _by_face(self, frame: Frame) -> Sighting | None:
        subject = self._crowd.subject
        is_among_others = bool(self._crowd.others or self._chosen)
        if subject is not None and is_among_others and not self._is_stand_in:
            return self._subject_in_crowd(frame, subject)
        whole, *_ = region.views(frame.geometry)
        faces = self._finder.detect(frame, whole)
        if not faces:
            return None
        sighting = self._finder.locate(frame, faces[0].alignment, face_logit=faces[0].logit)
        return sighting if sighting.is_present else None

    def _subject_in_crowd(self, frame: Frame, subject: Person) -> Sighting | None:
        """Faces are small there, so closer views take turns with the one where the subject last was."""
        whole, *parts = region.views(frame.geometry)
        if frame.index % 2 == 0:
            close = region.view_of(subject.hips, _CLOSE_VIEW * subject.size)
        else:
            close = parts[frame.index // 2 % len(parts)]
        people = self._finder.people(frame, [whole, close], known=[])
        candidates = [person for person in people if self._crowd.may_be_subject(person)]
        if not candidates:
            return None
        return people[min(candidates, key=lambda person: person.cost(subject))]

    def _try_search(self, frame: Frame) -> None:
        last = self._last_track
        last_seen = last.smoother.alignment if last and frame.index - last.last_index <= REACH else None
        for sighting in self._search.look(frame, last_seen):
            person = Person.seen(frame, sighting.points)
            if self._track and person.has_body(self._track.smoother.points):
                if sighting.is_sure:
                    self._trust.support(frame.index)
                    return
            elif (sighting.is_sure or not self._track) and self._may_take(frame, person):
                if not self._chosen and not self._crowd.resembles_subject(person):
                    self._is_stand_in = True
                self._start(frame, sighting, is_searched=True)
                if sighting.is_sure or self._is_believed(frame):
                    return

    def _may_take(self, frame: Frame, person: Person) -> bool:
        """The search also finds bystanders, so a subject who is briefly out of sight is waited for."""
        crowd = self._crowd
        if crowd.is_in_anothers_place(person) or not crowd.may_be_subject(person):
            return False
        has_own_subject = crowd.subject is not None and not self._is_stand_in
        has_just_left = has_own_subject and frame.index - self._subject_seen_at <= REACH
        if self._chosen or has_just_left:
            return crowd.resembles_subject(person)
        return True

    def _watch_crowd(self, frame: Frame) -> None:
        """Drop a track that has slid onto someone else. Otherwise note how everyone looks now."""
        assert self._track
        if self._age % _CHECK_EVERY == 0:
            person = Person.seen(frame, self._track.smoother.points)
            if self._crowd.is_someone_else(person):
                self._track = self._last_track = None
                return
            self._crowd.subject, self._subject_seen_at = person, frame.index
            self._search.restart()
            if self._age % _LOOK_AROUND_EVERY == 0:
                views = region.views(frame.geometry)
                view = views[self._age // _LOOK_AROUND_EVERY % len(views)]  # each in turn
                for other in self._finder.people(frame, [view], known=[person]):
                    self._crowd.note_other(other)
        self._age += 1

    def _hold_to_choice(self, chosen: Subject) -> None:
        if self._track is None or not chosen.person.has_body(self._track.smoother.points):
            self._trust.start_over()
            smoother = Smoother(chosen.person.points)
            self._track = self._last_track = _Track(smoother, is_searched=False, last_index=chosen.frame)
        self._trust.vouch(chosen.frame)
        self._crowd = Crowd(chosen)

"""Finding a person whom the face detector misses: small, dark, turned away or blurred.

The landmark network needs no face. It is started from anchors at likely places, and refines its own crop.
"""

import math
from collections.abc import Iterator
from itertools import cycle

import cv2
import numpy as np

from replab_vision.pose import region
from replab_vision.pose.anchors import ANCHORS
from replab_vision.pose.finder import Finder
from replab_vision.pose.places import Place, Places
from replab_vision.pose.sighting import FAIR, Sighting
from replab_vision.video.frame import Frame

_EAGER_LOOKS = 6  # on one frame after another, before the waits begin
_LOOKS_NEARBY = 2  # after a loss, only where the person was
_BACK_OFF = 1.4
_LONGEST_WAIT = 32  # frames
_VIEW = 1.6  # the detector's view, in sides of a place
_PROMISING = 0.33  # the clarity from which a crop is refined
_BEYOND_DOUBT = 0.75
_LEAST_GAIN = 0.03
_MOST_REFINEMENTS = 3
_HIP_SQUARE, _HIP_PIXELS = 0.6, 32  # its side, as a share of the way from the hips to the top of the head
_BLANK = 0.5  # grey levels


class Search:
    """For one video. It looks less and less often while it finds nobody."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._places: Places | None = None
        self._rare_anchors = cycle(ANCHORS[1:])
        self.restart()

    def restart(self) -> None:
        """Someone is there, so the next loss is worth a quick search."""
        self._looks, self._due = 0, 0.0

    def look(self, frame: Frame, last_seen: np.ndarray | None = None) -> Iterator[Sighting]:
        """Whoever may be a person, if a look is due. The alignment points `last_seen` come first."""
        if frame.index < self._due:
            return
        self._looks += 1
        late_looks = min(self._looks - _EAGER_LOOKS, _LONGEST_WAIT)  # capped, or the power would overflow
        self._due = frame.index + min(_BACK_OFF**late_looks, _LONGEST_WAIT)
        if last_seen is not None:
            hips, top = last_seen
            body_height = 2 * float(np.linalg.norm(top - hips))
            yield from self._visit(frame, Place(hips, body_height), [last_seen])
        if last_seen is None or self._looks > _LOOKS_NEARBY:
            is_eager = self._looks <= _EAGER_LOOKS and last_seen is None
            yield from self.sweep(frame, places=2 if is_eager else 1)

    def sweep(self, frame: Frame, places: int) -> Iterator[Sighting]:
        """Whoever may be a person in the likeliest places that have not been tried lately."""
        self._places = self._places or Places(frame.geometry)
        self._places.look_at(frame)
        for _ in range(places):
            if place := self._places.next_best():
                anchors = ANCHORS[0], next(self._rare_anchors)
                alignments = [place.centre + place.side * anchor for anchor in anchors]
                yield from self._visit(frame, place, alignments)

    def _visit(self, frame: Frame, place: Place, alignments: list[np.ndarray]) -> Iterator[Sighting]:
        # A face that was too small or dark in the whole frame tells which way up the person is.
        view = region.view_of(place.centre, _VIEW * place.side)
        faces = self._finder.detect(frame, view, brighten=True)[:1]
        starts = [(face.alignment, face.logit) for face in faces]
        starts += [(alignment, -np.inf) for alignment in alignments]
        results = []
        for alignment, face_logit in starts:
            first = self._finder.locate(frame, alignment, brighten=True, face_logit=face_logit)
            results.append(self._refined(frame, first))
            if _is_beyond_doubt(results[-1]):
                break
        # A start at the wrong angle can give a fair fit too, so only the best one counts.
        best = max(results, key=lambda found: (found.is_present, found.clarity))
        is_fair = best.is_sure or (best.is_present and best.clarity >= FAIR)
        if is_fair and not _stands_on_nothing(frame, best):
            yield best

    def _refined(self, frame: Frame, found: Sighting) -> Sighting:
        """The second stage. A person grows clearer from crop to crop, and a false alarm does not."""
        for _ in range(_MOST_REFINEMENTS):
            if found.clarity < _PROMISING:
                break
            again = self._finder.locate(frame, found.alignment, brighten=True, face_logit=found.face_logit)
            if _is_beyond_doubt(again) or again.clarity < found.clarity + _LEAST_GAIN:
                return again
            found = again
        return found


def _is_beyond_doubt(found: Sighting) -> bool:
    return found.is_present and (found.has_sure_face or found.clarity >= _BEYOND_DOUBT)


def _stands_on_nothing(frame: Frame, found: Sighting) -> bool:
    """Whether the picture is blank around the hips. The network imagines a body under a title's letters."""
    hips, top = found.alignment
    x, y = hips
    around_hips = region.square(x, y, side=_HIP_SQUARE * math.dist(hips, top), angle=0, pixels=_HIP_PIXELS)
    is_in_view = 0 <= x < frame.geometry.width and 0 <= y < frame.geometry.height
    pixels = region.cut_out(frame, around_hips, _HIP_PIXELS, cv2.BORDER_REPLICATE)
    return bool(is_in_view and pixels.std(axis=(0, 1)).max() < _BLANK)

"""Cuts a recording into sets, and counts each with its own action.

A pose model chooses one action for all that it is shown. So the recording is first cut wherever the shot
changes or its rhythm starts, stops or changes, and the model names each piece. Neighbours that belong
together are joined into parts, and each part is counted afresh.
"""

import math
from bisect import bisect, insort
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from replab_ml.counting.fusion import (
    SURE_OF_ACTION,
    Evidence,
    fuse,
    is_sure,
    same_tempo,
    scaled,
    usual_length,
)
from replab_ml.counting.result import PIXELS, POSES, Count, Footage, Set
from replab_ml.counting.scenes import SHORTEST_SHOT, scene_cuts
from replab_ml.methods.base import ClipInput, Model, Prediction, Predictions, Repetition
from replab_ml.methods.cadence.rhythm import Rhythm, find_rhythm
from replab_ml.motion.posture import postures
from replab_vision.pose.sequence import Joints, PoseSequence
from replab_vision.video.limits import USUAL_RATE

_REST_SECONDS = 2.5
_REST_CYCLES = 1.2  # a rest also outlasts this many repetitions
_NEARBY = 3  # repetitions on each side of a gap, which give the usual length there
_OVERLONG = 3  # times the usual length
_SHORTEST_PIECE = 2  # repetitions of the rhythm beside it
_FEWEST = 3  # repetitions that show an unnamed piece to be a set of its own
_CLEAR_RHYTHM = 0.45  # and its strength
_LIKELY = 0.4  # is sure enough of an action in what is known to be a workout
_NOTHING = Predictions(Prediction(0))


class _Span(NamedTuple):
    start: int
    stop: int


@dataclass(frozen=True)
class _Piece:
    span: _Span
    action: str | None
    repetitions: tuple[Repetition, ...]


class Workout:
    """With no `model`, the rhythm alone is counted."""

    def __init__(self, footage: Footage, model: Model | None) -> None:
        self._footage, self._model = footage, model
        self._body = footage.body if model else None
        self._whole = _Span(0, len(footage))
        self._readings: dict[_Span, Predictions] = {}
        self._rhythms: dict[_Span, Rhythm] = {}
        times = footage.timestamps
        self._times = np.arange(len(footage)) / USUAL_RATE if times is None else times

    def count(self, action: str | None = None) -> Count:
        """`action` is one that the model knows. Only its sets are counted then."""
        curve, sets = np.zeros(len(self._footage), np.float32), []
        for part in self._parts:
            counted, posed = self._count_part(part, action), self._posed(part, action)
            if POSES in counted.used and posed.curve is not None:
                curve[part.start : part.stop] = posed.curve
            else:
                curve[part.start : part.stop] = self._rhythm(part).curve
            for repetitions in self._between_rests(_without_rests(counted.repetitions)):
                if counted.action or not self._is_workout or _is_exercise(repetitions, posed):
                    sets.append(replace(counted, repetitions=repetitions))
        return Count.of(sets, curve, self._footage, action)

    @cached_property
    def _is_workout(self) -> bool:
        return len(self._parts) > 1 and any(is_sure(self._posed(part)) for part in self._parts)

    @cached_property
    def _parts(self) -> list[_Span]:
        """They cover the recording, each with one action. With no body to name, rests alone part the sets."""
        if self._body is None:
            return [self._whole]
        shots = scene_cuts(self._footage)
        spans = [_Span(*ends) for ends in pairwise(self._cuts(shots))]
        if len(spans) == 1:
            return [self._whole]
        pieces = [piece for piece in map(self._as_piece, spans) if piece is not None]
        bounds = [
            _bound(first, second, shots)
            for first, second in pairwise(pieces)
            if not self._belong_together(first, second)
        ]
        return [_Span(*ends) for ends in pairwise([0, *bounds, len(self._footage)])]

    def _cuts(self, shots: Sequence[int]) -> list[int]:
        """Rising frames from 0 to the end. A cut that would leave too short a piece is not made."""
        cuts = [0, len(self._footage)]

        def offer(frame: int, shortest: float) -> None:
            place = bisect(cuts, frame)
            if frame - cuts[place - 1] >= shortest and cuts[place] - frame >= shortest:
                insort(cuts, frame)

        for frame in shots:
            offer(frame, SHORTEST_SHOT)
        for stretch in self._rhythm(self._whole).stretches:
            shortest = _SHORTEST_PIECE * usual_length(stretch.repetitions)
            for run in self._between_rests(stretch.repetitions):
                offer(run[0].start, shortest)
                offer(run[-1].end, shortest)
            for frame in stretch.changes:
                offer(frame, shortest)
        return cuts

    def _as_piece(self, span: _Span) -> _Piece | None:
        """None unless these frames clearly hold a set."""
        posed = self._posed(span)
        if is_sure(posed, _LIKELY) and posed.count >= 2:
            return _Piece(span, posed.action, posed.repetitions)
        for stretch in self._rhythm(self._whole).stretches:
            overlaps = stretch.start < span.stop and span.start < stretch.end
            if overlaps and stretch.strength >= _CLEAR_RHYTHM:
                inside = [
                    each for each in stretch.repetitions if span.start <= each.start < each.end <= span.stop
                ]
                if len(inside) >= _FEWEST:
                    return _Piece(span, None, tuple(inside))
        return None

    def _belong_together(self, first: _Piece, second: _Piece) -> bool:
        if self._is_rest(first.repetitions, second.repetitions):
            return False
        if first.action and second.action:
            return first.action == second.action
        return same_tempo(first.repetitions, second.repetitions)

    def _count_part(self, part: _Span, asked: str | None) -> Set:
        rhythm, flow = self._rhythm(part), self._footage.flow
        if self._body is None:
            return Set(asked, rhythm.repetitions, (POSES if flow is None else PIXELS,))
        own, posed = self._posed(part), self._posed(part, asked)
        sure_enough = _LIKELY if self._is_workout else SURE_OF_ACTION
        named = own.action if is_sure(own, sure_enough) else None
        evidence = Evidence(posed, rhythm.stretches, self._body.found, flow)
        if asked is None or asked == named:
            return fuse(evidence, named)
        if self._is_workout and (named or not is_sure(posed, _LIKELY)):
            return Set(asked, (), ())  # this part is some other exercise
        sureness = posed.action_confidence
        likeness = 1.0 if sureness is None else min(sureness / SURE_OF_ACTION, 1)
        counted = fuse(evidence, asked)
        return Set(asked, scaled(counted.repetitions, likeness), counted.used)

    def _rhythm(self, span: _Span) -> Rhythm:
        """Of these frames alone, with repetitions in the whole recording's frame numbers."""
        if span not in self._rhythms:
            frames, footage = slice(*span), self._footage
            if footage.flow is not None:
                rhythm = find_rhythm(footage.flow[frames], box=footage.box)
            else:
                rhythm = find_rhythm(joints=self._joints[frames])
            self._rhythms[span] = rhythm.shifted(span.start)
        return self._rhythms[span]

    @cached_property
    def _joints(self) -> np.ndarray:
        poses = self._footage.poses
        if self._body is not None:  # angles, so that walking about does not outweigh a set
            return postures(self._body)[..., None]
        if poses is None:
            return np.zeros((0, 1, 2))
        return poses.positions if isinstance(poses, Joints) else poses.landmarks[..., :2]

    def _posed(self, span: _Span, action: str | None = None) -> Prediction:
        """The model's answer for these frames alone, in the whole recording's frame numbers."""
        if span not in self._readings:
            self._readings[span] = self._read(span)
        answers = self._readings[span]
        answer = answers.by_action.get(action or "", answers.blind)
        numbers = range(span.start, span.stop)
        return replace(answer, repetitions=tuple(each.renumbered(numbers) for each in answer.repetitions))

    def _read(self, span: _Span) -> Predictions:
        if self._model is None or self._body is None:
            return _NOTHING
        poses = _cut(self._body, slice(*span))
        return self._model.predict(ClipInput(poses)) if poses.found.any() else _NOTHING

    def _is_rest(self, before: Sequence[Repetition], after: Sequence[Repetition]) -> bool:
        start, end = before[-1].end, after[0].start
        is_long = end - start > _REST_CYCLES * usual_length([*before[-_NEARBY:], *after[:_NEARBY]])
        return is_long and self._times[end] - self._times[start] >= _REST_SECONDS

    def _between_rests(self, repetitions: Sequence[Repetition]) -> list[tuple[Repetition, ...]]:
        """A lone repetition is no set, so it stays with its neighbours."""
        cuts = [0]
        for index in range(2, len(repetitions) - 1):
            before, after = repetitions[max(index - _NEARBY, 0) : index], repetitions[index : index + _NEARBY]
            if index - cuts[-1] >= 2 and self._is_rest(before, after):
                cuts.append(index)
        spans = pairwise([*cuts, len(repetitions)])
        return [tuple(repetitions[start:end]) for start, end in spans if end > start]


def _bound(first: _Piece, second: _Piece, shots: Sequence[int]) -> int:
    """The change of shot nearest to halfway between two pieces, or else halfway between their repetitions."""
    last, following = first.repetitions[-1].end, second.repetitions[0].start
    halfway = (last + following + 1) // 2
    between = [frame for frame in shots if last <= frame <= following]
    return min(between, key=lambda frame: abs(frame - halfway), default=halfway)


def _without_rests(repetitions: Sequence[Repetition]) -> Sequence[Repetition]:
    """Shortens any that ran on into a rest, to about the usual time on each side of its turn."""
    if len(repetitions) < _FEWEST:
        return repetitions
    usual, shortened = usual_length(repetitions), []
    for each in repetitions:
        if each.end - each.start > _OVERLONG * usual and each.pose1 is not None and each.pose2 is not None:
            turn, reach = max(each.pose1, each.pose2), math.ceil(0.75 * usual)
            start, end = max(each.start, turn - reach), min(each.end, turn + reach)
            pose1, pose2 = max(each.pose1, start), max(each.pose2, start)  # the one at the start moves along
            each = Repetition(start, end, pose1, pose2, each.confidence)
        shortened.append(each)
    return shortened


def _is_exercise(repetitions: Sequence[Repetition], posed: Prediction) -> bool:
    """Of an unnamed set in a workout. Walking about has a rhythm too, and the poses tell it apart."""
    start, end = repetitions[0].start, repetitions[-1].end
    confirmed = [each for each in posed.repetitions if start <= (each.start + each.end) / 2 <= end]
    return len(confirmed) >= max(_FEWEST, len(repetitions) / 2)


def _cut(poses: PoseSequence, frames: slice) -> PoseSequence:
    visibility, times = (
        None if each is None else each[frames] for each in (poses.visibility, poses.timestamps)
    )
    return replace(poses, landmarks=poses.landmarks[frames], visibility=visibility, timestamps=times)

"""Cuts a recording into sets, and counts each with its own action.

A pose model chooses one action for all that it is shown. So the recording is first cut wherever its rhythm
starts, stops or changes, and the model names each piece. Neighbours that belong together are joined into
parts, and each part is counted afresh.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from replab_ml.counting.fusion import (
    SURE_OF_ACTION,
    Evidence,
    fuse,
    is_sure,
    mean_confidence,
    same_tempo,
    scaled,
    usual_length,
)
from replab_ml.counting.result import PIXELS, POSES, Count, Footage, Set
from replab_ml.methods.base import ClipInput, Model, Prediction, Predictions, Repetition
from replab_ml.methods.cadence.rhythm import Rhythm, Stretch, find_rhythm
from replab_vision.pose.sequence import Joints, PoseSequence
from replab_vision.video.limits import USUAL_RATE

_REST_SECONDS = 2.5
_REST_CYCLES = 1.2  # a rest also outlasts this many repetitions
_SHORTEST_PIECE = 2  # repetitions of the rhythm beside it
_FEWEST = 3  # repetitions that show a piece to be a set of its own
_CLEAR_RHYTHM = 0.45  # the strength of an unnamed piece that is a set of its own
_CLEAR_SET = 0.55  # the confidence of a named one
_LIKELY = SURE_OF_ACTION / 2  # for a part of a workout to be the action that a person asked for
_NOTHING = Predictions(Prediction(0))


@dataclass(frozen=True)
class _Piece:
    start: int
    end: int
    action: str | None
    repetitions: tuple[Repetition, ...]


class Workout:
    """With no `model`, the rhythm alone is counted."""

    def __init__(self, footage: Footage, model: Model | None) -> None:
        self._footage, self._model = footage, model
        self._body = footage.body if model else None
        self._read: dict[tuple[int, int], Predictions] = {}
        self._times = footage.timestamps
        if self._times is None:
            self._times = np.arange(len(footage)) / USUAL_RATE

    def count(self, action: str | None = None) -> Count:
        """`action` is one that the model knows. Only its sets are counted then."""
        curve, sets = self._rhythm.curve.copy(), []
        for start, end in self._parts:
            counted = self._count_part(start, end, action)
            posed = self._posed(start, end, action)
            if POSES in counted.used and posed.curve is not None:
                curve[start:end] = posed.curve
            sets += [(counted, posed, each) for each in self._between_rests(counted.repetitions)]
        has_names = action is None and any(counted.action for counted, _, _ in sets)
        kept = [
            replace(counted, repetitions=repetitions)
            for counted, posed, repetitions in sets
            if counted.action or not has_names or self._is_exercise(repetitions, posed)
        ]
        return Count.of(kept, curve, self._footage, action)

    @cached_property
    def _rhythm(self) -> Rhythm:
        flow, poses = self._footage.flow, self._footage.poses
        if flow is not None:
            return find_rhythm(flow, box=self._footage.box)
        if isinstance(poses, Joints):
            return find_rhythm(joints=poses.positions)
        if self._footage.body is not None:
            return find_rhythm(joints=self._footage.body.landmarks[..., :2])
        return Rhythm([], np.full(len(self._footage), 0.5, np.float32))

    @cached_property
    def _parts(self) -> list[tuple[int, int]]:
        """Spans that cover the recording, each with one action."""
        spans = list(pairwise(self._cuts()))
        pieces = [piece for span in spans if len(spans) > 1 and (piece := self._as_piece(*span))]
        cuts = [(a.end + b.start) // 2 for a, b in pairwise(pieces) if not self._belong_together(a, b)]
        return list(pairwise([0, *cuts, len(self._footage)]))

    def _cuts(self) -> list[int]:
        cuts, length = [0], len(self._footage)
        for stretch in self._rhythm.stretches:
            shortest = _SHORTEST_PIECE * usual_length(stretch.repetitions)
            runs = self._between_rests(stretch.repetitions)
            ends = [frame for run in runs for frame in (run[0].start, run[-1].end)]
            for frame in sorted({*ends, *stretch.changes}):
                if frame - cuts[-1] >= shortest and length - frame >= shortest:
                    cuts.append(frame)
        return [*cuts, length]

    def _as_piece(self, start: int, end: int) -> _Piece | None:
        """None unless these frames clearly hold a set."""
        posed = self._posed(start, end)
        if is_sure(posed) and posed.count >= 2 and mean_confidence(posed.repetitions) >= _CLEAR_SET:
            return _Piece(
                posed.repetitions[0].start, posed.repetitions[-1].end, posed.action, posed.repetitions
            )
        for stretch in self._stretches(start, end):
            if stretch.strength >= _CLEAR_RHYTHM and len(stretch.repetitions) >= _FEWEST:
                return _Piece(stretch.start, stretch.end, None, stretch.repetitions)
        return None

    def _belong_together(self, first: _Piece, second: _Piece) -> bool:
        if self._is_rest(first.repetitions, second.repetitions):
            return False
        if first.action and second.action:
            return first.action == second.action
        return same_tempo(first.repetitions, second.repetitions)

    def _count_part(self, start: int, end: int, action: str | None) -> Set:
        stretches, flow = self._stretches(start, end), self._footage.flow
        if self._body is None:
            repetitions = tuple(each for stretch in stretches for each in stretch.repetitions)
            return Set(action, repetitions, (POSES if flow is None else PIXELS,))
        posed, own = self._posed(start, end, action), self._posed(start, end)
        if action is None:
            return fuse(Evidence(posed, stretches, self._body.found, flow))
        likeness = 1.0 if posed.action_confidence is None else posed.action_confidence
        is_another = own.action != action and (is_sure(own) or likeness < _LIKELY)
        if is_another and len(self._parts) > 1:
            return Set(action, (), ())
        counted = fuse(Evidence(replace(posed, action=action), stretches, self._body.found, flow), told=True)
        return replace(counted, repetitions=scaled(counted.repetitions, min(likeness / SURE_OF_ACTION, 1)))

    def _is_exercise(self, repetitions: Sequence[Repetition], posed: Prediction) -> bool:
        """Of an unnamed set in a workout. Walking about has a rhythm too, and the poses tell it apart."""
        start, end = repetitions[0].start, repetitions[-1].end
        confirmed = [each for each in posed.repetitions if start <= (each.start + each.end) / 2 <= end]
        return len(confirmed) >= max(_FEWEST, len(repetitions) / 2)

    def _stretches(self, start: int, end: int) -> list[Stretch]:
        """The rhythm's, with only the repetitions that lie mostly in these frames, clipped to them."""
        stretches = []
        for stretch in self._rhythm.stretches:
            if stretch.end > start and stretch.start < end:
                inside = [each for each in stretch.repetitions if start < (each.pose2 or 0) < end - 1]
                clipped = tuple(
                    replace(
                        each,
                        start=max(each.start, start),
                        pose1=max(each.start, start),
                        end=min(each.end, end - 1),
                    )
                    for each in inside
                )
                if len(clipped) >= 2:
                    stretches.append(replace(stretch, repetitions=clipped))
        return stretches

    def _posed(self, start: int, end: int, action: str | None = None) -> Prediction:
        """The model's answer for these frames alone, in the whole recording's frame numbers."""
        if (start, end) not in self._read:
            poses = None if self._body is None else _cut(self._body, start, end)
            can_read = self._model is not None and poses is not None and poses.found.any()
            self._read[start, end] = (
                self._model.predict(ClipInput(poses)) if self._model and can_read else _NOTHING
            )
        answers = self._read[start, end]
        answer = answers.by_action.get(action or "", answers.blind)
        return replace(
            answer, repetitions=tuple(each.renumbered(range(start, end)) for each in answer.repetitions)
        )

    def _is_rest(self, before: Sequence[Repetition], after: Sequence[Repetition]) -> bool:
        assert self._times is not None
        start, end = before[-1].end, after[0].start
        is_long = end - start > _REST_CYCLES * usual_length([*before[-3:], *after[:3]])
        return is_long and self._times[end] - self._times[start] >= _REST_SECONDS

    def _between_rests(self, repetitions: Sequence[Repetition]) -> list[tuple[Repetition, ...]]:
        """A lone repetition is no set, so it stays with its neighbours."""
        cuts = [0]
        for index in range(2, len(repetitions) - 1):
            before, after = repetitions[max(index - 3, 0) : index], repetitions[index : index + 3]
            if index - cuts[-1] >= 2 and self._is_rest(before, after):
                cuts.append(index)
        spans = pairwise([*cuts, len(repetitions)])
        return [tuple(repetitions[start:end]) for start, end in spans if end > start]


def _cut(poses: PoseSequence, start: int, end: int) -> PoseSequence:
    visibility, times = (
        None if each is None else each[start:end] for each in (poses.visibility, poses.timestamps)
    )
    return replace(poses, landmarks=poses.landmarks[start:end], visibility=visibility, timestamps=times)

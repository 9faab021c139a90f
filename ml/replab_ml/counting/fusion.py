"""One action's repetitions, from what a pose model and the pixels each make of the same frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from replab_ml.counting.result import PIXELS, POSES, Set
from replab_ml.methods.base import Prediction, Repetition
from replab_ml.methods.cadence.rhythm import Stretch
from replab_ml.methods.cadence.visibility import is_visible
from replab_vision.flow.sequence import Flow

SURE_OF_ACTION = 0.6
_CLEAR_POSES = 0.7  # the repetitions' mean confidence
_CLEAR_PIXELS = 0.5  # a stretch's strength
_STEADY_PIXELS = 0.55  # a stretch this regular holds no getting ready
_FAINT_PIXELS = 0.3
_SAME_TEMPO = 1.4  # times as long or short
_TAKEN = 0.35  # of a cycle: the poses have counted it if their repetitions cover this much
_LOST = 0.6  # of a cycle: with fewer poses than this, the track was lost
_AS_CLEAR = 0.8  # of the confidence of the cycles that the poses counted too
_UNCONFIRMED = 0.8  # what is left of a confidence where the other source sees nothing


@dataclass(frozen=True, eq=False)
class Evidence:
    """Every frame number in it counts from the start of the whole file."""

    posed: Prediction  # the pose model's answer
    stretches: Sequence[Stretch]  # of the pixels
    found: np.ndarray  # (frames,) bool: where there is a pose
    flow: Flow | None


def is_sure(posed: Prediction, least: float = SURE_OF_ACTION) -> bool:
    """Whether a pose model's name for the action can be passed on."""
    sureness = posed.action_confidence
    return bool(posed.action and posed.repetitions) and (sureness is None or sureness >= least)


def mean_confidence(repetitions: Sequence[Repetition]) -> float:
    confidences = [1.0 if each.confidence is None else each.confidence for each in repetitions]
    return float(np.mean(confidences)) if confidences else 0.0


def usual_length(repetitions: Sequence[Repetition]) -> float:
    return float(np.median([each.end - each.start for each in repetitions]))


def same_tempo(first: Sequence[Repetition], second: Sequence[Repetition]) -> bool:
    return abs(np.log(usual_length(first) / usual_length(second))) < np.log(_SAME_TEMPO)


def fuse(evidence: Evidence, action: str | None) -> Set:
    """`action` is the pose model's, if it is to be believed. The result may hold rests, or no repetition."""
    posed = evidence.posed.repetitions
    if evidence.flow is None:
        return Set(action, posed, (POSES,))
    seen = tuple(each for stretch in evidence.stretches for each in stretch.repetitions)
    are_poses_clear = mean_confidence(posed) >= _CLEAR_POSES
    if not seen:
        if action or (are_poses_clear and is_visible(evidence.flow, posed, box=None)):
            return Set(action, scaled(posed, _UNCONFIRMED), (POSES,))
        return Set(None, (), ())
    strength = max(evidence.stretches, key=lambda stretch: stretch.evidence).strength
    agreement = _agreement(len(posed), len(seen))
    if _poses_lead(evidence.posed, len(seen), strength, is_named=action is not None):
        missed = [each for stretch in evidence.stretches for each in _missed(posed, stretch, evidence.found)]
        merged = sorted([*posed, *missed], key=lambda each: each.start)
        return Set(action, scaled(merged, agreement), (POSES, PIXELS))
    if action and posed and same_tempo(posed, seen):
        return Set(action, scaled(_posed_like(seen, posed), agreement), (POSES, PIXELS))
    return Set(None, scaled(seen, agreement if are_poses_clear else 1), (PIXELS,))


def scaled(repetitions: Sequence[Repetition], factor: float) -> tuple[Repetition, ...]:
    return tuple(
        each if each.confidence is None else replace(each, confidence=each.confidence * factor)
        for each in repetitions
    )


def _poses_lead(posed: Prediction, seen: int, strength: float, is_named: bool) -> bool:
    """Poses know an exercise from getting ready for it. Pixels count any other movement better."""
    if not posed.repetitions:
        return False
    is_clear = mean_confidence(posed.repetitions) >= _CLEAR_POSES
    if is_named:
        return is_clear or strength < _CLEAR_PIXELS
    has_most_cycles = 2 * posed.count > seen
    strength_to_overrule = _CLEAR_PIXELS if posed.action else _FAINT_PIXELS
    return is_clear and has_most_cycles and strength < strength_to_overrule


def _agreement(first: int, second: int) -> float:
    """1 for counts within one of each other, falling to a half."""
    return 0.5 + 0.5 * min((min(first, second) + 1) / max(first, second), 1)


def _missed(posed: Sequence[Repetition], stretch: Stretch, found: np.ndarray) -> list[Repetition]:
    """The stretch's cycles that the poses lack: where the track was lost, or in a steady set."""
    if not same_tempo(posed, stretch.repetitions):
        return []
    taken = np.zeros(len(found), bool)
    for each in posed:
        taken[each.start : each.end] = True
    cycles = _posed_like(_in_step(stretch.repetitions, posed), posed)
    counted = [each for each in cycles if taken[each.start : each.end].mean() >= _TAKEN]
    if not counted:
        return []
    least = _AS_CLEAR * float(np.median([each.confidence or 0 for each in counted]))
    missed = []
    for each in cycles:
        frames, turn = slice(each.start, each.end), max(each.pose1 or 0, each.pose2 or 0)
        if taken[frames].mean() >= _TAKEN or taken[turn]:
            continue
        is_in_set = counted[0].start < each.start < counted[-1].start or stretch.strength >= _STEADY_PIXELS
        is_lost = found[frames].mean() < _LOST
        confidence = each.confidence or 0
        if (is_lost and confidence >= least / 2) or (is_in_set and confidence >= least):
            # It gives way at both ends to the repetitions that the poses counted.
            start = each.start + int(taken[each.start : turn].sum())
            end = each.end - int(taken[turn : each.end].sum())
            if start < turn and not taken[start:end].any():
                pose1, pose2 = (start, turn) if each.pose2 == turn else (turn, start)
                missed.append(Repetition(start, end, pose1, pose2, confidence * _UNCONFIRMED))
    return missed


def _posed_like(cycles: Sequence[Repetition], posed: Sequence[Repetition]) -> list[Repetition]:
    """Pixels call the start of a cycle pose I. The poses know which of its two ends that really is."""
    if not cycles or _starts_match(cycles, np.sort([each.pose1 or 0 for each in posed])):
        return list(cycles)
    return [replace(each, pose1=each.pose2, pose2=each.pose1) for each in cycles]


def _in_step(cycles: Sequence[Repetition], posed: Sequence[Repetition]) -> Sequence[Repetition]:
    """The same movement, cut where the poses' repetitions start."""
    if _starts_match(cycles, np.array([each.start for each in posed])):
        return cycles
    # From each cycle's turn to the next one's, so that the bound between the two becomes the turn.
    return [
        Repetition(
            start=first.pose2,
            end=second.pose2,
            pose1=first.pose2,
            pose2=first.end,
            confidence=mean_confidence([first, second]),
        )
        for first, second in pairwise(cycles)
        if first.end == second.start and first.pose2 and second.pose2
    ]


def _starts_match(cycles: Sequence[Repetition], marks: np.ndarray) -> bool:
    """Whether these rising frames lie at the cycles' starts more often than at their turns."""

    def matches(frames: list[int]) -> int:
        after = np.searchsorted(marks, frames).clip(0, len(marks) - 1)
        before = (after - 1).clip(0)
        distances = np.minimum(np.abs(marks[after] - frames), np.abs(marks[before] - frames))
        return int((distances < usual_length(cycles) / 4).sum())

    return matches([each.start for each in cycles]) >= matches([each.pose2 or 0 for each in cycles])

"""From the repetitions that a model or a search finds to the marks that it proposes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from replab_datasets.labels import BOUNDS, MarkKind
from replab_ml.methods.base import Repetition

DOUBTFUL_BELOW = 0.5
MOST_CONFIDENCE_IN_A_GAP = 0.25  # for a repetition with a mark on a frame where no pose was found


def _places(repetition: Repetition) -> list[tuple[MarkKind, int]]:
    frames = {
        MarkKind.POSE1: repetition.pose1,
        MarkKind.POSE2: repetition.pose2,
        MarkKind.START: repetition.start,
        MarkKind.END: repetition.end,
    }
    return [(kind, int(frame)) for kind, frame in frames.items() if frame is not None]


def _confidence(repetition: Repetition) -> float:
    return 1.0 if repetition.confidence is None else repetition.confidence


def doubting_gaps(repetitions: Iterable[Repetition], found: np.ndarray | None) -> list[Repetition]:
    """Lowers the confidence of each repetition that has a mark on a frame with no pose.

    `found` says for each frame whether it has a pose. It is None where poses played no part.
    """

    def is_unseen(repetition: Repetition) -> bool:
        if found is None:
            return False
        return not all(frame < len(found) and found[frame] for _, frame in _places(repetition))

    return [
        replace(one, confidence=min(_confidence(one), MOST_CONFIDENCE_IN_A_GAP)) if is_unseen(one) else one
        for one in repetitions
    ]


def within(repetitions: Iterable[Repetition], frame_count: int) -> list[Repetition]:
    """Cut to the clip, since imported poses may run on past the end of its video."""
    last = frame_count - 1

    def kept(frame: int | None) -> int | None:
        return frame if frame is not None and frame <= last else None

    return [
        replace(one, end=min(one.end, last), pose1=kept(one.pose1), pose2=kept(one.pose2))
        for one in repetitions
        if one.start < last
    ]


def certainty_of(repetitions: Sequence[Repetition]) -> float:
    """From 0 to 1. One doubtful repetition is enough to need a person, so the worst weighs half."""
    confidences = [_confidence(one) for one in repetitions] or [0.0]
    return (min(confidences) + fmean(confidences)) / 2


def proposed_marks(repetitions: Iterable[Repetition]) -> list[dict[str, Any]]:
    """A frame gets at most one pose and one bound, so a start takes the place of the end before it."""
    by_slot = {}
    for one in repetitions:
        doubtful = bool(_confidence(one) < DOUBTFUL_BELOW)
        for kind, frame in _places(one):
            by_slot[frame, kind in BOUNDS] = {"kind": kind, "frame": frame, "doubtful": doubtful}
    return list(by_slot.values())

"""Marks that are proposed with no trained model: from one marked repetition, or from a box."""

from collections.abc import Sequence
from typing import Any, cast

from replab_annotator.proposals import doubting_gaps, proposed_marks, within
from replab_annotator.services import tracks
from replab_annotator.services.policy import policy_of
from replab_annotator.services.suggestions import offer, suggested_on
from replab_core.errors import UserError
from replab_datasets.labels import BOUNDS, Labels, Mark, MarkKind
from replab_datasets.models import Clip
from replab_ml.motion.pixels import Pixels, repetitions_in
from replab_ml.motion.repeats import find_the_rest

SEARCH = "find-the-rest"  # the model that its marks record
IN_BOX = "cadence"  # the model that marks found in a box record


def find_like(
    clip: Clip, marks: Sequence[Mark], near: int = 0, box: Sequence[float] | None = None
) -> dict[str, Any]:
    """Suggestions from the marked repetition nearest to frame `near`, which is given back as `example`."""
    example = _example(Labels.from_marks(marks), near)
    cycle = (example[MarkKind.START], example[MarkKind.END]) if MarkKind.START in example else None
    pose1, pose2 = example.get(MarkKind.POSE1), example.get(MarkKind.POSE2)
    if cycle is None and (pose1 is None or pose2 is None):
        raise UserError("Mark one repetition first: its start and end, or its pose I and pose II.")
    moving = tracks.followed(clip, box)
    repetitions = find_the_rest(moving, cycle=cycle, pose1=pose1, pose2=pose2)
    found = proposed_marks(doubting_gaps(within(repetitions, clip.frame_count), moving.found))
    if pose1 is None and pose2 is None:
        # Without a marked pose there is no telling which of the two is pose I.
        found = [mark for mark in found if mark["kind"] in BOUNDS]
    used = [{"kind": kind, "frame": frame} for kind, frame in example.items()]
    return offer("ready", model=SEARCH, marks=found, example=used)


def find_in_box(clip: Clip, box: Sequence[float]) -> dict[str, Any]:
    """Whatever repeats in this part of the picture. Unlike `find_like`, it is off where suggestions are."""
    if not Clip.objects.filter(suggested_on(policy_of(clip.dataset)), pk=clip.pk).exists():
        return offer("off")
    pixels = cast(Pixels, tracks.followed(clip, box))
    return offer("ready", model=IN_BOX, marks=proposed_marks(repetitions_in(pixels)))


def _example(labels: Labels, near: int) -> dict[MarkKind, int]:
    """The nearest cycle with the poses in it, or else the nearest pose I and the pose II next to that."""

    def distance(cycle: tuple[int, int]) -> int:
        start, end = cycle
        return max(start - near, near - (end - 1), 0)

    example: dict[MarkKind, int] = {}
    poses = {MarkKind.POSE1: labels.pose1, MarkKind.POSE2: labels.pose2}
    if labels.cycles:
        start, end = min(labels.cycles, key=distance)
        example = {MarkKind.START: start, MarkKind.END: end}
        for kind, frames in poses.items():
            if inside := [frame for frame in frames if start <= frame <= end]:
                example[kind] = inside[0]
    elif labels.pose1 and labels.pose2:
        first = min(labels.pose1, key=lambda frame: abs(frame - near))
        second = min(labels.pose2, key=lambda frame: abs(frame - first))
        example = {MarkKind.POSE1: first, MarkKind.POSE2: second}
    return example

"""What can be seen in one clip alone. Each check gives (code, message) pairs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from replab_datasets.audit.clip_facts import ClipFacts
from replab_datasets.formats.writing.pairing import in_turn, lone_bounds
from replab_datasets.labels import Labels, has_pose_marks
from replab_datasets.records import Source, Split
from replab_vision.video.limits import USUAL_RATE

LONG_GAP_SECONDS = 2

Findings = Iterator[tuple[str, str]]


def check_clip(facts: ClipFacts) -> Findings:
    clip = facts.clip
    if clip.labels:
        yield from _pose_marks(clip.labels)
        yield from _cycles(clip.labels)
        yield from _count(clip.labels, clip.split)
        yield from _past_end(clip.labels, facts.frame_count)
    elif clip.key_poses:
        yield "key-poses-without-labels", f"It has {facts.key_pose_count} key poses, and no row or labels."
    if clip.source:
        yield from _spans(clip.source)
    if not clip.action and clip.labels:
        yield "no-action", "It has labels but no action."
    yield from _poses(facts)


def _pose_marks(labels: Labels) -> Findings:
    first, second = labels.pose1, labels.pose2
    if len(first) != len(second):
        yield "unpaired-mark", f"It has {len(first)} marks of pose I and {len(second)} of pose II."
    if abs(len(first) - len(second)) > 1:
        return  # With marks missing, the others cannot be expected to take turns.
    step_back = _step_back(in_turn(first, second))
    if step_back and _step_back(in_turn(second, first)):  # a clip may begin in either pose
        before, after = step_back
        yield "marks-out-of-order", f"Taking pose I and II in turn, frame {after} follows {before}."


def _step_back(frames: Sequence[int]) -> tuple[int, int] | None:
    """The first two neighbours that are in falling order."""
    return next(((before, after) for before, after in pairwise(frames) if after < before), None)


def _cycles(labels: Labels) -> Findings:
    if lone := lone_bounds(labels):
        yield "unpaired-mark", f"The cycle {lone[0].kind} on frame {lone[0].frame} belongs to no cycle."
    cycles = labels.cycles
    if backwards := [(start, end) for start, end in cycles if end < start]:
        yield "marks-out-of-order", "A cycle starts on frame {} and ends on frame {}.".format(*backwards[0])
    elif step_back := _step_back([start for start, _ in cycles]):
        before, after = step_back
        yield "marks-out-of-order", f"The cycle from frame {after} follows the one from {before}."
    if empty := [start for start, end in cycles if start == end]:
        yield "empty-cycle", f"Cycles of length 0: {len(empty)}, the first on frame {empty[0]}."
    forwards = sorted((start, end) for start, end in cycles if start < end)
    for (start, end), (next_start, next_end) in pairwise(forwards):
        if next_start < end:
            yield "overlapping-cycles", f"The cycles {start}–{end} and {next_start}–{next_end} overlap."
            break


def _count(labels: Labels, split: Split) -> Findings:
    if labels.count is None:
        if split is Split.TEST or not has_pose_marks(labels):
            yield "no-count", "It has no count and no cycles."
    elif labels.cycles and labels.count != len(labels.cycles):
        yield "count-mismatch", f"Its count is {labels.count}, and it has {len(labels.cycles)} cycles."
    elif labels.count == 0:
        yield "zero-count", "Its count is 0."


def _past_end(labels: Labels, frame_count: int) -> Findings:
    if not frame_count:
        return
    # Published cycles stop short of their end, so the last may end one past the last frame.
    frames = (*labels.pose1, *labels.pose2, *(max(start, end - 1) for start, end in labels.cycles))
    if late := [frame for frame in frames if frame >= frame_count]:
        yield "mark-past-end", f"Its labels reach frame {max(late)}, and its last frame is {frame_count - 1}."


def _spans(source: Source) -> Findings:
    if source.kinetics_span and source.repetition_span:
        (opens, closes), (start, end) = source.kinetics_span, source.repetition_span
        if (over := max(opens - start, end - closes)) > 0:
            yield (
                "span-outside-window",
                f"Its span overruns the window {opens:g}–{closes:g} s by {over:.2g} s.",
            )


def _poses(facts: ClipFacts) -> Findings:
    coverage = facts.coverage
    if coverage is None:
        return
    if not coverage.found:
        nobody = f"Nobody was found in any of its {coverage.frames:,} frames."
        yield "empty-poses", nobody if coverage.frames else "Its pose sequence has no frames."
    elif coverage.gap_length >= LONG_GAP_SECONDS * (facts.rate or USUAL_RATE):
        yield (
            "pose-gap",
            f"It has no pose for {coverage.gap_length:,} frames from frame {coverage.gap_start}.",
        )

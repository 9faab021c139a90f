"""The audit's checks that ask the shipped model: about the action, the two poses, and the repetitions."""

from collections.abc import Iterator, Sequence

import numpy as np

from replab_core.progress import Progress
from replab_datasets.audit.codes import Found
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord
from replab_ml.counting import Counter, load_counter
from replab_ml.opinions import Opinion, Reading, opinion_of
from replab_vision.pose.sequence import KeyPoses, PoseSequence

# The model's curve is 1 in pose I and 0 in pose II. A contrast is its value at pose I less that at pose II.
SWAPPED_BELOW = -0.4
ALIKE_WITHIN = 0.1
CLEAR_SWING = 0.6  # a curve that swings less says nothing about where its marks lie
FAR_BY_REPETITIONS, FAR_BY_SHARE = 3, 0.5
MIN_FOUND = 0.8  # of the frames: with fewer poses, a low count is the poses' fault
UNLIKE_BELOW = 0.15  # a clip's likeness to its own action
NOTHING_LIKE = 0.05  # the same, where the model has no better name for it
OTHER_ACTION_ABOVE = 0.3  # its likeness to another one
CLEAR_REPETITION = 0.5  # the model's confidence in it
CLEAR_SHARE = 0.75  # of the repetitions, for a whole reading to be clear
MISSED_REPETITIONS, MISSED_SHARE = 2, 0.2  # one more at an end is often a matter of taste
_NAMED = 3  # stretches in one finding

_Finding = tuple[str, str]  # its code and its message


def check_labels(clips: Sequence[ClipRecord], progress: Progress) -> Iterator[Found]:
    for position, clip in enumerate(clips):
        if clip.key_poses or clip.poses:
            progress(position / len(clips), "Asking the model")
            yield from (Found(position, code, message) for code, message in _check(clip, load_counter()))


def _check(clip: ClipRecord, counter: Counter) -> Iterator[_Finding]:
    """The other checks read the clip as its own action, so they say nothing once that is in doubt."""
    knows_action = counter.find_action(clip.action) is not None
    labels = clip.labels or Labels()
    has_question = knows_action or labels.count is not None
    poses = clip.poses() if clip.poses and has_question else None
    is_marked = False
    if poses is not None and poses.found.any():
        opinion = opinion_of(counter, poses, clip.action)
        wrong_action = _check_action(clip, opinion) if knows_action else None
        if wrong_action:
            yield wrong_action
            return
        first, second = _seen(labels.pose1, poses), _seen(labels.pose2, poses)
        is_marked = bool(first and second)
        curve = opinion.told.curve
        swing = np.ptp(np.quantile(curve, (0.05, 0.95)))
        if knows_action and is_marked and swing >= CLEAR_SWING:
            yield from _check_poses(clip, "marks", curve[first], curve[second])
        yield from _check_count(labels, opinion.told, is_well_seen=poses.found.mean() >= MIN_FOUND)
    if clip.key_poses and knows_action and not is_marked:
        yield from _check_key_poses(clip, clip.key_poses(), counter)


def _seen(marks: Sequence[int], poses: PoseSequence) -> list[int]:
    found = poses.found
    return [frame for frame in marks if frame < len(found) and found[frame]]


def _check_key_poses(clip: ClipRecord, key_poses: KeyPoses, counter: Counter) -> Iterator[_Finding]:
    if not np.isin((1, 2), key_poses.salient).all():
        return
    opinion = opinion_of(counter, key_poses, clip.action)
    if wrong := _check_action(clip, opinion):
        yield wrong
    else:
        at_pose1, at_pose2 = opinion.told.curve[::2], opinion.told.curve[1::2]
        yield from _check_poses(clip, "key poses", at_pose1, at_pose2)


def _check_action(clip: ClipRecord, opinion: Opinion) -> _Finding | None:
    own, told = opinion.own, opinion.told
    if told.likeness >= UNLIKE_BELOW:
        return None
    if own.likeness > OTHER_ACTION_ABOVE:
        return "wrong-action", f"Its action is {clip.action}, and the model sees {own.action}."
    if not own.action and told.likeness < NOTHING_LIKE and _is_clear(own):
        return (
            "wrong-action",
            f"Its action is {clip.action}, and the model sees a movement that it does not know.",
        )
    return None


def _is_clear(reading: Reading) -> bool:
    clear = (reading.confidences >= CLEAR_REPETITION).sum()
    return bool(clear >= max(MISSED_REPETITIONS, CLEAR_SHARE * len(reading.cycles)))


def _check_poses(clip: ClipRecord, what: str, first: np.ndarray, second: np.ndarray) -> Iterator[_Finding]:
    contrast = np.median(first) - np.median(second)
    if contrast < SWAPPED_BELOW:
        yield (
            "poses-swapped",
            f"To the model, its {what} of pose I show {clip.action}'s pose II, and the reverse.",
        )
    elif abs(contrast) < ALIKE_WITHIN:
        yield "poses-alike", f"The model cannot tell its {what} of pose I from those of pose II."


def _check_count(labels: Labels, reading: Reading, is_well_seen: bool) -> Iterator[_Finding]:
    if labels.count is None:
        return
    counts = f"Its count is {labels.count}, and the model counts {len(reading.cycles)}."
    is_clear = reading.confidences >= CLEAR_REPETITION
    unmarked = reading.cycles[is_clear & ~_is_covered(reading.cycles, labels.cycles)]
    missed = len(reading.cycles) - labels.count
    is_sure = len(unmarked) >= MISSED_REPETITIONS if labels.cycles else _is_clear(reading)
    if is_sure and missed >= max(MISSED_REPETITIONS, MISSED_SHARE * len(reading.cycles)):
        where = f" No cycle covers frames {_stretches(unmarked)}." if labels.cycles else ""
        yield "unlabelled-repetitions", counts + where
    elif is_well_seen and _is_far(labels.count, len(reading.cycles)):
        yield "count-far-from-model", counts


def _is_covered(repetitions: np.ndarray, cycles: Sequence[tuple[int, int]]) -> np.ndarray:
    """Whether each one's middle lies in a labelled cycle."""
    middles = repetitions.mean(axis=1)[:, None]
    starts, ends = np.reshape(cycles, (-1, 2)).T
    return ((starts <= middles) & (middles <= ends)).any(axis=1)


def _stretches(repetitions: np.ndarray) -> str:
    """Such as “0 to 58, 200 to 310”, with repetitions that touch taken together."""
    starts, ends = repetitions.T
    breaks = np.flatnonzero(starts[1:] > ends[:-1]) + 1
    named = [f"{run.min()} to {run.max()}" for run in np.split(repetitions, breaks)]
    more = f" and {len(named) - _NAMED} more stretches" if len(named) > _NAMED else ""
    return ", ".join(named[:_NAMED]) + more


def _is_far(labelled: int, predicted: int) -> bool:
    return abs(labelled - predicted) >= max(FAR_BY_REPETITIONS, FAR_BY_SHARE * max(labelled, predicted))

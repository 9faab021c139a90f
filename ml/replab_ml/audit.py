"""The audit's checks that ask the shipped model: are the poses the right way round, and is the count near?"""

import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from django.conf import settings
from safetensors import numpy as safetensors

from replab_core.progress import Progress
from replab_datasets import storage
from replab_datasets.audit.codes import Found
from replab_datasets.records import ClipRecord
from replab_ml.counting import Counter, load_counter
from replab_vision.pose.sequence import KeyPoses, PoseSequence, PoseSpace, min_max_scale

# The model's curve is 1 in pose I and 0 in pose II. A contrast is its value at pose I less that at pose II.
SWAPPED_BELOW = -0.4
ALIKE_WITHIN = 0.1
CLEAR_SWING = 0.6  # a curve that swings less says nothing about where its marks lie
FAR_BY_REPETITIONS, FAR_BY_SHARE = 3, 0.5
MIN_FOUND = 0.8  # of the frames: with fewer poses, a low count is the poses' fault

_REHEARSED_PAIRS, _FRAMES_PER_MOVE = 4, 15


@dataclass(frozen=True)
class _Opinion:
    count: int
    curve: np.ndarray  # (frames,), or empty


def check_labels(clips: Sequence[ClipRecord], progress: Progress) -> Iterator[Found]:
    for position, clip in enumerate(clips):
        if clip.key_poses or (clip.poses and clip.labels):
            progress(position / len(clips), "Asking the model")
            yield from (Found(position, code, message) for code, message in _check(clip, load_counter()))


def _check(clip: ClipRecord, counter: Counter) -> Iterator[tuple[str, str]]:
    knows_action = counter.find_action(clip.action) is not None
    labels, is_marked = clip.labels, False
    if clip.poses and labels and (found := (poses := clip.poses()).found).any():
        first, second = (
            [at for at in marks if at < len(found) and found[at]] for marks in (labels.pose1, labels.pose2)
        )
        is_marked = knows_action and bool(first and second)
        is_counted = labels.count is not None and found.mean() >= MIN_FOUND
        if is_marked or is_counted:
            opinion = _ask(counter, poses, clip.action)
            if (
                is_marked
                and len(opinion.curve)
                and np.ptp(np.quantile(opinion.curve, (0.05, 0.95))) >= CLEAR_SWING
            ):
                yield from _check_poses(clip, "marks", opinion.curve[first], opinion.curve[second])
            if is_counted and _is_far(labels.count or 0, opinion.count):
                yield (
                    "count-far-from-model",
                    f"Its count is {labels.count}, and the model counts {opinion.count}.",
                )
    if clip.key_poses and knows_action and not is_marked and (rehearsal := _rehearsal(clip.key_poses())):
        turns = _ask(counter, rehearsal, clip.action).curve[::_FRAMES_PER_MOVE]
        if len(turns):
            yield from _check_poses(clip, "key poses", turns[::2], turns[1::2])


def _check_poses(
    clip: ClipRecord, what: str, first: np.ndarray, second: np.ndarray
) -> Iterator[tuple[str, str]]:
    contrast = np.median(first) - np.median(second)
    if contrast < SWAPPED_BELOW:
        yield (
            "poses-swapped",
            f"To the model, its {what} of pose I show {clip.action}'s pose II, and the reverse.",
        )
    elif abs(contrast) < ALIKE_WITHIN:
        yield "poses-alike", f"The model cannot tell its {what} of pose I from those of pose II."


def _is_far(labelled: int, predicted: int) -> bool:
    return abs(labelled - predicted) >= max(FAR_BY_REPETITIONS, FAR_BY_SHARE * max(labelled, predicted))


def _rehearsal(key_poses: KeyPoses) -> PoseSequence | None:
    """The model reads movement, so loose key poses become one that goes from each to the next."""
    first, second = (key_poses.landmarks[key_poses.salient == kind] for kind in (1, 2))
    if not len(first) or not len(second):
        return None
    picks = [
        poses[np.linspace(0, len(poses) - 1, _REHEARSED_PAIRS).round().astype(int)]
        for poses in (first, second)
    ]
    stops = min_max_scale(np.stack(picks, axis=1).reshape(-1, *first.shape[1:]))
    ease = (1 - np.cos(np.pi * np.arange(_FRAMES_PER_MOVE) / _FRAMES_PER_MOVE))[:, None, None] / 2
    moves = stops[:, None] * (1 - ease) + np.roll(stops, -1, axis=0)[:, None] * ease
    return PoseSequence(min_max_scale(np.concatenate(list(moves))).astype(np.float32), PoseSpace.SCALED)


def _ask(counter: Counter, poses: PoseSequence, action: str) -> _Opinion:
    """Cached, since an audit is run again and again while few poses change."""
    key = hashlib.sha256(f"{counter.name}\n{action}\n".encode() + poses.to_bytes()).hexdigest()
    cached = settings.REPLAB_CACHE / "audit" / key
    if not cached.exists():
        prediction = counter.predict(poses, action)
        curve = np.empty(0) if prediction.curve is None else prediction.curve
        answer = {"count": np.array([prediction.count]), "curve": curve.astype(np.float32)}
        storage.write_atomically(cached, io.BytesIO(safetensors.save(answer)))
    answer = safetensors.load(cached.read_bytes())
    return _Opinion(int(answer["count"][0]), answer["curve"])

"""How alike two movements are, and where and in which joint they differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replab_core.errors import UserError
from replab_ml.motion.angles import ANGLE_NAMES, body_angles
from replab_ml.motion.warping import warping_path
from replab_vision.pose.sequence import PoseSequence

DEFAULT_WINDOW = 10  # frames
_OTHER_SIDE = np.arange(len(ANGLE_NAMES)) ^ 1  # swaps 0 with 1, 2 with 3 and so on: the angles come in pairs
_FAR = 50  # degrees: this mean difference leaves 1/e of the similarity
_JITTER = 1  # degrees
_STILL = 4  # degrees: movement this small need not agree
_LASTING = 7  # steps of the alignment: a difference counts where it holds in most of so many

Span = tuple[int, int]
"""The first frame, and the one after the last."""


@dataclass(frozen=True, slots=True)
class Window:
    start: int  # a span of the first clip
    end: int
    other_start: int  # the span of the second clip that it is aligned with
    other_end: int
    distance: float  # degrees: the mean difference over the joints
    worst_joint: str
    worst_distance: float  # degrees: the largest lasting difference, which is in that joint
    worst_frame: int  # of the first clip: where that is


@dataclass(frozen=True, eq=False)
class Comparison:
    similarity: float  # 0 to 1
    distance: float
    worst_joint: str  # joints are named as in the first clip
    joints: dict[str, float]  # each one's root-mean-square difference, in degrees
    windows: tuple[Window, ...]  # none where the first clip has no pose
    mirrored: bool  # the second clip's left was compared with the first's right
    space: str
    skipped: tuple[tuple[Span, ...], tuple[Span, ...]]  # each clip's frames without a pose
    alignment: np.ndarray  # for each frame of the first clip, the frame of the second

    @property
    def skipped_counts(self) -> list[int]:
        return [sum(end - start for start, end in spans) for spans in self.skipped]

    def to_json(self) -> dict[str, Any]:
        """All but the alignment, which is as long as the clip."""
        plain = ("similarity", "distance", "worst_joint", "joints", "mirrored", "space")
        return {
            **{name: getattr(self, name) for name in plain},
            "skipped": {
                side: [{"start": start, "end": end} for start, end in spans]
                for side, spans in zip(("first", "second"), self.skipped, strict=True)
            },
            "windows": [{name: getattr(each, name) for name in Window.__slots__} for each in self.windows],
        }


def compare(
    first: PoseSequence,
    second: PoseSequence,
    *,
    mirror: bool = False,
    window: int = DEFAULT_WINDOW,
    names: tuple[str, str] = ("the first clip", "the second clip"),
) -> Comparison:
    """With `mirror`, the second clip is also tried with left and right swapped, and the closer one counts."""
    found = first.found, second.found
    for name, has_pose in zip(names, found, strict=True):
        if not has_pose.any():
            raise UserError(f"Nobody was found in {name}, so there is no movement to compare.")
    # Scaling bends angles and cannot be undone, so pixels are used only where both sides have them.
    alike = first.space is second.space
    ours, theirs = (
        body_angles(poses.landmarks if alike else poses.scaled())[has_pose]
        for poses, has_pose in zip((first, second), found, strict=True)
    )
    tries = [_align(ours, theirs)]
    if mirror:
        tries.append(_align(ours, theirs[:, _OTHER_SIDE]))
    best = max(tries, key=lambda each: each.similarity)
    # The path counts only the frames with a pose. This is the same path in the clips' own frame numbers.
    frames = np.stack([np.flatnonzero(found[side])[best.path[:, side]] for side in (0, 1)], axis=1)
    joints = np.sqrt(best.weights @ best.differences**2)
    # A frame that meets several of the other clip's is shown beside the middle one.
    posed, first_steps, step_counts = np.unique(frames[:, 0], return_index=True, return_counts=True)
    partners = frames[first_steps + step_counts // 2, 1]
    return Comparison(
        similarity=round(best.similarity, 4),
        distance=round(float(best.weights @ best.differences.mean(axis=1)), 2),
        worst_joint=ANGLE_NAMES[joints.argmax()],
        joints=dict(zip(ANGLE_NAMES, joints.round(2).tolist(), strict=True)),
        windows=_windows(frames, best, min(window, len(first)), len(first)),
        mirrored=best is not tries[0],
        space=first.space.value if alike else "scaled",
        skipped=(_gaps(found[0]), _gaps(found[1])),
        alignment=np.interp(np.arange(len(first)), posed, partners).astype(int),
    )


@dataclass(frozen=True, eq=False)
class _Aligned:
    path: np.ndarray  # (steps, 2)
    weights: np.ndarray  # (steps,), which sum to 1
    differences: np.ndarray  # (steps, 10) degrees
    similarity: float


def _align(ours: np.ndarray, theirs: np.ndarray) -> _Aligned:
    path = _fair_path(ours, theirs)
    # Each clip weighs a half, shared evenly by its frames however often the path repeats one.
    our_rows, their_rows = path.T
    our_weights = 1 / np.bincount(our_rows)[our_rows] / len(ours)
    their_weights = 1 / np.bincount(their_rows)[their_rows] / len(theirs)
    weights = (our_weights + their_weights) / 2
    differences = np.minimum(
        _beyond(ours[our_rows], theirs, their_rows), _beyond(theirs[their_rows], ours, our_rows)
    )
    ours, theirs = ours[our_rows], theirs[their_rows]
    same_postures = np.exp(-((weights @ differences.mean(axis=1) / _FAR) ** 2))
    ours, theirs = ours - weights @ ours, theirs - weights @ theirs

    def covariance(a: np.ndarray, b: np.ndarray) -> float:
        return weights @ (a * b).mean(axis=1) + _STILL**2

    correlation = covariance(ours, theirs) / np.sqrt(covariance(ours, ours) * covariance(theirs, theirs))
    same_movement = (1 + correlation) / 2
    return _Aligned(path, weights, differences, float(same_postures * same_movement))


def _fair_path(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Warping would hide one joint's fault by shifting the timing, so such a joint gets less say in it."""
    path = warping_path(ours, theirs)
    misfits = np.sqrt(np.mean((ours[path[:, 0]] - theirs[path[:, 1]]) ** 2, axis=0)) + _JITTER
    say = np.minimum(np.median(misfits) / misfits, 1) ** 2
    return path if say.min() > 0.5 else warping_path(ours * say, theirs * say)


def _beyond(angles: np.ndarray, others: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(steps, 10) degrees between `angles` and the other clip's at `rows`, with half a frame of slack.

    A faster clip's frames fall between a slower one's, and that is no difference in the movement. So the
    other clip counts with the whole range that it sweeps from half a frame before to half a frame after.
    """
    halves = np.concatenate([others[:1], (others[:-1] + others[1:]) / 2, others[-1:]])
    passed = [halves[:-1], others, halves[1:]]
    low, high = np.minimum.reduce(passed)[rows], np.maximum.reduce(passed)[rows]
    return np.abs(angles - np.clip(angles, low, high))


def _windows(frames: np.ndarray, aligned: _Aligned, size: int, frame_count: int) -> tuple[Window, ...]:
    """`frames` (steps, 2) is the path in both clips' own frame numbers.

    A window reports its largest difference and not its mean. Many frames of the second clip can meet one
    of the first, so a mean over the first clip's frames would depend on which clip that is.
    """
    ours, theirs = frames.T
    lasting = _running_median(aligned.differences)
    worst_joints, worst_distances = lasting.argmax(axis=1), lasting.max(axis=1)
    numbers, first_steps, step_counts = np.unique(ours // size, return_index=True, return_counts=True)
    weighted = aligned.weights * aligned.differences.mean(axis=1)
    distances = np.add.reduceat(weighted, first_steps) / np.add.reduceat(aligned.weights, first_steps)
    windows = []
    for number, first, count, distance in zip(numbers, first_steps, step_counts, distances, strict=True):
        worst = first + worst_distances[first : first + count].argmax()
        windows.append(
            Window(
                start=int(number * size),
                end=int(min((number + 1) * size, frame_count)),
                other_start=int(theirs[first]),
                other_end=int(theirs[first + count - 1]) + 1,
                distance=round(float(distance), 2),
                worst_joint=ANGLE_NAMES[worst_joints[worst]],
                worst_distance=round(float(worst_distances[worst]), 2),
                worst_frame=int(ours[worst]),
            )
        )
    return tuple(windows)


def _running_median(differences: np.ndarray) -> np.ndarray:
    """Removes a few misdetected frames, and keeps the edges of a real difference where they are."""
    reach = _LASTING // 2
    padded = np.pad(differences, ((reach, reach), (0, 0)), "reflect")
    return np.sort(sliding_window_view(padded, _LASTING, axis=0))[..., reach]


def _gaps(found: np.ndarray) -> tuple[Span, ...]:
    # The frames at which a pose is lost and found again, in turn.
    edges = np.flatnonzero(np.diff(found, prepend=True, append=True)).tolist()
    return tuple(zip(edges[::2], edges[1::2], strict=True))

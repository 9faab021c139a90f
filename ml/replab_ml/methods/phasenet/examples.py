"""What labelled clips teach: pairs of poses from one clip, and the true phase through labelled cycles."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from replab_core.errors import UserError
from replab_datasets.records import ClipRecord
from replab_ml.methods.phasenet.features import joints, joints_first, pose_features
from replab_ml.methods.phasenet.sides import settle_sides
from replab_ml.methods.salient import SalientPoses, salient_poses
from replab_ml.time_series import smooth
from replab_vision.pose.sequence import PoseSequence, PoseSpace

_MOST_POSES = 24  # of each kind from one clip, since every pose I is paired with every pose II
_MOST_FRAMES = 600  # pairs of real frames from one clip
_PARTNER_REACH = 25  # frames of the other half of the phase: one from close by in time is from the same shot


@dataclass(frozen=True, eq=False)
class LabelledSequence:
    action: int
    clip: int  # its number among the clips that give pairs
    poses: PoseSequence
    truth: np.ndarray  # (frames,) the phase, and NaN outside the labelled cycles
    rest: int  # the salient pose, 1 or 2, that its cycles start in


@dataclass(frozen=True, eq=False)
class Examples:
    actions: list[str]
    sided: np.ndarray  # for each action: its two poses are mirror images
    bodies: np.ndarray  # (joints, 3, poses), centred and of one size
    sequences: list[LabelledSequence]
    # The rest has one column for each pair: a pose nearer pose I, and one nearer pose II.
    pairs: np.ndarray  # (2, pairs) into `bodies`
    phases: np.ndarray  # (2, pairs)
    action: np.ndarray
    clip: np.ndarray
    salient: np.ndarray  # both are salient poses, so what lies between them may be made up
    rigid: np.ndarray  # in pixels, so the body keeps its shape when it is turned
    chance: np.ndarray


class _Group(NamedTuple):
    """Pairs of poses from one clip."""

    landmarks: np.ndarray  # (poses, 33, 3)
    pairs: np.ndarray  # (pairs, 2) into `landmarks`
    phases: np.ndarray  # (pairs, 2)
    is_salient: bool


class _Stroke(NamedTuple):
    start: int
    end: int
    start_phase: float  # 1 or 0


def gather_examples(clips: Sequence[ClipRecord], rng: np.random.Generator) -> Examples:
    usable = [each for each in salient_poses(clips) if len(each.pose1) and len(each.pose2)]
    if not usable:
        raise UserError("No training clip shows a person in both salient poses, or through a whole cycle.")
    usable, sided = settle_sides(usable)
    clips_of = Counter(each.action for each in usable)
    actions = sorted(clips_of)
    bodies, sequences, stored = [], [], 0
    columns: dict[str, list[np.ndarray]] = defaultdict(list)
    for number, each in enumerate(usable):
        name = each.action
        groups = [_salient_pairs(each, rng)]
        if each.frames1 and each.clip.poses is not None:
            poses = each.clip.poses()
            truth = true_phase(each, len(poses))
            groups += _frame_pairs(poses, truth, rng)
            if each.clip.labels is not None and each.clip.labels.cycles:
                sequences.append(LabelledSequence(actions.index(name), number, poses, truth, _rest(each)))
        for landmarks, pairs, phases, is_salient in groups:
            columns["pairs"].append(pairs.T + stored)
            columns["phases"].append(phases.T.astype(np.float32))
            same_for_all = {
                "action": actions.index(name),
                "clip": number,
                "salient": is_salient,
                "rigid": each.space is PoseSpace.PIXELS,
                # Every clip counts the same, and a rare action nearly as much as a common one.
                "chance": 1 / (len(pairs) * clips_of[name] ** 0.7),
            }
            for field, value in same_for_all.items():
                columns[field].append(np.full(len(pairs), value))
            bodies.append(landmarks)
            stored += len(landmarks)
    joined = {field: np.concatenate(parts, axis=-1) for field, parts in columns.items()}
    joined["chance"] /= joined["chance"].sum()
    return Examples(
        actions,
        np.array([action in sided for action in actions]),
        centred(joints_first(np.concatenate(bodies))),
        sequences,
        **joined,
    )


def centred(body: np.ndarray) -> np.ndarray:
    """(joints, 3, poses) with the hips at 0 and a torso about 1 long."""
    body = body - body[joints("hip")].mean(axis=0)
    torso = np.linalg.norm(body[joints("shoulder"), :2].mean(axis=0), axis=0)
    # A torso that points at the camera looks short, so the whole body's extent counts too.
    extent = np.linalg.norm(np.ptp(body[:, :2], axis=0), axis=0)
    return body / np.maximum(0.5 * torso + 0.25 * extent, 1e-6)


def _rest(salient: SalientPoses) -> int:
    """Cycles start in the pose whose marks are seldom in the middle of one."""
    if salient.derived:
        return 1 if salient.frames1[0] < salient.frames2[0] else 2
    cycles = salient.clip.labels.cycles if salient.clip.labels else ()

    def is_in_a_middle(frame: int) -> bool:
        return any(abs(frame - (start + end) / 2) < (end - start) / 4 for start, end in cycles)

    first = np.mean([is_in_a_middle(frame) for frame in salient.frames1])
    second = np.mean([is_in_a_middle(frame) for frame in salient.frames2])
    return 1 if first <= second else 2


def true_phase(salient: SalientPoses, frames: int) -> np.ndarray:
    """Eases from each salient pose to the next. Marks may skip repetitions, so a long stretch stays NaN."""
    marks = dict.fromkeys(salient.frames1, 1.0) | dict.fromkeys(salient.frames2, 0.0)
    cycles = salient.clip.labels.cycles if salient.clip.labels else ()
    truth = np.full(frames, np.nan, np.float32)
    if cycles:
        rest = float(_rest(salient) == 1)
        turns = np.array([frame for frame, level in marks.items() if level != rest])
        strokes = []
        for start, end in cycles:
            inside = turns[(turns > start) & (turns < end)]
            turn = int(inside[0]) if len(inside) else (start + end) // 2
            if salient.derived:  # the frame least like the start is a rough guess at the turn
                turn = int(np.clip(turn, 0.65 * start + 0.35 * end, 0.35 * start + 0.65 * end))
            strokes += [_Stroke(start, turn, rest), _Stroke(turn, end, 1 - rest)]
    else:
        neighbours = pairwise(sorted(marks))
        strokes = [
            _Stroke(start, end, marks[start]) for start, end in neighbours if marks[start] != marks[end]
        ]
        usual = np.median([each.end - each.start for each in strokes])
        strokes = [each for each in strokes if each.end - each.start <= 1.5 * usual]
    for start, end, level in strokes:
        span = np.arange(max(start, 0), min(end + 1, frames))
        truth[span] = 0.5 + (level - 0.5) * np.cos(np.pi * (span - start) / max(end - start, 1))
    return truth


def _salient_pairs(salient: SalientPoses, rng: np.random.Generator) -> _Group:
    first, second = (rng.permutation(poses)[:_MOST_POSES] for poses in (salient.pose1, salient.pose2))
    pairs = np.array(list(product(range(len(first)), range(len(first), len(first) + len(second)))))
    phases = np.tile([1.0, 0.0], (len(pairs), 1))
    return _Group(np.concatenate([first, second]), pairs, phases, is_salient=True)


def _frame_pairs(poses: PoseSequence, truth: np.ndarray, rng: np.random.Generator) -> list[_Group]:
    frames = np.flatnonzero(np.isfinite(truth) & poses.found)
    phase = truth[frames]
    if min((phase > 0.5).sum(), (phase <= 0.5).sum()) < 3:
        return []
    phase = _as_posed(phase, pose_features(joints_first(poses.landmarks[frames])))
    high, low = np.flatnonzero(phase > np.median(phase)), np.flatnonzero(phase <= np.median(phase))
    if not len(high):
        return []
    first = rng.choice(high, min(len(frames), _MOST_FRAMES))
    nearby = np.searchsorted(low, first) + rng.integers(-_PARTNER_REACH, _PARTNER_REACH, len(first))
    second = low[nearby.clip(0, len(low) - 1)]
    used, pairs = np.unique(np.column_stack([first, second]), return_inverse=True)
    pairs = pairs.reshape(-1, 2)
    return [_Group(poses.landmarks[frames[used]], pairs, phase[used][pairs], is_salient=False)]


def _as_posed(phase: np.ndarray, features: np.ndarray) -> np.ndarray:
    """People do not move like a cosine: they wait at one end. So the poses get half the say."""
    centred_phase, moves = phase - phase.mean(), features - smooth(features, 100)
    along = moves @ (centred_phase @ moves)
    low, high = np.percentile(along, (12, 88))
    return (phase + ((along - low) / max(high - low, 1e-6)).clip(0, 1)) / 2

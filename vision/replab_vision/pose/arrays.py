"""What an array of numbers means as poses. Other tools save them in many shapes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from replab_core.errors import UserError
from replab_vision.pose.coco import COCO_COUNT, COCO_MIRRORED, to_blazepose
from replab_vision.pose.sequence import Joints, PoseSequence, PoseSpace
from replab_vision.pose.skeleton import JOINT_COUNT, MIRRORED

MAX_FRAMES = 2_000_000
MAX_JOINTS = 1000
MAX_VALUE = 1_000_000
VALUES_PER_POSE = JOINT_COUNT * 3
SHAPES = (
    "RepLab reads (frames, joints, 2, 3 or 4) for any skeleton. It also reads a row for each frame, after an "
    "optional frame number, of MediaPipe's 33 joints (66, 99 or 132 columns, or 225, 258 or 1662 with hands "
    "and face) or COCO's 17 (34 or 51 columns)."
)

_WITH_ANGLES = VALUES_PER_POSE + 5  # as RepCount's poses are published
_HANDS = 2 * 21 * 3  # columns
_MOST_COUNTERS = 3  # a row number, a frame number and a time
_HIGHEST_SCORE = 1.5  # the peak of a heatmap, which some tools give as a score, can pass 1
# Joints that are near each other in every pose: those of the face and of each hand.
_NEIGHBOURS = {
    JOINT_COUNT: np.array([(1, 2), (4, 5), (9, 10), (17, 19), (18, 20), (19, 21), (20, 22)]),
    COCO_COUNT: np.array([(0, 1), (0, 2), (1, 2)]),
}
_NEAR = 0.75  # of the joints' spread. Bodies give about 0.2, and joints in another order 1 or more
_SAMPLED_FRAMES = 1000  # at most, to tell a body by


@dataclass(frozen=True)
class _Layout:
    """Where a skeleton is in a row of numbers."""

    joints: int
    values: int  # for each joint
    start: int = 0

    def cut_from(self, rows: np.ndarray) -> np.ndarray:
        columns = rows[:, self.start : self.start + self.joints * self.values]
        return columns.reshape(len(rows), self.joints, self.values)


class _Unflattened(NamedTuple):
    joints: np.ndarray  # (frames, joints, values)
    counters: np.ndarray  # (frames, columns): the leading ones, which count frames or time
    is_published: bool


_LAYOUTS = {  # by the number of columns
    34: [_Layout(COCO_COUNT, 2)],
    51: [_Layout(COCO_COUNT, 3)],
    66: [_Layout(JOINT_COUNT, 2)],
    99: [_Layout(JOINT_COUNT, 3)],
    132: [_Layout(JOINT_COUNT, 4)],
    225: [_Layout(JOINT_COUNT, 3), _Layout(JOINT_COUNT, 3, start=_HANDS)],
    258: [_Layout(JOINT_COUNT, 4), _Layout(JOINT_COUNT, 4, start=_HANDS)],
    1662: [_Layout(JOINT_COUNT, 4)],
}


def poses_from(
    array: np.ndarray, name: str, *, numbers: np.ndarray | None = None, times: np.ndarray | None = None
) -> PoseSequence | Joints:
    """A PoseSequence for BlazePose's or COCO's skeleton, and Joints for any other.

    `numbers` are the rows' rising frame numbers, and `times` their seconds. The first row is frame 0, and a
    frame that has no row has nobody in it.
    """
    if array.dtype.kind not in "fiu":
        raise UserError(f"{name} holds {array.dtype} values, and poses are numbers.")
    if array.size == 0:
        return PoseSequence(np.empty((0, JOINT_COUNT, 3), np.float32), PoseSpace.SCALED)
    refusal = UserError(f"{name} has the shape {array.shape}, and its joints cannot be told apart. {SHAPES}")
    array = _without_person_axis(array)
    _check_frame_count(len(array) if array.ndim else 0, name)
    is_published = False
    if array.ndim == 2:
        unflattened = _unflattened(array)
        if unflattened is None:
            raise refusal
        array, is_published = unflattened.joints, unflattened.is_published
        if numbers is None:
            numbers = _frame_numbers(unflattened.counters)
    elif not _is_frames_of_joints(array.shape):
        raise refusal
    if (np.isfinite(array) & (np.abs(array) > np.float64(MAX_VALUE))).any():
        raise UserError(f"{name} has values beyond ±{MAX_VALUE:,}, which are no positions in a picture.")
    values = np.array(array, np.float32)
    if numbers is not None:
        values, times = _with_missing_frames(values, numbers, times, name)
    return _as_skeleton(values, is_published, None if times is None else times - times[0])


def _check_frame_count(frames: int, name: str) -> None:
    if frames > MAX_FRAMES:
        raise UserError(f"{name} has {frames:,} frames; the limit is {MAX_FRAMES:,}.")


def _without_person_axis(array: np.ndarray) -> np.ndarray:
    """Tools that can follow several people keep an axis for them, also when there is one."""
    while array.ndim > 3 and 1 in array.shape[:-2]:
        array = array.squeeze(array.shape.index(1))
    return array


def _is_frames_of_joints(shape: tuple[int, ...]) -> bool:
    if len(shape) != 3:
        return False
    frames, joints, values = shape
    known_counts = (JOINT_COUNT, COCO_COUNT)
    joints_come_first = frames in known_counts and joints not in known_counts and joints > frames
    return values in (2, 3, 4) and joints <= MAX_JOINTS and not joints_come_first


def _unflattened(rows: np.ndarray) -> _Unflattened | None:
    """None where no known layout fits. Any leading columns that rise in every row may be counters."""
    rises = (rows[1:, :_MOST_COUNTERS] > rows[:-1, :_MOST_COUNTERS]).all(axis=0)
    rising_columns = int(rises.cumprod().sum())  # up to the first that does not rise
    for skipped in range(rising_columns + 1):
        counters, rest = rows[:, :skipped], rows[:, skipped:]
        if _starts_with_published_poses(rest):
            return _Unflattened(_Layout(JOINT_COUNT, 3).cut_from(rest), counters, is_published=True)
        for layout in _LAYOUTS.get(rest.shape[1], []):
            joints = layout.cut_from(rest)
            if _is_a_body(joints):
                return _Unflattened(joints, counters, is_published=False)
    return None


def _starts_with_published_poses(rows: np.ndarray) -> bool:
    """The published sets scale their 99 values to 0 … 1, and RepCount's adds five angles."""
    if rows.shape[1] not in (VALUES_PER_POSE, _WITH_ANGLES):
        return False
    poses = rows[:, :VALUES_PER_POSE]
    return not ((poses < 0) | (poses > 1)).any()


def _frame_numbers(counters: np.ndarray) -> np.ndarray | None:
    """The last column of whole numbers: a row number comes before a frame number, and hides its gaps."""
    return next((column for column in counters.T[::-1] if (column % 1 == 0).all()), None)


def _with_missing_frames(
    values: np.ndarray, numbers: np.ndarray, times: np.ndarray | None, name: str
) -> tuple[np.ndarray, np.ndarray | None]:
    """Scripts often write no row for a frame with nobody in it."""
    steps = np.diff(numbers.astype(np.float64))
    if not len(steps):
        return values, times
    usual_step = np.median(steps)  # more than 1 for milliseconds, or where only every n-th frame was kept
    frames_apart = np.maximum(np.round(steps / usual_step), 1)
    places = np.append(0, frames_apart.cumsum())  # each row's frame
    frame_count = int(places[-1]) + 1
    _check_frame_count(frame_count, name)
    every = np.full((frame_count, *values.shape[1:]), np.nan, np.float32)
    every[places.astype(int)] = values
    return every, None if times is None else np.interp(np.arange(len(every)), places, times)


def _as_skeleton(values: np.ndarray, is_published: bool, times: np.ndarray | None) -> PoseSequence | Joints:
    values[~np.isfinite(values)] = np.nan
    values[~values[..., :3].any(axis=(1, 2))] = np.nan  # all zeros means nobody
    is_scaled = is_published or _is_min_max_scaled(values[..., :2])
    positions, scores = (values, None) if is_published else _positions_and_scores(values)
    if not is_scaled:
        positions[~positions.any(axis=2)] = np.nan  # YOLO and OpenPose put a joint that they miss at 0, 0
    joint_count = positions.shape[1]
    is_blazepose = joint_count == JOINT_COUNT
    is_coco = joint_count == COCO_COUNT and _is_a_body(positions)
    if not (is_blazepose or is_coco):
        return Joints(positions, times)
    landmarks = _with_every_joint(positions)
    if np.isnan(landmarks).all() and not np.isnan(positions).all():
        return Joints(positions, times)  # only a part of the body is ever in view
    if landmarks.shape[2] == 2:
        depth = 0 * landmarks[..., :1]  # a product, so that it is NaN where there is nobody
        landmarks = np.concatenate([landmarks, depth], axis=2)
    visibility = np.nan_to_num(scores).clip(0, 1) if scores is not None and is_blazepose else None
    return PoseSequence(landmarks, PoseSpace.SCALED if is_scaled else PoseSpace.PIXELS, visibility, times)


def _positions_and_scores(values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """A fourth value is a score. A third is depth, unless it has a score's range."""
    if values.shape[2] == 4:
        return values[..., :3].copy(), values[..., 3]
    if values.shape[2] == 3:
        third = values[..., 2]
        in_range = not ((third < 0) | (third > _HIGHEST_SCORE)).any()
        if in_range and np.nan_to_num(third).any() and not _is_min_max_scaled(values):
            return values[..., :2].copy(), third
    return values, None


def _is_min_max_scaled(positions: np.ndarray) -> bool:
    whole = positions[np.isfinite(positions).all(axis=(1, 2))]
    if not len(whole):
        return False
    return np.allclose(whole.min(axis=1), 0, atol=1e-3) and np.allclose(whole.max(axis=1), 1, atol=1e-3)


def _is_a_body(joints: np.ndarray) -> bool:
    """Whether the joints are in the order of BlazePose's 33 or COCO's 17. With nobody there, they may be."""
    step = len(joints) // _SAMPLED_FRAMES + 1
    sample = np.array(joints[::step, :, :2], np.float64)
    points = np.ma.masked_invalid(sample)
    points[~sample.any(axis=2)] = np.ma.masked
    if not points.count():
        return not np.nan_to_num(joints).any()
    first, second = _NEIGHBOURS[joints.shape[1]].T
    gaps = np.ma.sqrt(((points[:, first] - points[:, second]) ** 2).sum(axis=2))
    from_middle = points - np.ma.median(points, axis=1, keepdims=True)
    spread = np.ma.median(np.ma.sqrt((from_middle**2).sum(axis=2)), axis=1, keepdims=True)
    usual_gaps = np.ma.median(gaps / spread, axis=0)
    return bool(usual_gaps.count() and usual_gaps.max() < _NEAR)


def _with_every_joint(positions: np.ndarray) -> np.ndarray:
    """BlazePose's 33 in each frame that has anybody. A missed joint is placed from the frames around."""
    positions = positions.copy()
    seen = np.isfinite(positions).all(axis=2)  # (frames, joints)
    has_anybody = seen.any(axis=1)
    for joint in np.flatnonzero(~seen[has_anybody].all(axis=0)):
        # From the side, a far ear or eye is never seen, and lies behind the near one.
        source = joint if seen[:, joint].any() else _other_side(int(joint), positions.shape[1])
        known, missed = np.flatnonzero(seen[:, source]), np.flatnonzero(has_anybody & ~seen[:, joint])
        if not len(known):
            continue
        for axis in range(positions.shape[2]):
            positions[missed, joint, axis] = np.interp(missed, known, positions[known, source, axis])
    positions[~np.isfinite(positions).all(axis=(1, 2))] = np.nan
    return to_blazepose(positions) if positions.shape[1] == COCO_COUNT else positions


def _other_side(joint: int, joint_count: int) -> int:
    return (COCO_MIRRORED if joint_count == COCO_COUNT else MIRRORED)[joint]

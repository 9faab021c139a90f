"""What the workbench draws and derives from a clip's poses."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from replab_core.errors import UserError
from replab_datasets import storage
from replab_datasets.models import Clip
from replab_ml.motion.consistency import measure_repetitions
from replab_ml.motion.curve import movement_curve, turning_points
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.pose.skeleton import BONES, JOINT

JOINTS = sorted({joint for bone in BONES for joint in bone})
FULL_SCALE = 8192  # the picture's side, in the skeleton's units
NOBODY = -32768
CARD_POINTS = 160
BODY = {
    "joints": len(JOINTS),
    "bones": [[JOINTS.index(joint) for joint in bone] for bone in BONES],
    "ears": [JOINTS.index(JOINT[name]) for name in ("left_ear", "right_ear")],
    "shoulders": [JOINTS.index(JOINT[name]) for name in ("left_shoulder", "right_shoulder")],
    "scale": FULL_SCALE,
}
"""How to read and draw what `skeleton` gives."""

_read_poses = lru_cache(maxsize=4)(storage.read_poses)


def shown_poses_hash(clip: Clip) -> str:
    """Imported poses are scaled frame by frame and would not lie on the picture, so the video's win."""
    own = clip.video.poses if clip.video else ""
    if own and own != clip.poses and (not clip.poses or _read_poses(clip.poses).space is PoseSpace.SCALED):
        return own
    return clip.poses


def shown_poses(clip: Clip) -> PoseSequence:
    if not (sha256 := shown_poses_hash(clip)):
        raise UserError(f"{clip} has no poses.")
    return _read_poses(sha256)


def skeleton(clip: Clip) -> bytes:
    """(frames, joints, 2) little-endian int16, from 0 to `FULL_SCALE` across the picture."""
    poses = shown_poses(clip)
    points = poses.landmarks[:, JOINTS, :2]
    if clip.video and clip.video.is_prepared and poses.space is PoseSpace.PIXELS:
        points = points / (clip.video.width, clip.video.height)
    elif poses.found.any():
        # With no picture, the figure's whole range is fitted into a square.
        low, high = np.percentile(points[poses.found], [0.1, 99.9], axis=(0, 1))
        points = (points - (low + high) / 2) / max((high - low).max(), 1e-6) * 0.84 + 0.5
    scaled = np.clip(points * FULL_SCALE, NOBODY + 1, -NOBODY - 1).round()
    return np.where(poses.found[:, None, None], scaled, NOBODY).astype("<i2").tobytes()


def movement(clip: Clip) -> dict[str, Any]:
    poses = shown_poses(clip)
    curve = movement_curve(poses)
    return {
        "curve": np.nan_to_num(curve * 1000, nan=-1).round().astype(int).tolist(),
        "turning_points": turning_points(curve).tolist(),
        "times": None if poses.timestamps is None else poses.timestamps.round(4).tolist(),
    }


def small_curve(clip: Clip) -> list[int]:
    """For a card: at most `CARD_POINTS` heights from 0 to 100, evenly over the clip, and -1 for a gap."""
    curve = movement_curve(shown_poses(clip))
    frames = np.linspace(0, len(curve) - 1, min(len(curve), CARD_POINTS)).round().astype(int)
    return np.nan_to_num(curve[frames] * 100, nan=-1).round().astype(int).tolist()


def odd_cycles(clip: Clip, cycles: Sequence[tuple[int, int]]) -> dict[int, str]:
    """What is odd about a cycle, by its start."""
    poses = shown_poses(clip)
    measures = measure_repetitions(poses, [cycle for cycle in cycles if cycle[1] < len(poses)])
    return {measure.start: measure.odd for measure in measures if measure.odd}

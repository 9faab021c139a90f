"""What the workbench draws and derives from a clip's poses, or from its pixels where those show more."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from replab_core.errors import UserError
from replab_datasets import storage
from replab_datasets.models import Clip
from replab_ml.motion.consistency import measure_repetitions
from replab_ml.motion.curve import movement_curve, turning_points
from replab_ml.motion.pixels import Movement, Pixels, clearest
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.pose.skeleton import BONES, JOINT

JOINTS = sorted({joint for bone in BONES for joint in bone})
FULL_SCALE = 8192  # the picture's side, in the skeleton's units
NOBODY = -32768
GAP = -1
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


def flow_hash(clip: Clip) -> str:
    return clip.video.flow if clip.video else ""


def followed(clip: Clip, box: Sequence[float] | None = None) -> Movement:
    """The poses or the pixels, whichever show the movement better. In a box it is always the pixels."""
    poses, flow = shown_poses_hash(clip), flow_hash(clip)
    if box and not flow:
        raise UserError(f"A box needs the movement of a video's pixels, which {clip} does not have yet.")
    if not poses and not flow:
        raise UserError(f"{clip} has no poses and no prepared video.")
    return _clearest(poses, flow, tuple(box) if box else None)


@lru_cache(maxsize=2)
def _clearest(poses: str, flow: str, box: Any) -> Movement:
    return clearest(_read_poses(poses) if poses else None, storage.read_flow(flow) if flow else None, box)


def movement(clip: Clip, box: Sequence[float] | None = None) -> dict[str, Any]:
    """The curve has a height for each frame, from 0 to 1,000, and `GAP` where there is no pose."""
    flow = flow_hash(clip)
    if box or not flow:
        return _describe(followed(clip, box))
    # A long video's takes seconds. The job that suggests marks asks for it before any page does.
    name = f"curves/{flow}-{shown_poses_hash(clip)}.json"
    return storage.cached_json(name, lambda: _describe(followed(clip)))


def _describe(moving: Movement) -> dict[str, Any]:
    curve = movement_curve(moving)
    return {
        "curve": np.nan_to_num(curve * 1000, nan=GAP).round().astype(int).tolist(),
        "turning_points": turning_points(curve).tolist(),
        "follows": "pixels" if isinstance(moving, Pixels) else "poses",
        "times": None if moving.timestamps is None else moving.timestamps.round(4).tolist(),
    }


def small_curve(clip: Clip) -> list[int]:
    """For a card: at most `CARD_POINTS` heights from 0 to 100."""
    heights = thinned(movement(clip)["curve"], CARD_POINTS)
    return [GAP if height == GAP else round(height / 10) for height in heights]


def thinned(curve: Sequence[int], points: int) -> list[int]:
    """At most so many of its heights, evenly over the clip."""
    frames = np.linspace(0, len(curve) - 1, min(len(curve), points)).round().astype(int)
    return [curve[frame] for frame in frames]


def odd_cycles(
    clip: Clip, cycles: Sequence[tuple[int, int]], box: Sequence[float] | None = None
) -> dict[int, str]:
    """What is odd about a cycle, by its start."""
    moving = followed(clip, box)
    measures = measure_repetitions(moving, [(start, end) for start, end in cycles if end < len(moving)])
    return {measure.start: measure.odd for measure in measures if measure.odd}

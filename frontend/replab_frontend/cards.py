"""What a clip's card in the gallery draws: its curve, and a figure where it has no video."""

from typing import Any

import numpy as np

from replab_annotator.models import Suggestion
from replab_annotator.services import tracks
from replab_datasets import storage
from replab_datasets.models import Clip

CURVE_POINTS = 400
FIGURE_POSES = 90
FIGURE_SIDE = 100
FIGURE_SHARE = 0.8  # of that side: the rest is a margin, with room for the head
POSES_PER_SECOND = 15
KEY_POSES_PER_SECOND = 2


def drawing_of(clip: Clip, suggestion: Suggestion | None) -> dict[str, Any]:
    """The curve runs from 0 to 1,000. The model's is taken where there is one: it may come from pixels."""
    if suggestion is None or not suggestion.curve:
        return _from_poses(clip)
    heights = [height * 10 for height in suggestion.curve]  # a suggestion's run from 0 to 100
    drawing = {"frames": clip.frame_count, "curve": heights}
    if clip.video_id:
        return drawing
    return _from_poses(clip) | drawing  # for the figure


def _from_poses(clip: Clip) -> dict[str, Any]:
    """Kept on the disk, since a page of cards would otherwise read and measure fifty pose files."""
    source = tracks.shown_poses_hash(clip) or clip.key_poses
    if not source:
        return {}
    # The curve may come from the pixels, and two videos with nobody in them can have the same poses.
    name = f"video-{tracks.flow_hash(clip)}-{source}" if clip.video_id else f"{source}-figure"
    draw = _of_key_poses if source == clip.key_poses else _of_poses
    return storage.cached_json(f"cards/{name}.json", lambda: draw(clip))


def _of_key_poses(clip: Clip) -> dict[str, Any]:
    key_poses = storage.read_key_poses(clip.key_poses)
    pose1 = key_poses.landmarks[key_poses.salient == 1]
    pose2 = key_poses.landmarks[key_poses.salient == 2]
    in_turn = [pose for pair in zip(pose1, pose2, strict=False) for pose in pair]
    return _figure(np.array(in_turn) if in_turn else key_poses.landmarks, KEY_POSES_PER_SECOND)


def _of_poses(clip: Clip) -> dict[str, Any]:
    poses = tracks.shown_poses(clip)
    if not len(poses):
        return {}
    curve = tracks.movement(clip)["curve"]
    drawing = {"frames": len(curve), "curve": tracks.thinned(curve, CURVE_POINTS)}
    if clip.video_id:
        return drawing
    # From the middle, since a clip often starts before the movement does.
    every_other = poses.landmarks[poses.found][::2]
    start = max(len(every_other) - FIGURE_POSES, 0) // 2
    return drawing | _figure(every_other[start:], POSES_PER_SECOND)


def _figure(landmarks: np.ndarray, rate: int) -> dict[str, Any]:
    """`landmarks` is (poses, 33, 3). The figure's whole range is fitted into a square."""
    points = np.nan_to_num(landmarks[:FIGURE_POSES, tracks.JOINTS, :2])
    if not len(points):
        return {}
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    centred = (points - (low + high) / 2) / max((high - low).max(), 1e-6)
    fitted = (centred * FIGURE_SHARE + 0.5) * FIGURE_SIDE
    return {"figure": {"poses": fitted.round().astype(int).tolist(), "rate": rate, "body": tracks.BODY}}

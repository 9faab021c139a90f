"""A video again, with its skeleton, phase curve and running count drawn on it."""

from bisect import bisect_right
from pathlib import Path

import cv2
import numpy as np

from replab_core.progress import Progress, ignore_progress
from replab_ml.counting.result import Count
from replab_vision.pose.skeleton import BONES
from replab_vision.video.damage import Damage
from replab_vision.video.probe import probe
from replab_vision.video.reader import read_frames
from replab_vision.video.writer import VideoWriter

LARGEST = (1280, 720)  # the long and the short side
PANEL = 96  # pixels under the picture
_NARROWEST = 320
_MARGIN = 8  # pixels on each side of the curve
_SHOWN_FRAMES = 600  # a longer curve scrolls
_BACK, _BAND, _TEXT, _ACCENT = (18, 20, 24), (36, 52, 56), (231, 233, 238), (79, 209, 189)
_RED, _BLUE = (255, 99, 92), (100, 156, 255)
_TOP, _BOTTOM = 44, PANEL - 10  # of the curve


def render(
    video: Path,
    count: Count,
    out: Path,
    progress: Progress = ignore_progress,
    shown_as: str = "",
) -> None:
    """Writes H.264 with the video's own frame times. `out` appears only once it is whole."""
    draft, panel = out.with_name(f".{out.name}.partial"), _Panel(count)
    # A long video takes minutes to draw, and whoever waits for it can have its count meanwhile.
    step = f"Counted {count.count:,}. Drawing the video"
    poses, rate = count.footage.body, probe(video, shown_as, damaged_ok=True).playable_rate
    with VideoWriter(draft, rate, crf=23, preset="superfast", threaded=True) as writer:
        for frame in read_frames(video, shown_as, progress, step, damage=Damage()):
            width, height = frame.geometry.fitted(*LARGEST)
            canvas = np.zeros((height + PANEL, max(width, _NARROWEST), 3), np.uint8)
            left = (canvas.shape[1] - width) // 2
            picture = frame.rgb((width, height)).copy()
            if poses is not None:
                _draw_skeleton(picture, poses.landmarks[frame.index, :, :2] * (width / frame.geometry.width))
            canvas[:height, left : left + width] = picture
            panel.draw(canvas[height:], frame.index)
            writer.write(canvas, frame.time)
    draft.replace(out)


def _draw_skeleton(picture: np.ndarray, points: np.ndarray) -> None:
    if not np.isfinite(points).all():
        return
    bones = list(points.clip(-(2**14), 2**14).round().astype(np.int32)[np.array(BONES)])
    thickness = max(2, min(picture.shape[:2]) // 200)
    cv2.polylines(picture, bones, False, _BACK, thickness + 2, cv2.LINE_AA)
    cv2.polylines(picture, bones, False, _ACCENT, thickness, cv2.LINE_AA)


class _Panel:
    def __init__(self, count: Count) -> None:
        self._count, self._frames = count, len(count.footage)
        self._set_starts = [each.start for each in count.sets]
        self._ends = [each.end for each in count.repetitions]
        curve = np.zeros(self._frames) if count.curve is None else np.nan_to_num(count.curve)
        self._heights = np.round(_BOTTOM - curve * (_BOTTOM - _TOP)).astype(np.int32)

    def draw(self, panel: np.ndarray, now: int) -> None:
        shown = min(self._frames, _SHOWN_FRAMES)
        first = min(max(now - shown // 2, 0), self._frames - shown)
        pixels_a_frame = (panel.shape[1] - 1 - 2 * _MARGIN) / max(shown - 1, 1)

        def across(frame: int) -> int:
            return round(_MARGIN + (frame - first) * pixels_a_frame)

        cv2.rectangle(panel, (0, 0), (panel.shape[1], PANEL), _BACK, cv2.FILLED)
        near = slice(bisect_right(self._ends, first), bisect_right(self._ends, first + shown) + 1)
        repetitions = self._count.repetitions[near]
        for each in repetitions:
            corners = (across(each.start) + 1, _TOP - 6), (across(each.end) - 2, _BOTTOM + 6)
            cv2.rectangle(panel, *corners, _BAND, cv2.FILLED)
        columns = np.linspace(across(first), across(first + shown - 1), shown).round().astype(np.int32)
        curve = np.stack([columns, self._heights[first : first + shown]], axis=1)
        cv2.polylines(panel, [curve], False, _TEXT, 1, cv2.LINE_AA)
        for each in repetitions:
            for frame, colour, shape in (
                (each.pose1, _RED, cv2.MARKER_TRIANGLE_UP),
                (each.pose2, _BLUE, cv2.MARKER_SQUARE),
            ):
                if frame is not None:
                    cv2.drawMarker(panel, (across(frame), int(self._heights[frame])), colour, shape, 6, 2)
        cv2.line(panel, (across(now), _TOP - 6), (across(now), _BOTTOM + 6), _ACCENT, 2)
        cv2.putText(
            panel, self._title(now), (_MARGIN, 26), cv2.FONT_HERSHEY_SIMPLEX, 0.7, _TEXT, 2, cv2.LINE_AA
        )

    def _title(self, now: int) -> str:
        sets = self._count.sets
        if not sets:
            return f"{self._count.count} repetitions"
        place = max(bisect_right(self._set_starts, now) - 1, 0)
        current = sets[place]
        done = sum(each.end <= now for each in current.repetitions)
        action = (current.action or "unknown action").replace("_", " ")
        return f"{done} / {current.count}  {action}" + (f"  (set {place + 1})" if len(sets) > 1 else "")

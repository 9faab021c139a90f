"""A video's flow and poses for counting, from one decode.

Flow covers every frame, so the pose network runs only as often as the movement needs.
"""

import math
from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from replab_core.cores import core_count
from replab_core.errors import UserError
from replab_core.progress import Progress
from replab_ml.counting.result import Footage
from replab_ml.methods.cadence.signals import Box
from replab_vision.flow.extract import FlowRecorder
from replab_vision.pose.sequence import PoseSequence
from replab_vision.pose.sparse import interpolated
from replab_vision.video.ahead import read_ahead
from replab_vision.video.damage import Damage
from replab_vision.video.frame import Frame
from replab_vision.video.probe import probe
from replab_vision.video.reader import read_frames

Person = tuple[int, float, float]
"""The frame, x and y of whom to follow."""

_LONGEST_WAIT = 0.125  # seconds between poses, however little moves
_MOST_FRAMES = 8  # between poses, since a file's rate may be untrue
_FURTHEST = 1.0  # cells, about a twentieth of the picture: moving this far earns a pose at once


def measure_video(
    path: Path,
    progress: Progress,
    *,
    shown_as: str = "",
    with_poses: bool = True,
    person: Person | None = None,
    fps: float | None = None,
) -> Footage:
    """Of a damaged video, whatever decodes. `fps` overrides the file's own frame times."""
    name, damage = shown_as or path.name, Damage()
    seconds = probe(path, name, damaged_ok=True).seconds
    sampler = _Sampler(always=person[0] if person else 0)
    with closing(read_frames(path, name, damage=damage)) as decoded:
        frames = (replace(frame, time=frame.index / fps) for frame in decoded) if fps else decoded
        with read_ahead(frames) if core_count() > 1 else nullcontext(frames) as source:
            if not with_poses:
                for frame in sampler.choose(source):
                    progress(min(frame.time / seconds, 1) if seconds else 0, "Measuring movement")
                return Footage(flow=sampler.recorder.flow(), warning=damage.describe(name))
            # Slow to import, and counting from pixels does without it.
            from replab_vision.pose.extract import subject_at, track_frames

            subject = subject_at(_frame_of(path, name, person[0]), *person[1:], name) if person else None
            some = track_frames(sampler.choose(source), seconds, progress, subject=subject, spread=True)
    flow = sampler.recorder.flow()
    poses = interpolated(some, sampler.numbers, flow.timestamps)
    box = _box_round(poses, sampler.size) if person and poses.found.any() else None
    return Footage(poses, flow, box, damage.describe(name))


class _Sampler:
    """Records the flow of all frames, and chooses those that are worth a pose."""

    def __init__(self, always: int) -> None:
        self._always = always
        self.recorder = FlowRecorder()
        self.numbers: list[int] = []
        self.size = (0, 0)

    def choose(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        frame, last_time, moved = None, -math.inf, 0.0
        for frame in frames:
            self.recorder.offer(frame)
            self.size = frame.geometry.width, frame.geometry.height
            moved += self.recorder.speed
            is_late = (
                frame.time - last_time >= _LONGEST_WAIT or frame.index - self.numbers[-1] >= _MOST_FRAMES
            )
            if is_late or moved >= _FURTHEST or frame.index == self._always:
                last_time, moved = frame.time, 0.0
                self.numbers.append(frame.index)
                yield frame
        if frame is not None and frame.index != self.numbers[-1]:
            self.numbers.append(frame.index)
            yield frame


def _frame_of(path: Path, name: str, number: int) -> Frame:
    with closing(read_frames(path, name, damage=Damage())) as frames:
        for frame in frames:
            if frame.index == number:
                return frame
    raise UserError(f"{name} has no frame {number}; its last is {frame.index}.")


def _box_round(poses: PoseSequence, size: tuple[int, int]) -> Box:
    """So that the pixels count the chosen person, and not somebody beside them."""
    points = poses.landmarks[poses.found, :, :2] / size
    left, top = np.quantile(points.min(axis=1), 0.02, axis=0).clip(0, 1).tolist()
    right, bottom = np.quantile(points.max(axis=1), 0.98, axis=0).clip(0, 1).tolist()
    return left, top, right, bottom

"""A video's flow and poses for counting, from one decode.

Flow covers every frame, so the pose network runs only as often as the movement needs.
"""

from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from replab_core.cores import core_count
from replab_core.progress import Progress
from replab_ml.counting.result import Footage
from replab_ml.counting.scenes import GREY_JUMP, SHORTEST_SHOT, SUDDEN
from replab_ml.methods.cadence.signals import Box
from replab_vision.flow.extract import FlowRecorder
from replab_vision.pose.sequence import PoseSequence
from replab_vision.pose.sparse import interpolated
from replab_vision.video.ahead import read_ahead
from replab_vision.video.damage import Damage
from replab_vision.video.frame import Frame
from replab_vision.video.probe import probe
from replab_vision.video.reader import read_frames
from replab_vision.video.stills import pick_frames
lazy from replab_vision.pose.extract import subject_at, track_frames

Person = tuple[int, float, float]
"""The frame, x and y of whom to follow."""

_LONGEST_WAIT = 0.14  # seconds between poses, however little moves
_MOST_FRAMES = 8  # between poses, since a file's rate may be untrue
_FURTHEST_TURN = 1.0  # the sum of the squares of each frame's turn: a quick tempo earns a pose sooner
_CHANGE_FADE = 0.9  # how much of a large change of brightness still counts as usual a frame later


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
    chosen_frame = person[0] if person else None
    seconds = probe(path, name, damaged_ok=True).seconds
    with closing(read_frames(path, name, damage=damage)) as decoded:
        frames = (replace(frame, time=frame.index / fps) for frame in decoded) if fps else decoded
        with read_ahead(frames) if core_count() > 1 else nullcontext(frames) as source:
            sampler = _Sampler(source, chosen_frame)
            if not with_poses:
                for frame in chain.from_iterable(sampler.shots()):
                    progress(frame.share_of(seconds), "Measuring movement")
                return Footage(flow=sampler.recorder.flow(), warning=damage.describe(name))
            subject = None
            if person:
                number, x, y = person
                (pointed_at,) = pick_frames(path, [number], name, damage=Damage())
                subject = subject_at(pointed_at, x, y, name)
            # A track that runs on into another shot keeps the last person's size and facing.
            shots = [
                track_frames(shot, seconds, progress, subject=subject, spread=True)
                for shot in sampler.shots()
            ]
    flow = sampler.recorder.flow()
    some = PoseSequence(np.concatenate([shot.landmarks for shot in shots]), shots[0].space)
    poses = interpolated(some, sampler.numbers, flow.timestamps)
    box = _box_round(poses, sampler.size) if person and poses.found.any() else None
    return Footage(poses, flow, box, damage.describe(name))


class _Sampler:
    """Records the flow of all frames, and chooses those that are worth a pose.

    With a `chosen_frame`, in which somebody was pointed at, the whole video is one shot.
    """

    def __init__(self, frames: Iterator[Frame], chosen_frame: int | None) -> None:
        self._chosen_frame = chosen_frame
        self._frames = self._recorded(frames)
        self._opening: Frame | None = None  # of the next shot
        self.recorder = FlowRecorder()
        self.numbers: list[int] = []  # of the frames that were chosen
        self.size = (0, 0)

    def shots(self) -> Iterator[Iterator[Frame]]:
        """Each shot's chosen frames. Use one up before taking the next."""
        self._opening = next(self._frames)
        while opening := self._opening:
            self._opening = None
            yield self._shot(opening)

    def _recorded(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self.recorder.offer(frame)
            self.size = frame.geometry.width, frame.geometry.height
            yield frame

    def _shot(self, opening: Frame) -> Iterator[Frame]:
        last = chosen = opening
        turned = usual_change = 0.0
        yield self._noted(opening)
        for frame in self._frames:
            change = self.recorder.grey_change
            can_cut = self._chosen_frame is None and frame.index - opening.index >= SHORTEST_SHOT
            if can_cut and change > max(GREY_JUMP, SUDDEN * usual_change):
                self._opening = frame
                break
            next_time = 2 * frame.time - last.time  # if the next frame follows as soon as this one did
            last = frame
            turned += self.recorder.turn**2
            usual_change = max(change, _CHANGE_FADE * usual_change)
            is_late = next_time - chosen.time > _LONGEST_WAIT or frame.index - chosen.index >= _MOST_FRAMES
            if is_late or turned >= _FURTHEST_TURN or frame.index == self._chosen_frame:
                chosen, turned = frame, 0.0
                yield self._noted(frame)
        if last is not chosen:
            yield self._noted(last)

    def _noted(self, frame: Frame) -> Frame:
        self.numbers.append(frame.index)
        return frame


def _box_round(poses: PoseSequence, size: tuple[int, int]) -> Box:
    """So that the pixels count the chosen person, and not somebody beside them."""
    points = poses.landmarks[poses.found, :, :2] / size
    left, top = np.quantile(points.min(axis=1), 0.02, axis=0).clip(0, 1).tolist()
    right, bottom = np.quantile(points.max(axis=1), 0.98, axis=0).clip(0, 1).tolist()
    return left, top, right, bottom

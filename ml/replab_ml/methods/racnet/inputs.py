"""What RACnet reads of a clip, at any frames: a backbone's features, or features of its flow or poses."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from replab_core.errors import UserError
from replab_datasets.records import FileRef
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.racnet import flow_features
from replab_ml.methods.racnet.pose_features import REACH, filled, pose_features, seen_anew
from replab_ml.methods.racnet.settings import PoseSettings, VideoSettings
from replab_vision.flow.sequence import Flow
from replab_vision.pose.sequence import PoseSequence


class Track(Protocol):
    def __len__(self) -> int:
        """The clip's frames. 0 if none is of any use."""

    def read(self, frames: np.ndarray, random: np.random.Generator | None = None) -> np.ndarray:
        """(frames, ..., channels). `frames` may be fractional. With `random` they are augmented."""


class Inputs(Protocol):
    augment: bool
    chunk: int  # steps that the aggregator takes at once when counting
    reading_share: float  # of a first run's time
    reach: int  # a step's features depend on this many steps to either side

    def track(self, clip: ClipInput) -> Track: ...


def _nearest(frames: np.ndarray) -> np.ndarray:
    return frames.round().astype(int)


@dataclass(frozen=True)
class _VideoTrack:
    inputs: VideoInputs
    video: FileRef
    frames: int

    def __len__(self) -> int:
        return self.frames

    def read(self, frames: np.ndarray, random: np.random.Generator | None = None) -> np.ndarray:
        # Mapped anew for each read: a map that stays open keeps a file handle, and every page that it read.
        return self.inputs.features(self.video)[_nearest(frames)]


class VideoInputs:
    augment = False
    chunk = 256
    reading_share = 0.5
    reach = 0

    def __init__(self, settings: VideoSettings, context: Context) -> None:
        self.backbone, self.supplier = settings.backbone, context.frame_features

    def features(self, video: FileRef) -> np.ndarray:
        if self.supplier is None:
            raise UserError("RACnet needs its backbone's features, and nothing here supplies them.")
        return self.supplier(video, self.backbone)

    def track(self, clip: ClipInput) -> Track:
        assert clip.video is not None
        return _VideoTrack(self, clip.video, len(self.features(clip.video)))


class _FlowTrack:
    def __init__(self, flow: Flow) -> None:
        self.travel = flow_features.travelled(flow)

    def __len__(self) -> int:
        return len(self.travel)

    def read(self, frames: np.ndarray, random: np.random.Generator | None = None) -> np.ndarray:
        moves = flow_features.moves_at(self.travel, frames)
        if random is not None:
            moves = flow_features.filmed_anew(moves, random)
        return flow_features.flow_features(moves)


class FlowInputs:
    augment = True
    chunk = 8192
    reading_share = 0.1
    reach = flow_features.REACH

    def __init__(self, context: Context) -> None:
        self.flow_of = context.flow_of

    def track(self, clip: ClipInput) -> Track:
        if (flow := self.flow_of(clip)) is None:
            raise UserError("RACnet needs the videos' optical flow, and nothing here supplies it.")
        return _FlowTrack(flow)


class _PoseTrack:
    def __init__(self, poses: PoseSequence) -> None:
        self.found = poses.found
        self.poses = filled(poses.scaled(), self.found)

    def __len__(self) -> int:
        return len(self.poses)

    def read(self, frames: np.ndarray, random: np.random.Generator | None = None) -> np.ndarray:
        poses, found = self.poses[_nearest(frames)], self.found[_nearest(frames)]
        return pose_features(poses if random is None else seen_anew(poses, random), found)


class PoseInputs:
    chunk = 8192
    reading_share = 0.0
    reach = REACH

    def __init__(self, settings: PoseSettings) -> None:
        self.augment = settings.augment

    def track(self, clip: ClipInput) -> Track:
        assert clip.poses is not None
        return _PoseTrack(clip.poses)

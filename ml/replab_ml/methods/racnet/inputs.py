"""What RACnet reads of a clip, at any frames: a backbone's features, or features of its poses."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from replab_core.errors import UserError
from replab_datasets.records import FileRef
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.racnet.pose_features import REACH, filled, pose_features, seen_anew
from replab_ml.methods.racnet.settings import PoseSettings, VideoSettings
from replab_vision.pose.sequence import PoseSequence


class Track(Protocol):
    def __len__(self) -> int:
        """The clip's frames. 0 if none is of any use."""

    def read(self, frames: np.ndarray, random: np.random.Generator | None = None) -> np.ndarray:
        """(frames, ..., channels). With `random` they are augmented."""


class Inputs(Protocol):
    augment: bool
    chunk: int  # steps that the aggregator takes at once when counting
    reading_share: float  # of a first run's time
    reach: int  # a step's features depend on this many steps to either side

    def track(self, clip: ClipInput) -> Track: ...


@dataclass(frozen=True)
class _VideoTrack:
    inputs: "VideoInputs"
    video: FileRef
    frames: int

    def __len__(self) -> int:
        return self.frames

    def read(self, frames: np.ndarray, random: np.random.Generator | None = None) -> np.ndarray:
        # Mapped anew for each read: a map that stays open keeps a file handle, and every page that it read.
        return self.inputs.features(self.video)[frames]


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


class _PoseTrack:
    def __init__(self, poses: PoseSequence) -> None:
        self.found = poses.found
        self.poses = filled(poses.scaled(), self.found)

    def __len__(self) -> int:
        return len(self.poses)

    def read(self, frames: np.ndarray, random: np.random.Generator | None = None) -> np.ndarray:
        poses = self.poses[frames]
        return pose_features(poses if random is None else seen_anew(poses, random), self.found[frames])


class PoseInputs:
    chunk = 8192
    reading_share = 0.0
    reach = REACH

    def __init__(self, settings: PoseSettings) -> None:
        self.augment = settings.augment

    def track(self, clip: ClipInput) -> Track:
        assert clip.poses is not None
        return _PoseTrack(clip.poses)

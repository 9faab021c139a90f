"""What a counting method is. Nothing here imports torch, so the web process can describe every method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from replab_core.progress import Progress, ignore_progress
from replab_datasets.records import ClipRecord, FileRef
from replab_vision.flow.sequence import Flow
from replab_vision.pose.sequence import PoseSequence

FrameFeatures = Callable[[FileRef, str], np.ndarray]
"""A video and a backbone's name to its (frames, 7, 7, channels) features. The worker supplies it."""
VideoFlow = Callable[[FileRef], Flow]
"""A video to its optical flow. The worker supplies it."""


@dataclass(frozen=True)
class ClipInput:
    """All that a model sees of a clip that it counts: no name, action or label."""

    poses: PoseSequence | None = None
    video: FileRef | None = None
    flow: Flow | None = None  # where it is at hand; `Context.flow_of` also finds it from `video`


@dataclass(frozen=True, slots=True)
class Repetition:
    start: int
    end: int
    pose1: int | None = None
    pose2: int | None = None
    confidence: float | None = None  # 0 to 1

    def renumbered(self, numbers: Sequence[int] | np.ndarray) -> Repetition:
        """With each frame f called `numbers[f]`."""
        pose1, pose2 = (None if frame is None else int(numbers[frame]) for frame in (self.pose1, self.pose2))
        return Repetition(int(numbers[self.start]), int(numbers[self.end]), pose1, pose2, self.confidence)


@dataclass(frozen=True, eq=False)
class Prediction:
    count: int
    repetitions: tuple[Repetition, ...] = ()
    action: str | None = None  # None where the model does not know it
    curve: np.ndarray | None = None  # (frames,) 0 to 1: pose II to pose I, or the chance of a cycle start
    action_confidence: float | None = None  # 0 to 1: how like the action that it was counted as it looks


@dataclass(frozen=True)
class Predictions:
    blind: Prediction
    """The model's own answer."""
    by_action: Mapping[str, Prediction] = field(default_factory=dict)
    """Its answer for each action, were it told that one. Empty where the action makes no difference."""


@dataclass(frozen=True)
class Context:
    """What the worker gives a method."""

    seed: int = 0
    device: str = "cpu"
    progress: Progress = ignore_progress
    record: Callable[[int, Mapping[str, float]], None] = lambda epoch, figures: None
    """Takes each epoch's figures, such as `loss`, for the live curves."""
    log: Callable[[str], None] = lambda line: None
    load_checkpoint: Callable[[], bytes | None] = lambda: None
    save_checkpoint: Callable[[bytes], None] = lambda checkpoint: None
    frame_features: FrameFeatures | None = None
    video_flow: VideoFlow | None = None

    def flow_of(self, clip: ClipInput) -> Flow | None:
        if clip.flow is None and clip.video is not None and self.video_flow is not None:
            return self.video_flow(clip.video)
        return clip.flow


@dataclass(frozen=True)
class Weights:
    """A trained model as it is stored: safetensors plus JSON."""

    config: dict[str, Any]
    tensors: dict[str, np.ndarray] = field(default_factory=dict)


class Model(ABC):
    @abstractmethod
    def predict(self, clip: ClipInput) -> Predictions:
        """Called only for a clip that its method `can_use`."""

    def similarity(self, clip: ClipInput) -> np.ndarray | None:
        """How alike the model finds each pair of frames, at most 256 by 256, where it has such a view."""
        return None


class Method[Settings](ABC):
    """Import torch lazily, and use it only in `train` and `load`: the web process imports this too."""

    name: str
    title: str
    summary: str
    settings_type: type[Settings]
    """A frozen dataclass whose fields come from `replab_ml.methods.settings.setting`."""
    presets: Mapping[str, Mapping[str, Any]] = {}
    """Named groups of settings."""
    cpu_preset = ""
    """Where the defaults are meant for a GPU, the preset that the form starts from without one."""
    sweeps: Mapping[str, Mapping[str, Mapping[str, Any]]] = {}
    """Tables of a paper: the table's title, then each row's title and settings."""
    needs_video: bool = False

    def title_for(self, settings: Mapping[str, Any]) -> str:
        """What a run with these settings is called. It says where they depart from a paper's recipe."""
        return self.title

    def can_use(self, clip: ClipInput) -> bool:
        if self.needs_video:
            return clip.video is not None
        return clip.poses is not None and bool(clip.poses.found.any())

    @abstractmethod
    def lacks(self, clips: Sequence[ClipRecord]) -> str | None:
        """Why it cannot train on these clips, or None if it can. Loads no file."""

    @abstractmethod
    def train(self, clips: Sequence[ClipRecord], settings: Settings, context: Context) -> Weights:
        """`clips` are a release's training and validation clips, never its test clips."""

    @abstractmethod
    def load(self, weights: Weights, context: Context) -> Model: ...

"""RACnet: counting by the start of each cycle, with a loss on the embeddings' temporal self-similarity."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from replab_datasets.records import ClipRecord
from replab_ml.methods.base import Context, Method, Model, Weights
from replab_ml.methods.racnet.settings import (
    FLOW,
    IMAGENET_BACKBONE,
    SIMILARITIES,
    TRECO_WEIGHT,
    PoseSettings,
    RacSettings,
    VideoSettings,
)
from replab_ml.methods.settings import parse_settings
lazy from replab_ml.methods.racnet.inputs import FlowInputs, Inputs, PoseInputs, VideoInputs
lazy from replab_ml.methods.racnet.learning import train
lazy from replab_ml.methods.racnet.model import RacModel
lazy from replab_ml.methods.racnet.network import RacNetwork
lazy from replab_ml.methods.training import restore

_SMALL = {
    "backbone": FLOW,
    "synthetic": 0.3,
    "phases": 8,
    "epochs": 400,
    "batch_size": 8,
    "learning_rate": 0.002,
    "window": 192,
    "embedding": 64,
    "stages": 2,
    "layers": 6,
    "target": "periodicity",
    "prominence": 0.3,
    "least_range": 0.4,
}
# What tells the paper's recipe from ours. Its tables vary other settings, and stay the paper's.
_PAPERS_RECIPE = {
    "embedding": 512,
    "stages": 4,
    "layers": 10,
    "dropout": 0.0,
    "every_stage": False,
    "any_phase": False,
    "synthetic": 0.0,
    "least_range": 0.0,
}
_PAPER = _PAPERS_RECIPE | {
    "epochs": 100,
    "batch_size": 16,
    "learning_rate": 6.4e-5,
    "schedule": "constant",
    "window": 2048,
    "stride": 1,
    "target": "start",
    "prominence": 0.2,
}
_OTHER_BACKBONES = {IMAGENET_BACKBONE: "ImageNet backbone", FLOW: "optical flow"}


class _RacMethod[Settings: RacSettings](Method[Settings]):
    sweeps = {
        "Table 3: the tReCo loss": {
            "Without tReCo": {"treco_weight": 0.0},
            "With tReCo": {"treco_weight": TRECO_WEIGHT},
        },
        "Table 4: similarity measures": {row: {"similarity": key} for key, row in SIMILARITIES.items()},
        "Table 5: temporal resolution": {f"Stride {stride}": {"stride": stride} for stride in (3, 2, 1)},
        "Table 7: start or periodicity": {
            "Periodicity": {"target": "periodicity"},
            "Action start": {"target": "start"},
        },
    }

    @abstractmethod
    def inputs(self, settings: Settings, context: Context) -> Inputs: ...

    def lacks(self, clips: Sequence[ClipRecord]) -> str | None:
        if any(clip.labels and clip.labels.cycles for clip in self.teaching_clips(clips)):
            return None
        return f"No training clip has both {'a video' if self.needs_video else 'a pose sequence'} and cycles."

    def teaching_clips(self, clips: Sequence[ClipRecord]) -> list[ClipRecord]:
        """Those with cycles, and those that are known to show no repetition."""
        with_input = [clip for clip in clips if (clip.video if self.needs_video else clip.poses)]
        return [clip for clip in with_input if clip.labels and (clip.labels.cycles or clip.labels.count == 0)]

    def train(self, clips: Sequence[ClipRecord], settings: Settings, context: Context) -> Weights:
        return train(self.inputs(settings, context), self.teaching_clips(clips), settings, context)

    def load(self, weights: Weights, context: Context) -> Model:
        settings = parse_settings(self.settings_type, weights.config["settings"])
        network = RacNetwork(weights.config["step_shape"], settings)
        return RacModel(restore(network, weights.tensors, context), self.inputs(settings, context), settings)


class RacNet(_RacMethod[VideoSettings]):
    name = "racnet"
    title = "RACnet"
    summary = "Finds where each cycle starts, from a frozen Swin's features (on a GPU) or from optical flow."
    settings_type = VideoSettings
    presets = {"paper": _PAPER, "small": _SMALL}
    cpu_preset = "small"
    needs_video = True

    def inputs(self, settings: VideoSettings, context: Context) -> Inputs:
        return FlowInputs(context) if settings.backbone == FLOW else VideoInputs(settings, context)

    def title_for(self, settings: Mapping[str, Any]) -> str:
        chosen = asdict(VideoSettings()) | dict(settings)
        is_papers = all(chosen[name] == value for name, value in _PAPERS_RECIPE.items())
        departures = [] if is_papers else ["RepLab's recipe"]
        if other_backbone := _OTHER_BACKBONES.get(chosen["backbone"]):
            departures.append(other_backbone)
        return f"{self.title} ({', '.join(departures)})" if departures else self.title


class RacNetPose(_RacMethod[PoseSettings]):
    name = "racnet-pose"
    title = "RACnet on poses"
    summary = "RACnet's model on pose features. Needs no video and no GPU. Learns from cycles."
    settings_type = PoseSettings
    presets = {"paper": _PAPER | {"augment": False}}

    def inputs(self, settings: PoseSettings, context: Context) -> Inputs:
        return PoseInputs(settings)

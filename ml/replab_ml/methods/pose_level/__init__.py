"""What GMFL-Net and PoseRAC share: a network scores each frame's pose, and a trigger counts."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

lazy from torch import nn

from replab_datasets.records import ClipRecord
from replab_ml.methods.base import Context, Method, Model, Weights
from replab_ml.methods.salient import lacks_salient_poses
from replab_ml.methods.settings import parse_settings, setting
lazy from replab_ml.methods.pose_level.learning import train
lazy from replab_ml.methods.pose_level.model import PoseLevelModel
lazy from replab_ml.methods.training import restore


@dataclass(frozen=True)
class PoseLevelSettings:
    epochs: int = setting(40, "Passes over the salient poses.", low=1, high=10_000)
    batch_size: int = setting(64, "Poses in each step.", low=2, high=4096)
    learning_rate: float = setting(0.002, "Adam's learning rate. 0 searches for one.", low=0, high=1)
    schedule: str = setting(
        "cosine",
        "plateau divides the rate by 10 after 6 epochs with no better validation loss.",
        choices=("cosine", "plateau", "constant"),
    )
    validation_share: float = setting(
        0.1, "Share of the training clips kept for validation, if the release has none.", low=0, high=0.5
    )
    triplet_weight: float = setting(0.01, "α, the weight of the triplet loss.", low=0, high=100)
    triplet_margin: float = setting(0.2, "The triplet loss's margin, in cosine similarity.", low=0, high=2)
    augment: bool = setting(True, "Balance actions and clips; blend, mirror, rotate and jitter the poses.")
    scored_poses: str = setting(
        "both",
        "For each action, a score for both salient poses, or for pose I alone as in PoseRAC.",
        choices=("both", "pose1"),
    )
    thresholds: str = setting(
        "clip",
        "Where the trigger's thresholds come from: each clip's own range of scores, the mean scores of the "
        "training poses, or PoseRAC's fixed values.",
        choices=("clip", "training", "fixed"),
    )

    @property
    def outputs_per_action(self) -> int:
        return 2 if self.scored_poses == "both" else 1


class PoseLevelMethod[Settings: PoseLevelSettings](Method[Settings]):
    papers_recipe: Mapping[str, Any]
    """The settings that tell the paper's way of training and counting from ours."""

    def title_for(self, settings: Mapping[str, Any]) -> str:
        chosen = asdict(self.settings_type()) | dict(settings)
        is_papers = all(chosen[name] == value for name, value in self.papers_recipe.items())
        return self.title if is_papers else f"{self.title} (RepLab's recipe)"

    @abstractmethod
    def network(self, settings: Settings, outputs: int) -> nn.Module:
        """Maps scaled poses (batch, 33, 3) to logits (batch, outputs) and features (batch, any)."""

    def lacks(self, clips: Sequence[ClipRecord]) -> str | None:
        return lacks_salient_poses(clips)

    def train(self, clips: Sequence[ClipRecord], settings: Settings, context: Context) -> Weights:
        return train(partial(self.network, settings), clips, settings, context)

    def load(self, weights: Weights, context: Context) -> Model:
        settings = parse_settings(self.settings_type, weights.config["settings"])
        actions = weights.config["actions"]
        network = self.network(settings, len(actions) * settings.outputs_per_action)
        return PoseLevelModel(
            restore(network, weights.tensors, context), settings, actions, weights.config["mean_scores"]
        )

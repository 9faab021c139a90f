"""PoseRAC (Yao et al., 2023), the pose-level baseline in GMFL-Net's tables."""

from dataclasses import dataclass

lazy from torch import nn

from replab_ml.methods.pose_level import PoseLevelMethod, PoseLevelSettings
from replab_ml.methods.settings import with_default
lazy from replab_ml.methods.poserac.network import PoseRacNetwork


@dataclass(frozen=True)
class PoseRacSettings(PoseLevelSettings):
    epochs: int = with_default(PoseLevelSettings, "epochs", 20)
    learning_rate: float = with_default(PoseLevelSettings, "learning_rate", 0.001)
    augment: bool = with_default(PoseLevelSettings, "augment", False)
    scored_poses: str = with_default(PoseLevelSettings, "scored_poses", "pose1")
    thresholds: str = with_default(PoseLevelSettings, "thresholds", "fixed")


class PoseRac(PoseLevelMethod[PoseRacSettings]):
    name = "poserac"
    title = "PoseRAC"
    summary = "A transformer scores each frame's pose, and a trigger counts. Learns from salient poses."
    settings_type = PoseRacSettings
    papers_recipe = {"augment": False, "scored_poses": "pose1", "thresholds": "fixed"}
    presets = {"augmented": {"augment": True, "scored_poses": "both", "thresholds": "clip"}}

    def network(self, settings: PoseRacSettings, outputs: int) -> nn.Module:
        return PoseRacNetwork(outputs)

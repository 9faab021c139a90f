"""GMFL-Net's network: local features, global features, and the classification head (equation 13)."""

import torch
from torch import Tensor, nn

from replab_ml.methods.gmfl import GmflSettings
from replab_ml.methods.gmfl.geometry import nearest_joints, squared_distances
from replab_ml.methods.gmfl.global_features import GLOBAL_MODULES
from replab_ml.methods.gmfl.layers import POOLINGS, Mlp
from replab_ml.methods.gmfl.mia import Mia


class GmflNetwork(nn.Module):
    def __init__(self, settings: GmflSettings, outputs: int) -> None:
        super().__init__()
        self.settings = settings
        self.mia = Mia(settings.width, settings.geometry)
        self.overall = GLOBAL_MODULES[settings.global_module](settings)
        self.head = nn.Sequential(Mlp(2 * settings.width, 1024), Mlp(1024, 512), Mlp(512, 256))
        self.scores = nn.Linear(256, outputs)

    def forward(self, poses: Tensor) -> tuple[Tensor, Tensor]:
        squared = squared_distances(poses)
        nearest = nearest_joints(squared, self.settings.neighbours)
        joints = self.overall(self.mia(poses, squared, nearest), poses, nearest)
        pooled = [POOLINGS[name](joints, 1) for name in self.settings.head_pooling.split("+")]
        features = self.head(torch.cat(pooled, dim=1))
        return self.scores(features), features

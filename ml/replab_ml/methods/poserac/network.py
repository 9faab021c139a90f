"""PoseRAC's network: a whole pose is the one token of a transformer encoder."""

from torch import Tensor, nn

from replab_vision.pose.npy import VALUES_PER_POSE


class PoseRacNetwork(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(VALUES_PER_POSE, nhead=9, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, num_layers=6, enable_nested_tensor=False)
        self.scores = nn.Linear(VALUES_PER_POSE, outputs)

    def forward(self, poses: Tensor) -> tuple[Tensor, Tensor]:
        features = self.encoder(poses.reshape(-1, 1, VALUES_PER_POSE))[:, 0]
        return self.scores(features), features

"""The MIA module (equations 2 to 7), without ever building the edge features.

W·[x_i, x_j − x_i] = (W1 − W2)·x_i + W2·x_j: an edge is a term of its own joint plus a term of the neighbour.
Batch norm is a scale and a shift, and the maximum commutes with ReLU. So only neighbours' terms are pooled.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from replab_ml.methods.gmfl.geometry import FEATURE_COUNTS, geometric_features
from replab_ml.methods.gmfl.layers import Mlp, affine_of


class EdgePooling(nn.Module):
    """An MLP over each joint's edges, then the maximum over them."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(2 * inputs, outputs, bias=False), nn.BatchNorm1d(outputs)

    def forward(self, joints: Tensor, neighbours: Tensor) -> Tensor:
        """`joints` is (rows, inputs), and `neighbours` (k, rows) holds row numbers."""
        first, second = self.linear.weight.chunk(2, dim=1)
        if self.training:
            own, theirs = functional.linear(joints, first - second), functional.linear(joints, second)
            own, theirs = own.float(), theirs.float()
            scale, shift = affine_of(self.norm, *self._statistics(own, theirs, neighbours))
            return (torch.addcmul(shift, own, scale) + _pooled(theirs * scale, neighbours, "max")).relu_()
        scale, shift = affine_of(self.norm, self.norm.running_mean, self.norm.running_var)
        pooled = _neighbour_max(functional.linear(joints, scale[:, None] * second, shift), neighbours)
        return pooled.addmm_(joints, (scale[:, None] * (first - second)).T).relu_()

    def _statistics(self, own: Tensor, theirs: Tensor, neighbours: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and variance over all edges, which also update the running ones."""
        edges = neighbours.numel()
        share = torch.bincount(neighbours.flatten(), minlength=len(own))[:, None] / edges
        own_mean, their_mean = own.mean(dim=0), (share * theirs).sum(dim=0)
        own, theirs = own - own_mean, theirs - their_mean
        mean = own_mean + their_mean
        # The mean of (own + theirs)² over the edges: first own × (own + 2 theirs), then theirs².
        variance = (own * torch.add(own, _pooled(theirs, neighbours, "mean"), alpha=2)).mean(dim=0)
        variance = variance + (share * theirs.square()).sum(dim=0)
        assert self.norm.running_mean is not None and self.norm.running_var is not None and self.norm.momentum
        self.norm.running_mean.lerp_(mean.detach(), self.norm.momentum)
        self.norm.running_var.lerp_(variance.detach() * edges / (edges - 1), self.norm.momentum)
        return mean, variance


def _pooled(terms: Tensor, neighbours: Tensor, mode: str) -> Tensor:
    return functional.embedding_bag(neighbours.T, terms, mode=mode)


def _neighbour_max(terms: Tensor, neighbours: Tensor) -> Tensor:
    largest = terms.index_select(0, neighbours[0])
    for rows in neighbours[1:]:
        torch.maximum(largest, terms.index_select(0, rows), out=largest)
    return largest


class Mia(nn.Module):
    def __init__(self, width: int, geometry: str) -> None:
        super().__init__()
        self.geometry = geometry
        half = 0 if geometry == "none" else width // 2
        self.places = EdgePooling(3, width - half)
        if half:
            self.lift = nn.Sequential(Mlp(FEATURE_COUNTS[geometry], half), Mlp(half, width))
            self.shapes = EdgePooling(width, half)

    def forward(self, poses: Tensor, squared: Tensor, nearest: Tensor) -> Tensor:
        """Poses with their `squared_distances` and `nearest_joints`, to local features (batch, 33, width)."""
        batch, joints, _ = poses.shape
        first_rows = joints * torch.arange(batch, device=poses.device)  # of each pose, once they are joined
        neighbours = (nearest + first_rows[:, None]).flatten(1)
        parts = [self.places(poses.flatten(0, 1), neighbours)]
        if self.geometry != "none":
            lifted = self.lift(geometric_features(squared, self.geometry).flatten(0, 1))
            parts.append(self.shapes(lifted, neighbours))
        return torch.cat(parts, dim=1).unflatten(0, (batch, joints))

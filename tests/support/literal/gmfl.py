"""GMFL-Net equation by equation, on the weights of one of our networks with the default variants."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from replab_ml.methods.gmfl.geometry import ANCHORS, ANGLE_ENDS, COSINE_LIMIT
from replab_ml.methods.gmfl.global_features import LEAK, TINY
from replab_ml.methods.gmfl.network import GmflNetwork


def forward(network: GmflNetwork, poses: Tensor) -> tuple[Tensor, Tensor]:
    mia, gbfl = network.mia, network.overall
    distances = (poses[:, :, None] - poses[:, None]).square().sum(dim=-1)
    distances.diagonal(dim1=1, dim2=2).fill_(torch.inf)
    nearest = distances.topk(network.settings.neighbours, largest=False).indices

    places = _mlp(mia.places, _edges(poses.mT, nearest)).max(dim=-1).values  # 2, 3
    lifted = _mlp(mia.lift[1], _mlp(mia.lift[0], _geometry(poses)))  # 4
    shapes = _mlp(mia.shapes, _edges(lifted, nearest)).max(dim=-1).values  # 5, 6
    local = torch.cat([places, shapes], dim=1)  # 7

    (first, second), (first_bias, second_bias) = gbfl.reduce.weight.chunk(2), gbfl.reduce.bias.chunk(2)
    over_joints = _convolve(local, first, first_bias).relu().mean(dim=2, keepdim=True)  # 8
    over_channels = _convolve(local, second, second_bias).relu().mean(dim=1, keepdim=True)  # 9
    bilinear = (over_channels * over_joints + TINY).sqrt()  # 10
    overall = _mlp(gbfl.restore, bilinear + over_channels + over_joints)  # 11
    residual = functional.leaky_relu(overall - local, LEAK)  # 12

    features = torch.cat([residual.mean(dim=2), residual.max(dim=2).values], dim=1)  # 13
    for layer in network.head:
        features = _mlp(layer, features)
    return network.scores(features), features


def _edges(joints: Tensor, nearest: Tensor) -> Tensor:
    """(batch, channels, 33) to (batch, 2 × channels, 33, k)."""
    rows = joints.mT
    theirs = rows[torch.arange(len(rows))[:, None, None], nearest]
    own = rows[:, :, None].expand_as(theirs)
    return torch.cat([own, theirs - own], dim=-1).permute(0, 3, 1, 2).contiguous()


def _geometry(poses: Tensor) -> Tensor:
    features = [(poses - poses[:, [anchor]]).norm(dim=-1) for anchor in ANCHORS]
    for first, last in ANGLE_ENDS:
        coming, going = poses - poses[:, [first]], poses[:, [last]] - poses
        cosine = (coming * going).sum(dim=-1) / (coming.norm(dim=-1) * going.norm(dim=-1)).clamp(min=5e-7)
        features.append(cosine.clamp(-COSINE_LIMIT, COSINE_LIMIT).acos())
    return torch.stack(features, dim=1)


def _convolve(maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if maps.dim() == 2:
        return functional.linear(maps, weight, bias)
    if maps.dim() == 3:
        return functional.conv1d(maps, weight[..., None], bias)
    return functional.conv2d(maps, weight[..., None, None], bias)


def _mlp(layer: nn.Module, maps: Tensor) -> Tensor:
    norm, maps = layer.norm, _convolve(maps, layer.linear.weight, layer.linear.bias)
    return functional.batch_norm(
        maps, norm.running_mean, norm.running_var, norm.weight, norm.bias, layer.training
    ).relu()

"""The GBFL module (equations 8 to 12), and the attention modules that Table VI puts in its place.

Each takes the local features (batch, 33, width), the poses and their nearest joints.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from replab_ml.methods.gmfl import GmflSettings
from replab_ml.methods.gmfl.layers import POOLINGS, Mlp

TINY = 1e-8  # keeps roots and quotients differentiable where ReLU gave 0
LEAK = 0.2
BILINEARS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "sum": torch.add,
    "product": torch.mul,
    "mean": lambda a, b: (a + b) / 2,
    "quadratic": lambda a, b: (a * a + b * b + TINY).sqrt(),
    "harmonic": lambda a, b: 2 * a * b / (a + b + TINY),
    "geometric": lambda a, b: (a * b + TINY).sqrt(),
}
_RESIDUALS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "product": torch.mul,
    "sum": torch.add,
    "difference": torch.sub,
}


class Gbfl(nn.Module):
    def __init__(self, settings: GmflSettings) -> None:
        super().__init__()
        self.settings = settings
        reduced = max(settings.width // settings.reduction, 1)
        self.reduce = nn.Linear(settings.width, 2 * reduced)  # the convolutions of equations 8 and 9
        self.restore = Mlp(reduced, settings.width)

    def forward(self, local: Tensor, poses: Tensor, nearest: Tensor) -> Tensor:
        pool = POOLINGS[self.settings.pooling]
        first, second = self.reduce(local).float().relu().chunk(2, dim=-1)
        over_joints, over_channels = pool(first, 1, keepdim=True), pool(second, 2, keepdim=True)
        bilinear = BILINEARS[self.settings.bilinear](over_channels, over_joints)
        overall = self.restore(bilinear + over_channels + over_joints)
        return functional.leaky_relu_(_RESIDUALS[self.settings.residual](overall, local), LEAK)


class SelfAttention(nn.Module):
    def __init__(self, settings: GmflSettings) -> None:
        super().__init__()
        self.query_key = nn.Linear(settings.width, 2 * settings.width, bias=False)
        self.value = nn.Linear(settings.width, settings.width)

    def forward(self, local: Tensor, poses: Tensor, nearest: Tensor) -> Tensor:
        query, key = self.query_key(local).chunk(2, dim=-1)
        return local + functional.scaled_dot_product_attention(query, key, self.value(local))


class OffsetAttention(nn.Module):
    """As in the Point Cloud Transformer: softmax over the queries, then scaled to sum to 1 over the keys."""

    def __init__(self, settings: GmflSettings) -> None:
        super().__init__()
        self.query_key = nn.Linear(settings.width, 2 * (settings.width // 4), bias=False)
        self.value = nn.Linear(settings.width, settings.width)
        self.offset = Mlp(settings.width, settings.width)

    def forward(self, local: Tensor, poses: Tensor, nearest: Tensor) -> Tensor:
        query, key = self.query_key(local).chunk(2, dim=-1)
        weights = (query @ key.mT).softmax(dim=1)
        weights = weights / (weights.sum(dim=2, keepdim=True) + TINY)
        return local + self.offset(local - weights @ self.value(local))


class PointTransformer(nn.Module):
    """Vector attention over each joint's neighbours, with their offsets as the position code."""

    def __init__(self, settings: GmflSettings) -> None:
        super().__init__()
        inner = settings.width * 3 // 8
        self.enter, self.leave = nn.Linear(settings.width, inner), nn.Linear(inner, settings.width)
        self.query = nn.Linear(inner, inner, bias=False)
        self.key_value = nn.Linear(inner, 2 * inner, bias=False)
        self.position, self.attention = (
            nn.Sequential(nn.Linear(inputs, inner), nn.ReLU(), nn.Linear(inner, inner))
            for inputs in (3, inner)
        )

    def forward(self, local: Tensor, poses: Tensor, nearest: Tensor) -> Tensor:
        inner, sample = self.enter(local), torch.arange(len(local), device=local.device)[:, None]
        # Looked up as an embedding, because the gradient of plain indexing is summed in no fixed order.
        rows = sample * local.shape[1] + nearest
        key, value = functional.embedding(rows, self.key_value(inner).flatten(0, 1)).chunk(2, dim=-1)
        position = self.position(poses - poses[sample, nearest])
        weights = self.attention(self.query(inner) - key + position).softmax(dim=0)
        return local + self.leave((weights * (value + position)).sum(dim=0))


GLOBAL_MODULES: dict[str, Callable[[GmflSettings], nn.Module]] = {
    "gbfl": Gbfl,
    "self-attention": SelfAttention,
    "offset-attention": OffsetAttention,
    "point-transformer": PointTransformer,
}

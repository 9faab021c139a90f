"""The paper's building blocks. Channels come last throughout, so a 1 × 1 convolution is a linear layer."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

POOLINGS: dict[str, Callable[..., Tensor]] = {"avg": torch.mean, "max": torch.amax}


def affine_of(norm: nn.BatchNorm1d, mean: Tensor | None, variance: Tensor | None) -> tuple[Tensor, Tensor]:
    """Batch norm with these statistics, as a scale and a shift."""
    assert mean is not None and variance is not None
    scale = norm.weight * torch.rsqrt(variance + norm.eps)
    return scale, norm.bias - scale * mean


class Mlp(nn.Module):
    """A 1 × 1 convolution, batch norm and ReLU."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        rows = features.flatten(end_dim=-2)
        if self.training or len(rows) < self.linear.in_features:
            rows = self.norm(self.linear(rows))
        else:  # the weights are smaller than the output, so scale those
            scale, shift = affine_of(self.norm, self.norm.running_mean, self.norm.running_var)
            rows = functional.linear(
                rows, scale[:, None] * self.linear.weight, scale * self.linear.bias + shift
            )
        return rows.relu_().unflatten(0, features.shape[:-1])

"""PoseRAC's network: a whole pose is the one token of a transformer encoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from replab_vision.pose.npy import VALUES_PER_POSE


class PoseRacNetwork(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(VALUES_PER_POSE, nhead=9, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, num_layers=6, enable_nested_tensor=False)
        self.scores = nn.Linear(VALUES_PER_POSE, outputs)

    def forward(self, poses: Tensor) -> tuple[Tensor, Tensor]:
        features = poses.reshape(-1, VALUES_PER_POSE)
        for layer in self.encoder.layers:
            features = layer.norm1(features + layer.dropout1(_attend_to_itself(layer.self_attn, features)))
            hidden = layer.dropout(layer.linear1(features).relu())
            features = layer.norm2(features + layer.dropout2(layer.linear2(hidden)))
        return self.scores(features), features


def _attend_to_itself(attention: nn.MultiheadAttention, tokens: Tensor) -> Tensor:
    """A softmax over one token is 1 whatever the query and key, so each head gives the token's own value.

    Torch's general form needs a C compiler on a GPU, where products of this shape become Triton kernels.
    """
    _, _, weight = attention.in_proj_weight.chunk(3)
    _, _, bias = attention.in_proj_bias.chunk(3)
    values = functional.linear(tokens, weight, bias).unflatten(1, (attention.num_heads, -1))
    shares = functional.dropout(torch.ones_like(values[..., :1]), attention.dropout, attention.training)
    return attention.out_proj((shares * values).flatten(1))

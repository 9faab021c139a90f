"""RACnet's network: the local feature aggregator and the SMS-TCN."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from replab_ml.methods.racnet.settings import RacSettings

AGGREGATOR_REACH = 3  # steps to either side: its temporal dilation
_MAPS = 64
_FIRST_LOGIT = -1.5
_WIDE = 16  # dilations from here on may never meet a frame in training


class Aggregator(nn.Module):
    """A 3 × 3 × 3 convolution, batch norm, ReLU and the spatial maximum. Poses have no spatial axes."""

    def __init__(self, step_shape: Sequence[int], outputs: int) -> None:
        super().__init__()
        *grid, channels = step_shape
        self.convolution: nn.Module
        if grid:
            reach = (AGGREGATOR_REACH, 1, 1)
            self.convolution = nn.Conv3d(channels, outputs, 3, padding=reach, dilation=reach, bias=False)
        else:
            self.convolution = nn.Conv1d(
                channels, outputs, 3, padding=AGGREGATOR_REACH, dilation=AGGREGATOR_REACH, bias=False
            )
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, windows: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """Each (steps, ..., channels) to (steps, outputs). They are never padded: batch norm would see it."""
        maps = torch.cat([self.convolution(each[None].movedim(-1, 1)).movedim(1, -1)[0] for each in windows])
        # (all windows' steps, places in the picture, outputs)
        normed = self.norm(maps.flatten(end_dim=-2)).view(len(maps), -1, maps.shape[-1])
        pooled = normed.amax(dim=1) if normed.shape[1] > 1 else normed[:, 0]
        return pooled.relu().split([len(each) for each in windows])


class DilatedLayer(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilated = nn.Conv1d(_MAPS, _MAPS, 3, padding=dilation, dilation=dilation)
        self.mix = nn.Conv1d(_MAPS, _MAPS, 1)
        if dilation >= _WIDE:
            # A tap that training never reaches would stay random, and add noise in every longer clip.
            outer_taps = self.dilated.weight[:, :, ::2]
            nn.init.zeros_(outer_taps)

    def forward(self, maps: Tensor, mask: Tensor) -> Tensor:
        return torch.addcmul(maps, self.mix(functional.relu(self.dilated(maps), inplace=True)), mask)


class Stage(nn.Module):
    def __init__(self, inputs: int, layers: int) -> None:
        super().__init__()
        self.enter, self.leave = nn.Conv1d(inputs, _MAPS, 1), nn.Conv1d(_MAPS, 1, 1)
        self.layers = nn.ModuleList(DilatedLayer(2**depth) for depth in range(layers))
        assert self.leave.bias is not None
        # Starting from 0.5, nearly every frame pushes down at once, and the sigmoid can die at 0 for good.
        nn.init.constant_(self.leave.bias, _FIRST_LOGIT)

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        maps = self.enter(features) * mask
        for layer in self.layers:
            maps = layer(maps, mask)
        return self.leave(maps).float().sigmoid() * mask


class RacNetwork(nn.Module):
    def __init__(self, step_shape: Sequence[int], settings: RacSettings) -> None:
        super().__init__()
        self.aggregator = Aggregator(step_shape, settings.embedding)
        self.dropout = nn.Dropout1d(settings.dropout)
        self.stages = nn.ModuleList(
            Stage(1 if index else settings.embedding, settings.layers) for index in range(settings.stages)
        )
        self.reach = settings.stages * (2**settings.layers - 1)
        """How many steps to either side the stages see."""

    def forward(self, embeddings: Sequence[Tensor]) -> Tensor:
        """Each window's (steps, embedding) to the curves (stages, windows, steps), 0 past its end."""
        features = self.dropout(nn.utils.rnn.pad_sequence(list(embeddings), batch_first=True).mT)
        lengths = torch.tensor([len(each) for each in embeddings], device=features.device)
        mask = (torch.arange(features.shape[-1], device=features.device) < lengths[:, None, None]).float()
        curves = []
        for stage in self.stages:
            features = stage(features, mask)
            curves.append(features[:, 0])
        return torch.stack(curves)

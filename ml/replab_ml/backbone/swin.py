"""Swin-T for inference at 224 × 224.

Tokens stay in window order from block to block, so shifting, cutting into windows and merging patches are
each one lookup of rows. Weights are named as in the Swin authors' checkpoints.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from replab_vision.pose.networks import has_bf16

SIZE = 224
DEPTHS = (2, 2, 6, 2)
WINDOW = 7
_PATCH, _HEAD = 4, 32
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# These keep single precision, as does the residual path. The first layers magnify rounding: with bfloat16
# there, the features' cosine similarity to exact ones falls to 0.96.
_EXACT = re.compile(r"norm|^patch_embed|^layers\.0\.blocks")
_FOR_ONEDNN = 2  # changes nothing in a 1 × 1 kernel, which torch otherwise keeps from oneDNN on one thread
_APART = -100.0  # added to the attention between tokens that only the cyclic shift made neighbours


def best_precision(device: str) -> torch.dtype:
    if device != "cpu":
        return torch.float16
    return torch.bfloat16 if has_bf16() else torch.float32


@dataclass(frozen=True)
class _Block:
    name: str
    rows: Tensor  # from the order that the tokens come in to this block's windows
    bias: Tensor  # (windows or 1, heads, 49, 49)


@dataclass(frozen=True)
class _Stage:
    blocks: list[_Block]
    leaving_rows: Tensor  # from the last block's windows to the order in which patches are merged


class Swin:
    def __init__(self, weights: Mapping[str, Tensor], device: str, precision: torch.dtype) -> None:
        self.device = device
        self.weights = {
            name: _placed(name, value, device, torch.float32 if _EXACT.search(name) else precision)
            for name, value in weights.items()
        }
        self.mean, self.deviation = (
            255 * torch.tensor(values, device=device) for values in (_MEAN, _DEVIATION)
        )
        self.stages = [self._stage(number) for number in range(len(DEPTHS))]

    def _stage(self, number: int) -> _Stage:
        side = SIZE // _PATCH // 2**number
        grid = torch.arange(side * side, device=self.device).view(side, side)  # the tokens' numbers
        row_of_token = grid.flatten()
        blocks = []
        for index in range(DEPTHS[number]):
            name = f"layers.{number}.blocks.{index}"
            is_shifted = index % 2 == 1 and side > WINDOW
            shift = WINDOW // 2 if is_shifted else 0
            in_windows = _windows(grid.roll((-shift, -shift), (0, 1))).flatten()
            blocks.append(_Block(name, row_of_token[in_windows], self._attention_bias(name, side, shift)))
            row_of_token = in_windows.argsort()
        if side > WINDOW:  # each 2 × 2 patch in turn, column by column
            grid = grid.view(side // 2, 2, side // 2, 2).permute(0, 2, 3, 1)
        return _Stage(blocks, row_of_token[grid.flatten()])

    @torch.inference_mode()
    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        """(frames, 224, 224, 3) RGB bytes to (frames, 7, 7, 768) in half precision."""
        frames, side = len(pictures), SIZE // _PATCH
        pixels = (torch.from_numpy(pictures).to(self.device) - self.mean) / self.deviation
        # (frames, side, side, colours, patch rows, patch columns)
        patches = pixels.view(frames, side, _PATCH, side, _PATCH, 3).permute(0, 1, 3, 5, 2, 4)
        tokens = self._linear(patches.reshape(frames, side * side, -1), "patch_embed.proj").float()
        tokens = self._norm(tokens, "patch_embed.norm")
        for number, stage in enumerate(self.stages):
            for block in stage.blocks:
                tokens = self._block(tokens.index_select(1, block.rows), block)
            tokens = tokens.index_select(1, stage.leaving_rows)
            if number < len(DEPTHS) - 1:
                name = f"layers.{number}.downsample"
                merged = tokens.view(frames, -1, 4 * tokens.shape[-1])
                tokens = self._linear(self._norm(merged, f"{name}.norm"), f"{name}.reduction").float()
        return self._norm(tokens, "norm").view(frames, WINDOW, WINDOW, -1).half().cpu().numpy()

    def _block(self, tokens: Tensor, block: _Block) -> Tensor:
        frames, _, channels = tokens.shape
        heads, area = channels // _HEAD, WINDOW * WINDOW
        mixed = self._linear(self._norm(tokens, f"{block.name}.norm1"), f"{block.name}.attn.qkv")
        # Each (frames × windows, heads, 49, 32).
        query, key, value = mixed.view(-1, area, 3, heads, _HEAD).permute(2, 0, 3, 1, 4)
        bias = block.bias if len(block.bias) == 1 else block.bias.repeat(frames, 1, 1, 1)
        attended = functional.scaled_dot_product_attention(query, key, value, bias)
        tokens += self._linear(attended.transpose(1, 2).reshape(tokens.shape), f"{block.name}.attn.proj")
        hidden = self._linear(self._norm(tokens, f"{block.name}.norm2"), f"{block.name}.mlp.fc1")
        tokens += self._linear(functional.gelu(hidden), f"{block.name}.mlp.fc2")
        return tokens

    def _linear(self, tokens: Tensor, name: str) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")
        tokens = tokens.to(weight.dtype)
        if self.device != "cpu" or weight.dtype != torch.float32:
            return functional.linear(tokens, weight, bias)
        # The same product as a convolution, which oneDNN does. `linear` goes to MKL, which is slow on AMD.
        picture = tokens[:, None].permute(0, 3, 1, 2)  # (frames, channels, 1, tokens), with channels last
        return functional.conv2d(picture, weight[..., None, None], bias, dilation=_FOR_ONEDNN)[:, :, 0].mT

    def _norm(self, tokens: Tensor, name: str) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(tokens, weight.shape, weight, bias)

    def _attention_bias(self, name: str, side: int, shift: int) -> Tensor:
        """(windows, heads, 49, 49), or one window's where all are alike."""
        place = torch.arange(WINDOW, device=self.device)
        # The table has a row for each of the 13 × 13 offsets between two tokens. With tokens numbered as on a
        # grid that wide, an offset's row is the difference of their numbers, counted from the lowest.
        table = self.weights[f"{name}.attn.relative_position_bias_table"]
        numbers = (place[:, None] * (2 * WINDOW - 1) + place).flatten()
        offsets = numbers[:, None] - numbers + numbers[-1]
        bias = table[offsets].permute(2, 0, 1)[None].contiguous()
        if not shift:
            return bias
        wrapped = (torch.arange(side, device=self.device) >= side - shift).long()
        region = _windows(2 * wrapped[:, None] + wrapped)  # 0 to 3, by whether its row and its column wrapped
        are_apart = region[:, None, :, None] != region[:, None, None, :]
        return bias + (_APART * are_apart).to(bias.dtype)


def _placed(name: str, value: Tensor, device: str, precision: torch.dtype) -> Tensor:
    value = value.to(device, precision)
    return value.flatten(1) if name.endswith(".weight") and value.dim() > 2 else value


def _windows(grid: Tensor) -> Tensor:
    """(side, side) to (windows, 49)."""
    across = len(grid) // WINDOW
    return grid.view(across, WINDOW, across, WINDOW).transpose(1, 2).reshape(across * across, -1)
